import path from 'node:path';
import { lowest, type Standing } from '../model/bounds.ts';
import type { PowerReading } from '../model/readings.ts';
import { CapEffectCheck } from './cap-effect-check.ts';
import { LOCK_CODES } from './driver-choice.ts';
import type { Driver, Knob } from './driver.ts';
import type { Sysfs } from './ports.ts';
import type { Bounds } from './power.ts';
import { probeZone } from './probe.ts';
import { readNumber } from './sysfs.ts';

/** Firmware says "no limit" with a value that no package can draw, such as 4090 W. */
const NO_LIMIT_UW = 2000e6;

/** Limits in watts that we cannot move. They hold all the same, and a budget may count on them. */
export class FixedLimits {
  readonly #files: Sysfs;
  #driver: Driver | null = null;
  #watts: number | null = null;
  /** By folder: whether a zone that reads as off has proved to be locked. It is taken to be until it may be probed. */
  readonly #locked = new Map<string, boolean>();
  #effect = new CapEffectCheck();
  #exceeded = false;

  constructor(files: Sysfs) {
    this.#files = files;
  }

  /** Reads the limits of `driver`, which is null where there are no such limits. */
  refresh(driver: Driver | null, mayProbe: boolean): void {
    if (driver !== this.#driver) {
      [this.#driver, this.#effect, this.#exceeded] = [driver, new CapEffectCheck(), false];
      this.#locked.clear();
    }
    this.#watts = driver?.peakWatts?.((knob) => this.#valueOf(driver, knob, mayProbe)) ?? null;
  }

  /** No file shows whether a locked limit is switched on, but the meter may show that it is not. */
  observe(reading: PowerReading, nowMs: number): void {
    if (this.#watts !== null) this.#exceeded ||= this.#effect.ignored({ ...reading, capWatts: this.#watts }, nowMs);
  }

  /** `boundWatts` is the bound that is to be in force. */
  amend(standing: Standing, asked: Bounds, boundWatts: number | null): Standing {
    const watts = this.#watts;
    if (watts === null || this.#exceeded) return standing;
    return {
      ...standing,
      limitWatts: watts <= (standing.limitWatts ?? 0) ? null : standing.limitWatts,
      boundWatts: watts <= (boundWatts ?? 0) ? boundWatts : standing.boundWatts,
      originalWatts: watts,
      mostWatts: watts,
      trouble: watts <= (lowest(asked.allowanceWatts, asked.ceilingWatts) ?? Infinity) ? null : standing.trouble,
    };
  }

  #valueOf(driver: Driver, { file, role }: Knob, mayProbe: boolean): number {
    const value = readNumber(this.#files, file) ?? Infinity;
    if (role !== 'switch' || value !== 0) return value < NO_LIMIT_UW ? value : Infinity;
    const dir = path.dirname(file);
    if (mayProbe && !this.#locked.has(dir))
      this.#locked.set(dir, LOCK_CODES.includes(probeZone(this.#files, driver, dir)?.code ?? ''));
    return Number(this.#locked.get(dir) ?? true);
  }
}
