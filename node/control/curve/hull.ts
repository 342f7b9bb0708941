import { interpolate } from '../../model/numbers.ts';
import { MAX_CACHE_POINTS, wattsAt, type Point } from '../cache.ts';

/** How far `middle` lies below the line from `left` to `right`, in watts. */
function sag(left: Point, middle: Point, right: Point): number {
  return (wattsAt([left, right], middle.throughput) ?? Infinity) - middle.watts;
}

/** The rising part of the lower convex hull of `points`. */
function lowerHull(points: readonly Point[]): Point[] {
  const hull: Point[] = [];
  for (const point of points.toSorted((a, b) => a.throughput - b.throughput || b.watts - a.watts)) {
    for (let last = hull.at(-1); last; last = hull.at(-1)) {
      const before = hull.at(-2);
      if (last.watts < point.watts && (!before || sag(before, last, point) > 0)) break;
      hull.pop();
    }
    hull.push(point);
  }
  return hull;
}

function withoutFlattestCorner(hull: readonly Point[]): Point[] {
  const sags = hull.map((point, index) => {
    const [left, right] = [hull[index - 1], hull[index + 1]];
    return left && right ? sag(left, point, right) : Infinity;
  });
  return hull.toSpliced(sags.indexOf(Math.min(...sags)), 1);
}

/**
 * The least power at which a host has been seen to sustain each throughput. Power at full load is convex in
 * throughput, so the line between two proven points is proven too, and only the corners of the lower hull matter.
 */
export class Hull {
  #points: readonly Point[];
  /** The watts of the corners that have failed once. */
  #failedWatts: number[] = [];

  constructor(points: readonly Point[] = []) {
    this.#points = lowerHull(points);
  }

  get points(): readonly Point[] {
    return this.#points;
  }

  /** Null past the highest throughput seen. */
  wattsFor(throughput: number): number | null {
    return wattsAt(this.#points, throughput);
  }

  /** The throughput that is proven at `watts`; 0 below the lowest point. */
  throughputAt(watts: number): number {
    return watts >= (this.#points[0]?.watts ?? Infinity) ? interpolate(this.#points, 'watts', 'throughput', watts) : 0;
  }

  prove(point: Point): void {
    if (point.watts >= (this.wattsFor(point.throughput) ?? Infinity)) return;
    const hull = lowerHull([...this.#points, point]);
    this.#points = hull.length > MAX_CACHE_POINTS ? withoutFlattestCorner(hull) : hull;
  }

  /** A cap that rested on the corners around `throughput` did harm. Drops those that failed before, and counts them. */
  fail(throughput: number): number {
    const all = this.#points;
    const above = all.findIndex((point) => point.throughput >= throughput);
    const failed = all.filter((_, index) => index === above || index === above - 1).map(({ watts }) => watts);
    this.#points = all.filter(({ watts }) => !(failed.includes(watts) && this.#failedWatts.includes(watts)));
    this.#failedWatts = this.#points
      .map(({ watts }) => watts)
      .filter((watts) => failed.includes(watts) || this.#failedWatts.includes(watts));
    return all.length - this.#points.length;
  }

  /** Unlearns: every throughput shrinks to `share` of itself, as when a record has come to cost more. */
  shrink(share: number): void {
    this.#points = this.#points.map(({ throughput, watts }) => ({ throughput: throughput * share, watts }));
  }

  /** Unlearns around `watts` alone, as when a noisy reading has proven too much. */
  shrinkNear(watts: number, share: number): void {
    const index = this.#points.findLastIndex((point) => point.watts <= watts);
    const near = (i: number): boolean => i === index || i === index + 1;
    this.#points = lowerHull(this.#points.map((p, i) => (near(i) ? { ...p, throughput: p.throughput * share } : p)));
  }
}
