import { wattsAt, type CacheEntry, type Point } from './cache.ts';

/** Long enough for the first steps down, and within the ten intervals that are promised. */
const FIRST_WRITE_INTERVALS = 6;
/** The wait doubles after each write, since every host syncs each one to its flash. */
const SHORTEST_GAP_INTERVALS = 8;
const LONGEST_GAP_INTERVALS = 600;
const GAP_INTERVALS_PER_HOST = 2;
/** A curve has changed materially if it has moved by this share of its watts, give or take a share of throughput. */
const WATTS_TOLERANCE = 0.03;
const THROUGHPUT_TOLERANCE = 0.05;

/** Whether `points` promise something that `others` do not. */
function undercuts(points: readonly Point[], others: readonly Point[]): boolean {
  return points.some(({ throughput, watts }) => {
    const otherWatts = wattsAt(others, throughput * (1 - THROUGHPUT_TOLERANCE));
    return otherWatts === null || otherWatts > watts * (1 + WATTS_TOLERANCE);
  });
}

/** Decides when what a host has learned is worth a write to every host's disk. */
export class CacheWriter {
  #intervalsToWait: number | null = null;
  #gapIntervals = SHORTEST_GAP_INTERVALS;
  #dropped = 0;

  /** `dropped` counts the points that have been found false. Each is reason to compare with the cache soon. */
  noteDropped(dropped: number): void {
    if (dropped > this.#dropped) this.#intervalsToWait = Math.min(this.#intervalsToWait ?? 0, FIRST_WRITE_INTERVALS);
    this.#dropped = dropped;
  }

  /** Called once an interval. `stored` is the committed entry, so a write that was lost is made again. */
  due(
    capped: boolean,
    hosts: number,
    stored: () => CacheEntry | undefined,
    learned: () => CacheEntry | null,
  ): CacheEntry | null {
    if (capped) this.#intervalsToWait ??= FIRST_WRITE_INTERVALS;
    if (this.#intervalsToWait === null || --this.#intervalsToWait > 0) return null;

    const [old, entry] = [stored(), learned()];
    if (!old) {
      this.#intervalsToWait = entry ? 2 : 1;
      return entry;
    }
    this.#intervalsToWait = Math.max(this.#gapIntervals, hosts * GAP_INTERVALS_PER_HOST);
    if (!entry || !(undercuts(entry.points, old.points) || undercuts(old.points, entry.points))) return null;
    this.#gapIntervals = Math.min(LONGEST_GAP_INTERVALS, this.#gapIntervals * 2);
    return entry;
  }
}
