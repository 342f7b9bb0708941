import { quantile } from '../../model/numbers.ts';

/** A higher level is believed once the source has kept up at it for this long. */
const RISE_AFTER_MS = 60_000;
const STEPS_KEPT = 40;
/** The share of steps, each way, that are too large to be scatter. */
const RARE = 0.1;

/**
 * The event-time lag that a source has when nothing waits: its producers' delay and clock error, the age of data that
 * is replayed, a watermark's allowance for disorder. It falls within two readings, so a level from a bad time hides nothing later.
 */
export class UsualLag {
  /** Each is dated by how long the source had been seen to keep up. */
  #lows: { readonly atMs: number; readonly lagMs: number }[] = [];
  #stepsMs: number[] = [];
  #keptUpMs = 0;
  #lastMs = NaN;
  #floorMs: number;

  /** `untaughtMs` stands until there is something to learn from; NaN if nothing can be assumed. */
  constructor(untaughtMs: number) {
    this.#floorMs = untaughtMs;
  }

  /**
   * By how much a lag is above the usual; NaN while nothing is usual. `keptUpMs` is the length of its window if the
   * source kept up then and no cap was in force, and otherwise 0.
   */
  excessMs(lagMs: number, keptUpMs: number, producersLagMs = lagMs): number {
    const stepMs = producersLagMs - this.#lastMs;
    // The higher of two in a row, since one record from the future is no new level.
    const levelMs = stepMs < 0 ? this.#lastMs : producersLagMs;
    this.#lastMs = producersLagMs;
    this.#keptUpMs += keptUpMs;
    if (keptUpMs > 0 && !Number.isNaN(stepMs)) this.#stepsMs = [...this.#stepsMs.slice(1 - STEPS_KEPT), stepMs];
    if (keptUpMs > 0 || levelMs < this.#floorMs) this.#add(levelMs);
    return Math.max(0, lagMs - this.#floorMs - this.#scatterMs());
  }

  #add(lagMs: number): void {
    const lower = this.#lows.filter((low) => low.lagMs < lagMs && low.atMs > this.#keptUpMs - RISE_AFTER_MS);
    this.#lows = [...lower, { atMs: this.#keptUpMs, lagMs }];
    this.#floorMs = lower[0]?.lagMs ?? lagMs;
  }

  /** Records out of order move the lag up and down all the time, by about half its range. A drift goes one way. */
  #scatterMs(): number {
    if (this.#stepsMs.length <= 1 / RARE) return 0;
    const [fallMs, riseMs] = [quantile(this.#stepsMs, RARE) ?? 0, quantile(this.#stepsMs, 1 - RARE) ?? 0];
    return 2 * Math.max(0, Math.min(-fallMs, riseMs));
  }
}
