import type { Meter } from './driver.ts';
import type { Sysfs } from './ports.ts';
import { readNumber } from './sysfs.ts';

/** The counters move about once a millisecond, so a shorter span is mostly rounding. */
const SHORTEST_MS = 50;
/** No package draws this. A counter that was reset, as by a suspend, looks like a wrap and shows more. */
const IMPLAUSIBLE_WATTS = 1500;
/** After a gap in which this much power would wrap the counter, the number of wraps is unknown. */
const HIGHEST_SUSTAINED_WATTS = 600;

/** Turns a counter of microjoules into watts. */
export class EnergyCounter {
  readonly #files: Sysfs;
  readonly #file: string;
  readonly #rangeUj: number | null;
  #before: { readonly uj: number; readonly atMs: number } | null = null;

  /** `rangeUj` is where the counter wraps, if that is known. */
  constructor(files: Sysfs, file: string, rangeUj: number | null) {
    this.#files = files;
    this.#file = file;
    this.#rangeUj = rangeUj !== null && rangeUj > 0 ? rangeUj : null;
  }

  watts(nowMs: number): number | null {
    const before = this.#before;
    if (before && nowMs - before.atMs < SHORTEST_MS) return null;
    const uj = readNumber(this.#files, this.#file);
    if (uj === null) return null;
    this.#before = { uj, atMs: nowMs };
    if (!before) return null;

    const elapsedUs = (nowMs - before.atMs) * 1000;
    if (elapsedUs * HIGHEST_SUSTAINED_WATTS > (this.#rangeUj ?? Infinity)) return null;
    const watts = (uj - before.uj + (uj < before.uj ? (this.#rangeUj ?? 0) : 0)) / elapsedUs;
    // A counter that stands still, as in many virtual machines, measures nothing.
    return watts > 0 && watts < IMPLAUSIBLE_WATTS ? watts : null;
  }
}

/** A meter of several parts. If one is unknown, so is the whole. */
export function meterOf(name: string, parts: readonly ((nowMs: number) => number | null)[]): Meter {
  return {
    name,
    read(nowMs) {
      const watts = parts.map((part) => part(nowMs));
      return watts.every((part) => part !== null) ? watts : null;
    },
  };
}
