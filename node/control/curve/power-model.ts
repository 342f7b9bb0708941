import type { Point } from '../cache.ts';
import type { Learned } from '../strategy.ts';
import type { Tuning } from '../tuning.ts';
import { Hull } from './hull.ts';
import type { Evidence } from './saturation.ts';

/** A job that stands still says nothing of its cost, so no surprise shrinks the curve to less than this. */
const MOST_SHRINK = 0.25;

/** The share of its power that a host at `load`, from 0 to 1, is taken to spend on work. */
export function workShare(load: number, { workOverIdle }: Tuning): number {
  return (load * workOverIdle) / (1 + load * workOverIdle);
}

/** The cap that a host needs for a throughput: the proven hull, and guesses just beyond it. */
export class PowerModel {
  /** How many points have been dropped as false. */
  dropped = 0;
  readonly #tuning: Tuning;
  readonly #hull: Hull;
  #peakThroughput: number | null;
  /** What the last reading achieved of what the hull promised, if that was a surprise; otherwise 1. */
  #surprise = 1;

  constructor(learned: Learned | null, tuning: Tuning) {
    this.#tuning = tuning;
    this.#hull = new Hull(learned?.points);
    this.#peakThroughput = learned?.peakThroughput ?? null;
  }

  get learned(): Learned | null {
    const points = [...this.#hull.points];
    return points.length > 0 ? { points, peakThroughput: this.#peakThroughput } : null;
  }

  get peakThroughput(): number | null {
    return this.#peakThroughput;
  }

  /**
   * A reading proves that its cap suffices, unless it is a `burst`: records that leave a buffer may have had most of
   * their work done before. A saturated one also shows that its cap buys no more.
   */
  learn(evidence: Evidence, uncapped: boolean, burst: boolean): void {
    const { throughput, watts, busy, saturated } = evidence;
    const point = { throughput, watts };
    this.#unlearn(point, saturated);
    if (throughput <= 0) return;
    if (uncapped && busy) {
      // Flat out with no cap, the host shows its peak exactly. A lower one means that every record costs more.
      const share = evidence.pinned ? throughput / (this.#peakThroughput ?? throughput) : 1;
      if (share < 1 - this.#tuning.reach) this.#hull.shrink(Math.max(share, MOST_SHRINK));
      this.#peakThroughput = throughput / busy;
    }
    if (!burst) this.#hull.prove(point);
  }

  /** `capWatts` did harm at `throughput`. If the hull vouched for it, that counts against the points that did. */
  refute(throughput: number, capWatts: number): void {
    if ((this.#hull.wattsFor(throughput) ?? Infinity) <= capWatts * (1 + this.#tuning.notable))
      this.dropped += this.#hull.fail(throughput);
  }

  provenWatts(throughput: number): number | null {
    return this.#hull.wattsFor(throughput / this.#surprise);
  }

  /**
   * The hull is loose beyond where the host has been working, since its next corner may be a reading with no cap at
   * all. There a guess from a nearer point is the better guide. `trial` is a cap that nothing has refuted yet.
   */
  likelyWatts(throughput: number, trial: Point | null): number | null {
    let least = Math.min(this.provenWatts(throughput) ?? Infinity, trial ? this.#extend(trial, throughput) : Infinity);
    const [{ points }, wanted] = [this.#hull, throughput / this.#surprise];
    for (const point of points)
      if (point.throughput < wanted || point === points[0]) least = Math.min(least, this.#extend(point, wanted));
    return least < Infinity ? least : null;
  }

  /** A guess at the watts that go into work at `point`. Steps down are shares of this, so that none starves the job. */
  workWatts({ throughput, watts }: Point): number {
    return watts * workShare(Math.min(1, throughput / (this.#peakThroughput ?? throughput)), this.#tuning);
  }

  /**
   * One bad reading may be a pause for garbage collection, and unlearns little. Two in a row move the whole curve, and
   * two at any time drop the points that promised more.
   */
  #unlearn(point: Point, saturated: boolean): void {
    const promised = saturated ? this.#hull.throughputAt(point.watts) : 0;
    const achieved = promised > 0 ? Math.max(MOST_SHRINK, Math.min(1, point.throughput / promised)) : 1;
    const [twice, usual] = [Math.max(achieved, this.#surprise), 1 - this.#tuning.notable];
    if (twice < usual) this.#hull.shrink(twice);
    else if (achieved < usual) this.dropped += this.#hull.fail(promised);
    else if (achieved < 1) this.#hull.shrinkNear(point.watts, achieved);
    this.#surprise = achieved < usual && twice >= usual ? achieved : 1;
  }

  /** The watts for `throughput` as seen from `point`; Infinity where that says nothing. */
  #extend(point: Point, throughput: number): number {
    const { reach, notable, slopeUp, slopeDown } = this.#tuning;
    const beyond = throughput / point.throughput - 1;
    if (beyond > reach) return Infinity;
    if (beyond < 0) return point.watts + this.workWatts(point) * slopeDown * Math.max(beyond, -reach);
    const base = this.#hull.points.findLast((other) => other.throughput <= point.throughput * (1 - notable));
    const measuredWatts = base ? (point.watts - base.watts) / (1 - base.throughput / point.throughput) : 0;
    return point.watts + beyond * Math.max(this.workWatts(point) * slopeUp, Math.min(point.watts, measuredWatts));
  }
}
