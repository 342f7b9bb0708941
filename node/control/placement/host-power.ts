// What a host draws for a share of a job.
import type { WattsOrigin } from '../../model/readings.ts';
import { wattsAt, type Point } from '../cache.ts';

export interface Curve {
  /** By rising throughput. */
  readonly points: readonly Point[];
  readonly idleWatts: number | null;
  readonly origin: WattsOrigin;
}

export class HostPower {
  /** What the host draws when it is on and idle, and so what switching it off saves. */
  readonly staticWatts: number;
  readonly origin: WattsOrigin;
  /** Watts above idle, from no throughput up. */
  readonly #points: readonly Point[];

  /**
   * A curve counts the CPU packages alone; `staticWatts` may count the whole machine. Where idle power is unknown, the
   * lowest figure given stands in for it.
   */
  constructor({ points, idleWatts, origin }: Curve, staticWatts: number | null) {
    const baseWatts = Math.min(idleWatts ?? staticWatts ?? Infinity, ...points.map(({ watts }) => watts));
    this.staticWatts = staticWatts ?? baseWatts;
    this.origin = origin;
    const working = points.filter(({ throughput }) => throughput > 0);
    this.#points = [
      { throughput: 0, watts: 0 },
      ...working.map(({ throughput, watts }) => ({ throughput, watts: watts - baseWatts })),
    ];
  }

  get mostThroughput(): number {
    return this.#points.at(-1)?.throughput ?? 0;
  }

  /** Static power included, at the host's best load. */
  get leastJoulesPerRecord(): number {
    return Math.min(...this.#points.slice(1).map(({ throughput, watts }) => (this.staticWatts + watts) / throughput));
  }

  /** Null past the end of the curve: what the host has never sustained is not promised. */
  wattsFor(throughput: number): number | null {
    // Shares that add up to the curve's very end must not fall off it by rounding.
    const watts = wattsAt(this.#points, throughput * (1 - 1e-12));
    return watts === null ? null : this.staticWatts + watts;
  }
}
