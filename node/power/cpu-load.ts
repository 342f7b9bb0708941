import path from 'node:path';
import { clamp, sum } from '../model/numbers.ts';
import type { CpuLoad } from './driver.ts';
import type { Sysfs } from './ports.ts';
import { readNumber, readProc } from './sysfs.ts';

/** The package of each online CPU, by its name, such as `cpu3`. */
export type Topology = ReadonlyMap<string, number>;

export function readTopology(files: Sysfs, sysRoot: string): Topology {
  const dir = path.join(sysRoot, 'devices/system/cpu');
  const topology = new Map<string, number>();
  for (const cpu of files.list(dir).filter((name) => /^cpu\d+$/.test(name))) {
    const id = readNumber(files, path.join(dir, cpu, 'topology/physical_package_id'));
    if (id !== null) topology.set(cpu, Math.max(0, id));
  }
  return topology;
}

interface Ticks {
  readonly idle: number;
  readonly total: number;
}

const HOST = -1;

export class CpuLoadReader {
  readonly #files: Sysfs;
  readonly #procRoot: string;
  readonly #topology: Topology;
  #before: ReadonlyMap<number, Ticks>;

  constructor(files: Sysfs, procRoot: string, topology: Topology) {
    this.#files = files;
    this.#procRoot = procRoot;
    this.#topology = new Set(topology.values()).size > 1 ? topology : new Map();
    this.#before = this.#ticks();
  }

  /** Since the previous call. */
  read(): CpuLoad | null {
    const [before, now] = [this.#before, this.#ticks()];
    this.#before = now;
    const byPackage = new Map<number, number>();
    for (const [id, { idle, total }] of now) {
      const then = before.get(id);
      if (then && total > then.total) byPackage.set(id, clamp(1 - (idle - then.idle) / (total - then.total), 0, 1));
    }
    const busy = byPackage.get(HOST);
    byPackage.delete(HOST);
    return busy === undefined ? null : { busy, byPackage };
  }

  #ticks(): Map<number, Ticks> {
    const ticks = new Map<number, Ticks>();
    for (const line of readProc(this.#files, this.#procRoot, 'stat').split('\n', this.#topology.size + 1)) {
      // user nice system idle iowait irq softirq steal; the guest times that follow are already within the first two.
      const [name = '', ...words] = line.trim().split(/ +/, 9);
      const id = name === 'cpu' ? HOST : this.#topology.get(name);
      const fields = words.map(Number);
      if (id === undefined || fields.length < 4 || !fields.every(Number.isFinite)) continue;
      const { idle, total } = ticks.get(id) ?? { idle: 0, total: 0 };
      ticks.set(id, { idle: idle + sum(fields.slice(3, 5)), total: total + sum(fields) });
    }
    return ticks;
  }
}
