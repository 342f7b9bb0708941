// What an agent sees of a host, as ordinary files: a powercap tree with one package, and /proc/stat.
import fs from 'node:fs';
import path from 'node:path';

const ENERGY_RANGE_MICROJOULES = 262_143_328_850;
const LIMIT_STEP_WATTS = 0.125;
const JIFFIES_PER_SECOND = 100;
const CORES = 16;
const LIMIT_FILES = ['constraint_0_power_limit_uw', 'constraint_1_power_limit_uw'];

function zoneFiles(peakWatts: number): Record<string, string | number> {
  const tdpMicrowatts = Math.ceil(peakWatts * 1.1) * 1e6;
  return {
    name: 'package-0',
    enabled: 1,
    max_energy_range_uj: ENERGY_RANGE_MICROJOULES,
    constraint_0_name: 'long_term',
    constraint_0_max_power_uw: tdpMicrowatts,
    constraint_0_power_limit_uw: tdpMicrowatts,
    constraint_0_time_window_us: 999_424,
    constraint_1_name: 'short_term',
    constraint_1_max_power_uw: tdpMicrowatts * 2,
    constraint_1_power_limit_uw: tdpMicrowatts * 1.25,
    constraint_1_time_window_us: 7808,
  };
}

/** Overwrites without truncating, so that a reader never finds the file empty. Every text has the same length. */
function overwrite(file: string, text: string): void {
  fs.writeFileSync(file, text, { flag: fs.existsSync(file) ? 'r+' : 'w' });
}

const fixedWidth = (count: number): string => String(Math.floor(count)).padStart(12, '0');

export class HostTree {
  /** For the settings of these names in `power`. */
  readonly runDir: string;
  readonly sysRoot: string;
  readonly procRoot: string;
  readonly zoneDir: string;
  readonly #originals: Record<string, string | number>;
  #limitWatts = Infinity;

  /** Makes `sys` and `proc` in `dir`. The original limits lie above `peakWatts`, so they hold nothing back. */
  constructor(dir: string, peakWatts: number) {
    this.runDir = path.join(dir, 'run');
    this.sysRoot = path.join(dir, 'sys');
    this.procRoot = path.join(dir, 'proc');
    const controlDir = path.join(this.sysRoot, 'devices/virtual/powercap/intel-rapl');
    const classDir = path.join(this.sysRoot, 'class/powercap');
    this.zoneDir = path.join(controlDir, 'intel-rapl:0');
    this.#originals = zoneFiles(peakWatts);

    for (const folder of [this.zoneDir, classDir, this.procRoot]) fs.mkdirSync(folder, { recursive: true });
    for (const target of [controlDir, this.zoneDir]) {
      fs.symlinkSync(path.relative(classDir, target), path.join(classDir, path.basename(target)));
    }
    fs.writeFileSync(path.join(controlDir, 'enabled'), '1\n');
    for (const [name, value] of Object.entries(this.#originals)) {
      fs.writeFileSync(path.join(this.zoneDir, name), `${value}\n`);
    }
    this.publish({ joules: 0, cpuBusySeconds: 0, seconds: 0 });
  }

  /** Totals since the start. `cpuBusySeconds` gains 1 a second while every core is busy. */
  publish({ joules, cpuBusySeconds, seconds }: { joules: number; cpuBusySeconds: number; seconds: number }): void {
    overwrite(path.join(this.zoneDir, 'energy_uj'), `${fixedWidth((joules * 1e6) % ENERGY_RANGE_MICROJOULES)}\n`);
    const [user, idle] = [cpuBusySeconds, Math.max(0, seconds - cpuBusySeconds)].map((spent) =>
      fixedWidth(spent * CORES * JIFFIES_PER_SECOND),
    );
    overwrite(path.join(this.procRoot, 'stat'), `${['cpu ', user, 0, 0, idle, 0, 0, 0, 0, 0, 0].join(' ')}\n`);
  }

  /** The limit in force, in the hardware's steps. In the middle of a write, the one before it. */
  limitWatts(): number {
    if (this.#read('enabled') === '0') return Infinity;
    const microwatts = Math.min(...LIMIT_FILES.map((name) => Number.parseInt(this.#read(name), 10)));
    if (!Number.isNaN(microwatts))
      this.#limitWatts = Math.floor(microwatts / 1e6 / LIMIT_STEP_WATTS) * LIMIT_STEP_WATTS;
    return this.#limitWatts;
  }

  /** Whether every setting has its original value. */
  isRestored(): boolean {
    return Object.entries(this.#originals).every(([name, value]) => this.#read(name) === String(value));
  }

  #read(name: string): string {
    return fs.readFileSync(path.join(this.zoneDir, name), 'utf8').split('\n', 1).join();
  }
}
