import { speedAtWatts } from '../../node/model/cpu-curve.ts';
import type { Sysfs } from '../../node/power/ports.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { averageWatts } from '../../node/model/cpu-curve.ts';
import { fastestWithin, SLOWEST_SPEED } from '../../node/sim/plant/package-power.ts';

export const IDLE_WATTS = XEON_4316[0].watts;
const RANGE_UJ = 262_143_328_850;
const UNIT_UW = 125_000;
const ZONE = '/sys/class/powercap/intel-rapl:0';
export const LONG_TERM = `${ZONE}/constraint_0_power_limit_uw`;
const SHORT_TERM = `${ZONE}/constraint_1_power_limit_uw`;
const ENERGY = `${ZONE}/energy_uj`;

const FIXED = new Map([
  [`${ZONE}/name`, 'package-0'],
  [`${ZONE}/max_energy_range_uj`, String(RANGE_UJ)],
  [`${ZONE}/constraint_0_name`, 'long_term'],
  [`${ZONE}/constraint_0_max_power_uw`, '150000000'],
  [`${ZONE}/constraint_1_name`, 'short_term'],
  ['/proc/cpuinfo', 'model name : modelled'],
]);
/** As the firmware sets them at every boot. */
const FIRMWARE = new Map([
  [LONG_TERM, 150e6],
  [SHORT_TERM, 180e6],
  [`${ZONE}/constraint_0_time_window_us`, 9_994_240],
  [`${ZONE}/enabled`, 1],
]);

export function systemError(code: string): Error {
  // Taking a stack trace costs more than the rest of an interval.
  return Object.assign(Object.create(Error.prototype) as Error, { code, message: code });
}

/** What becomes of a write to a limit. A clamped one cannot go below 70 W. */
export type WriteFault = 'refused' | 'ignored' | 'clamped';
const CLAMP_UW = 70e6;

/** One package: its RAPL registers as the kernel's files show them, and the work and energy that they allow. */
export class Cpu implements Sysfs {
  writeFault: WriteFault | null = null;
  counterStalled = false;
  boots = 0;
  foreignWrites = 0;
  /** Comes before the limits or the counter are touched, to bring the work up to date. */
  settle: () => void = () => undefined;
  /** Follows each write of wattmesh's. */
  written: (file: string, beforeWatts: number) => void = () => undefined;
  #registers = new Map(FIRMWARE);
  /** What the registers would hold without wattmesh. */
  #originals = new Map(FIRMWARE);
  #energyUj = 0;
  #busyMs = 0;
  #idleMs = 0;

  get longTermWatts(): number {
    return this.watts(LONG_TERM);
  }

  /** What a budget counts. */
  get peakWatts(): number {
    return Math.max(this.watts(LONG_TERM), this.watts(SHORT_TERM));
  }

  /** The long-term limit, if wattmesh has lowered it. */
  get capWatts(): number | null {
    return this.longTermWatts < this.originalWatts(LONG_TERM) ? this.longTermWatts : null;
  }

  get untouched(): boolean {
    return [...this.#originals].every(([file, value]) => this.#registers.get(file) === value);
  }

  /** The most work that the limits allow, as a share of an uncapped package's. */
  get speed(): number {
    return Math.max(SLOWEST_SPEED, speedAtWatts(XEON_4316, this.longTermWatts));
  }

  watts(file: string): number {
    return (this.#registers.get(file) ?? NaN) / 1e6;
  }

  originalWatts(file: string): number {
    return (this.#originals.get(file) ?? NaN) / 1e6;
  }

  /** Does `load`, which is within `speed`. Returns the share of the time that it was busy. */
  run(load: number, durationMs: number): number {
    const speed = load >= this.speed ? load : fastestWithin(XEON_4316, load, this.longTermWatts);
    if (!this.counterStalled) this.#energyUj += averageWatts(XEON_4316, load, speed) * durationMs * 1000;
    this.#busyMs += (load / speed) * durationMs;
    this.#idleMs += (1 - load / speed) * durationMs;
    return load / speed;
  }

  reboot(): void {
    this.settle();
    [this.#registers, this.#originals] = [new Map(FIRMWARE), new Map(FIRMWARE)];
    this.#energyUj = 0;
    this.boots++;
  }

  /** As thermald would. Null puts the firmware's value back. */
  writeAsAnother(watts: number | null): void {
    this.settle();
    this.foreignWrites++;
    const value = watts === null ? (FIRMWARE.get(LONG_TERM) ?? NaN) : watts * 1e6;
    for (const values of [this.#registers, this.#originals]) values.set(LONG_TERM, value);
  }

  read(file: string): string {
    const value = this.#registers.get(file) ?? FIXED.get(file);
    if (value !== undefined) return String(value);
    this.settle();
    if (file === ENERGY) return String(Math.floor(this.#energyUj % RANGE_UJ));
    if (file === '/proc/stat') return `cpu ${Math.round(this.#busyMs)} 0 0 ${Math.round(this.#idleMs)}`;
    if (file === '/proc/sys/kernel/random/boot_id') return `boot-${this.boots}`;
    throw systemError('ENOENT');
  }

  write(file: string, text: string): void {
    if (!this.#registers.has(file)) throw systemError('ENOENT');
    const isLimit = file === LONG_TERM || file === SHORT_TERM;
    if (this.writeFault === 'refused') throw systemError('EIO');
    const beforeWatts = this.watts(file);
    if (this.writeFault === 'ignored') return;
    this.settle();
    const leastUw = this.writeFault === 'clamped' ? Math.min(CLAMP_UW, beforeWatts * 1e6) : 0;
    this.#registers.set(file, isLimit ? Math.max(leastUw, Math.floor(Number(text) / UNIT_UW) * UNIT_UW) : Number(text));
    this.written(file, beforeWatts);
  }

  awaitRequests(): void {
    this.settle();
  }

  list(dir: string): string[] {
    return dir === '/sys/class/powercap' ? ['intel-rapl:0'] : [];
  }

  readAll(file: string): string {
    return this.read(file);
  }

  isReal(): boolean {
    return false;
  }

  cpus(): number {
    return 1;
  }

  denial(): null {
    return null;
  }
}
