import { K } from './k.ts';
import { clamp } from '../../model/numbers.ts';
import type { Point } from '../cache.ts';
import { Hull } from './hull.ts';

/** A saturated reading this far below the hull is more than noise. */
const SURPRISE = 0.93;
/** One reading unlearns at most this much, since it may be a pause for garbage collection or a closing window. */
const ONE_READING_SHRINK = 0.98;
/** How far past a proven point its slope is trusted, and how far back the slope is measured. */
const REACH = 1.25;
const SLOPE_BASE = 0.92;

/** The watts that a host needs for a throughput: the proven hull, and a cautious guess just beyond it. */
export class PowerModel {
  readonly hull: Hull;
  /** What the last reading achieved, as a share of what the hull promised, if that was a surprise. */
  #shortfall = 1;

  constructor(points: readonly Point[]) {
    this.hull = new Hull(points);
  }

  /** Any reading proves that its watts suffice. A saturated one also shows that they buy no more. */
  learn(point: Point, saturated: boolean): void {
    const promised = saturated ? this.hull.throughputAt(point.watts) : 0;
    const achieved = promised > 0 ? Math.min(1, point.throughput / promised) : 1;
    const twice = Math.max(achieved, this.#shortfall);
    this.#shortfall = achieved < SURPRISE && twice >= SURPRISE ? achieved : 1;
    if (twice < SURPRISE) this.hull.shrink(Math.max(twice, 0.25));
    else if (achieved < 1) this.hull.shrinkNear(point.watts, Math.max(achieved, ONE_READING_SHRINK));
    if (point.throughput > 0) this.hull.prove(point);
  }

  provenWatts(throughput: number): number | null {
    return this.hull.wattsFor(throughput / this.#shortfall);
  }

  /**
   * The hull is loose to the right of where the host has been working, since its next corner may be a reading with no
   * cap at all. There, the slope from the left is the better guide.
   */
  likelyWatts(wanted: number): number | null {
    const throughput = wanted / this.#shortfall;
    let least = this.hull.wattsFor(throughput) ?? Infinity;
    for (const point of this.hull.points) {
      if (point.throughput >= throughput) break;
      if (point.throughput * REACH < throughput) continue;
      least = Math.min(least, point.watts + this.#slopeBefore(point) * K.steep * (throughput - point.throughput));
    }
    return least === Infinity ? null : least;
  }

  #slopeBefore(point: Point): number {
    const proportional = point.watts / point.throughput;
    const base = this.hull.points.findLast(({ throughput }) => throughput <= point.throughput * SLOPE_BASE);
    if (!base) return proportional / K.steep;
    return clamp((point.watts - base.watts) / (point.throughput - base.throughput), proportional * 0.02, Infinity);
  }
}
