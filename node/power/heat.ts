import path from 'node:path';
import type { Topology } from './cpu-load.ts';
import type { Sysfs } from './ports.ts';
import { readNumber, readText } from './sysfs.ts';

const CPU_COOLER = /^(Processor|intel_powerclamp|(thermal-)?cpufreq-.*|idle-.*)$/;

/** Tells when heat slows the CPU, by the hardware's own doing or the kernel's. */
export class Heat {
  readonly #files: Sysfs;
  readonly #counters: string[];
  readonly #coolers: string[];
  #counts: (number | null)[];

  constructor(files: Sysfs, sysRoot: string, topology: Topology) {
    this.#files = files;
    // Every CPU of a package shows the package's counters, so one will do.
    const cpus = new Map([...topology].reverse().map(([cpu, id]) => [id, cpu]));
    this.#counters = [...cpus.values()]
      .map((cpu) => path.join(sysRoot, 'devices/system/cpu', cpu, 'thermal_throttle'))
      .flatMap((dir) => ['package_throttle_count', 'package_throttle_total_time_ms'].map((name) => `${dir}/${name}`))
      .filter((file) => readNumber(files, file) !== null);
    this.#counts = this.#readCounts();

    // ACPI has a `Processor` device for each CPU and moves them together.
    const dir = path.join(sysRoot, 'class/thermal');
    const byType = new Map(files.list(dir).map((name) => [readText(files, `${dir}/${name}/type`) ?? '', name]));
    this.#coolers = [...byType].filter(([type]) => CPU_COOLER.test(type)).map(([, name]) => `${dir}/${name}/cur_state`);
  }

  /** Whether the kernel holds the CPU back now. */
  cooling(): boolean {
    return this.#coolers.some((file) => (readNumber(this.#files, file) ?? 0) > 0);
  }

  /** Whether anything did since the previous call. */
  throttled(): boolean {
    const before = this.#counts;
    this.#counts = this.#readCounts();
    return this.#counts.some((count, i) => (count ?? 0) > (before[i] ?? Infinity)) || this.cooling();
  }

  #readCounts(): (number | null)[] {
    return this.#counters.map((file) => readNumber(this.#files, file));
  }
}
