import type { PowerReading } from '../model/readings.ts';

/** A reading this far below what the load and the cap explain is doubted. */
const LEAST_SHARE = 0.85;
/** A counter that stands still spoils the interval in which it stops and that in which it goes on. */
export const SPOILED_READINGS = 2;

interface Believed {
  readonly watts: number;
  readonly cpuBusy: number | null;
  readonly capWatts: number | null;
}

/** Keeps a meter's slip from being learned: power that falls with no cause is unknown until it has lasted. */
export class MeterCheck {
  #believed: Believed | null = null;
  #doubted = 0;

  /** `capWatts` is the limit under which the reading was made. */
  check(power: PowerReading, capWatts: number | null): PowerReading {
    const { watts, cpuBusy, throttled } = power;
    if (watts === null) return power;
    const isExplained = throttled || watts >= this.#explainedWatts(cpuBusy, capWatts) * LEAST_SHARE;
    if (!isExplained && this.#doubted++ < SPOILED_READINGS) return { ...power, watts: null };
    [this.#believed, this.#doubted] = [{ watts, cpuBusy, capWatts }, 0];
    return power;
  }

  /** Power falls at most in step with the CPU's busy time, and with the cap. */
  #explainedWatts(cpuBusy: number | null, capWatts: number | null): number {
    const before = this.#believed;
    if (!before) return 0;
    const busyShare = cpuBusy === null || !before.cpuBusy ? 1 : cpuBusy / before.cpuBusy;
    const capShare = capWatts === null ? 1 : capWatts / Math.max(before.capWatts ?? 0, before.watts);
    return before.watts * Math.min(1, busyShare) * Math.min(1, capShare);
  }
}
