import type { Point } from '../cache.ts';
import { capBinds } from '../cap-yield.ts';
import type { Load } from '../load.ts';
import type { CapWindow } from '../strategy.ts';
import type { Tuning } from '../tuning.ts';

export const PINNED_BUSY = 0.985;
/** Threads that wait for each other keep a saturated engine's busy time well short of 1, though not below this. */
const NEARLY_SATURATED_BUSY = 0.8;

/** What one reading says about the host's limit. Its watts are those of the least cap that would have allowed it. */
export interface Evidence extends Point {
  /** From 0 to 1; null if neither the engine nor the kernel says. */
  readonly busy: number | null;
  /** The host could do no more, for whatever reason. */
  readonly pinned: boolean;
  /** It was the cap that let it do no more, so the point lies on the host's true curve. */
  readonly saturated: boolean;
}

/** Tells how near a host is to its limit, from the engine's busy time, the kernel's, and the backlog. */
export class Saturation {
  readonly #tuning: Tuning;
  /** How busy the kernel finds the CPU when the job is saturated. A job with few threads never gets it to 1. */
  #cpuCeiling: number | null = null;
  /** How busy the kernel last found the CPU with no cap. */
  #uncappedBusy = 0;
  #wasBehind = false;

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
  }

  /** The kernel's figure is fresh even when the engine's is not. */
  cpuPinned(cpuBusy: number | null): boolean {
    return (this.#onEngineScale(cpuBusy) ?? 0) >= PINNED_BUSY;
  }

  /** `fell` says that throughput fell on a trial, which is all that a source without backlog can show. */
  weigh(load: Load, window: CapWindow, fell = false, catchingUp = false): Evidence {
    const { noise, notable, trialLateness, quickWeight, slowWeight } = this.#tuning;
    const { neededWatts: watts, capWatts, cpuBusy } = window;
    const binds = capWatts !== null && capBinds(watts, capWatts) && !window.throttled;
    // Where no backlog shows, the arrivals and the lateness are only inferred, so it takes more of it.
    const leastLateness = load.delaySeconds === null ? trialLateness / 2 : noise;
    const behind =
      (fell && load.delaySeconds === null) ||
      (load.arrival > load.throughput * (1 + noise) && load.lateness > leastLateness);
    if (capWatts === null) this.#uncappedBusy = cpuBusy ?? 0;
    // A cap that holds the job back keeps its CPU busy for longer. Without that, a small shortfall may be the input's.
    const slowed = (cpuBusy ?? Infinity) > this.#uncappedBusy * (1 + notable) || load.lateness > trialLateness;
    const suspect = binds && (load.busy === null ? behind && slowed : load.busy >= PINNED_BUSY);
    // Without the engine's word, any host's cap may be to blame, so the ceiling falls far more slowly.
    if (catchingUp && capWatts === null) this.#raiseCeiling(cpuBusy);
    else this.#learnCeiling(window, suspect, load.busy === null ? slowWeight ** 2 : quickWeight);

    const ownBusy = load.busy ?? this.#onEngineScale(cpuBusy);
    const busy = ownBusy === null ? null : Math.max(ownBusy, cpuBusy ?? 0);
    const fallsBehind =
      behind && this.#wasBehind && (load.busy ?? 0) >= NEARLY_SATURATED_BUSY && load.lateness > trialLateness;
    this.#wasBehind = behind;
    const pinned = busy === null ? suspect : busy >= PINNED_BUSY || fallsBehind;
    return { throughput: load.throughput, watts, busy, pinned, saturated: pinned && binds };
  }

  /** A job that works off a debt with no cap runs flat out. */
  #raiseCeiling(cpuBusy: number | null): void {
    if (this.#cpuCeiling !== null) this.#cpuCeiling = Math.max(this.#cpuCeiling, cpuBusy ?? 0);
  }

  #learnCeiling({ cpuBusy, capWatts }: CapWindow, saturated: boolean, weight: number): void {
    if (cpuBusy && saturated) {
      const ceiling = this.#cpuCeiling ?? cpuBusy;
      this.#cpuCeiling = Math.max(cpuBusy, ceiling + (cpuBusy - ceiling) * weight);
    } else if (capWatts === null && this.cpuPinned(cpuBusy)) {
      // No cap holds the host back, so the ceiling was set too low.
      this.#cpuCeiling = null;
    }
  }

  #onEngineScale(cpuBusy: number | null): number | null {
    return cpuBusy === null ? null : Math.min(1, cpuBusy / (this.#cpuCeiling ?? 1));
  }
}
