/** Enough to hold a prompt answer, and few enough for the two clocks not to drift apart. */
const KEPT = 32;

/**
 * Puts the readings of a remote clock on our own. Each is seen some time after it was taken, so the smallest
 * difference between the two clocks is the truest, and it holds for the readings that were seen late as well.
 */
export class Dating {
  readonly #offsetsMs: number[] = [];
  #lastRemoteMs = -Infinity;

  observe(remoteMs: number, seenAtMs: number): void {
    if (remoteMs === this.#lastRemoteMs || Number.isNaN(remoteMs)) return;
    if (remoteMs < this.#lastRemoteMs) this.#offsetsMs.length = 0;
    this.#lastRemoteMs = remoteMs;
    if (this.#offsetsMs.push(seenAtMs - remoteMs) > KEPT) this.#offsetsMs.shift();
  }

  /** NaN before the first observation. */
  localMs(remoteMs: number): number {
    const sorted = this.#offsetsMs.toSorted((a, b) => a - b);
    // A task's age is the sum of three gauges read one after another, so now and then it is too high.
    return remoteMs + (sorted[sorted.length >= KEPT / 4 ? 1 : 0] ?? NaN);
  }
}
