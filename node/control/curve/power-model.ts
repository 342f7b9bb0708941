import { clamp } from '../../model/numbers.ts';
import type { Point } from '../cache.ts';
import type { Learned } from '../strategy.ts';
import { Hull } from './hull.ts';
import type { Evidence } from './saturation.ts';

/** A saturated reading that achieves less than this share of what the hull promised is more than noise. */
const SURPRISE = 0.93;
const MOST_SHRINK = 0.25;
const ONE_READING_SHRINK = 0.96;
const FALLEN_PEAK = 0.8;
/** Doubt is the part of a miss beyond the usual. It rises quickly and fades slowly. */
const DOUBT = { usualMiss: 0.06, most: 0.15, rise: 0.35, fade: 0.97 };
/** What full load adds to a package's idle power, as a multiple of it: a low guess and a high one for servers. */
const WORK_OVER_IDLE = { least: 1.7, ample: 3 };
/** Near the guessed idle power, the guess is probably too high, so steps keep this share of their length. */
const LEAST_WORK_KEPT = 0.75;
/** How far the last saturated reading, and a cap on trial, speak for other throughputs. */
const EDGE_REACH = 1.2;
const TRIAL_REACH = 0.2;
/** A guess this far above any power seen is no guide, and the cap is lifted instead. */
const BEYOND_SEEN = 1.2;
/** Guesses beyond a point bend upward as real curves do, and go down less steeply than they go up. */
const BEND = 1.5;
const DOWNWARD = { slope: 0.6, reach: 0.5 };
const STEEPEST_WORK_SHARE = 1.2;
/** How far past a point its slope is trusted, and how far before it the slope is measured. */
const REACH = 1.5;
const SLOPE_BASE = 0.92;

/** The share of its power that a host at `load` spends on work, if full load adds `ratio` times its idle power. */
function workShare(load: number, ratio: number): number {
  return (load * ratio) / (1 + load * ratio);
}

/** The watts that a host needs for a throughput: the proven hull, and cautious guesses just beyond it. */
export class PowerModel {
  /** How many points have been dropped as false. */
  dropped = 0;
  readonly #hull: Hull;
  #peakThroughput: number | null;
  #idleGuessWatts = 0;
  #highestWatts = 0;
  /** What the last reading achieved of what the hull promised, if that was a surprise; otherwise 1. */
  #surprise = 1;
  #doubt = 0;
  /** The last saturated reading. Near it, no other point may argue for fewer watts. */
  #edge: Point | null = null;

  constructor(learned: Learned | null) {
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

  /** Whether promises are being missed so often that a trial would prove nothing. */
  get wavering(): boolean {
    return this.#doubt > DOUBT.usualMiss;
  }

  /** How far the hull's promises have lately been missed, as a share. A job whose cost wavers needs that as headroom. */
  get doubt(): number {
    return this.#doubt;
  }

  /**
   * A reading proves that its watts suffice, unless it is a `burst`: records that leave a buffer may have had most of
   * their work done before. A saturated one also shows that its watts buy no more.
   */
  learn(evidence: Evidence, uncapped: boolean, burst: boolean): void {
    const { throughput, watts, busy, saturated } = evidence;
    const point = { throughput, watts };
    this.#unlearn(point, saturated);
    this.#highestWatts = Math.max(this.#highestWatts, watts);
    if (throughput <= 0) return;
    if (uncapped && busy) {
      // Flat out with no cap, the host shows its peak exactly. A lower one means that every record costs more.
      const share = evidence.pinned ? throughput / (this.#peakThroughput ?? throughput) : 1;
      if (share < FALLEN_PEAK) this.distrust(share);
      this.#peakThroughput = throughput / busy;
      this.#idleGuessWatts = watts * (1 - workShare(busy, WORK_OVER_IDLE.least));
    }
    if (burst) return;
    this.#hull.prove(point);
    this.#edge = saturated ? point : this.#edgeAfter(point);
  }

  /** Every throughput that was proven counts for only `share` of itself from now on. */
  distrust(share: number): void {
    this.#hull.shrink(Math.max(share, MOST_SHRINK));
    this.#edge = null;
  }

  /** `capWatts` did harm at `throughput`. If the hull vouched for it, that counts against the points that did. */
  refute(throughput: number, capWatts: number): void {
    if ((this.#hull.wattsFor(throughput) ?? Infinity) > capWatts / ONE_READING_SHRINK) return;
    this.dropped += this.#hull.fail(throughput);
    this.#edge = null;
  }

  provenWatts(throughput: number): number | null {
    return this.#hull.wattsFor(throughput / this.#surprise);
  }

  /**
   * The hull is loose beyond where the host has been working, since its next corner may be a reading with no cap at
   * all. There the slope from the left is the better guide. `trial` is a cap that nothing has refuted yet.
   */
  likelyWatts(throughput: number, trial: Point | null): number | null {
    let least = this.provenWatts(throughput) ?? Infinity;
    const edge = this.#edge;
    if (edge && throughput > edge.throughput && throughput < edge.throughput * EDGE_REACH) {
      least = Math.min(least, this.#extend(edge, throughput));
    } else {
      for (const point of this.#hull.points) least = Math.min(least, this.#extend(point, throughput / this.#surprise));
    }
    if (trial && Math.abs(throughput / trial.throughput - 1) < TRIAL_REACH) {
      least = Math.min(least, throughput > trial.throughput ? this.#extend(trial, throughput) : trial.watts);
    }
    return least > Math.max(this.#highestWatts, this.#hull.points.at(-1)?.watts ?? 0) * BEYOND_SEEN ? null : least;
  }

  /** A low guess at the watts that go into work at `point`. Steps down are shares of this, so that none starves the job. */
  leastWorkWatts(point: Point): number {
    const guess = point.watts * workShare(this.#loadAt(point), WORK_OVER_IDLE.least);
    return clamp(point.watts - this.#idleGuessWatts, guess * LEAST_WORK_KEPT, guess);
  }

  /** A high guess at the same, for steps up. */
  ampleWorkWatts(point: Point): number {
    return point.watts * workShare(this.#loadAt(point), WORK_OVER_IDLE.ample);
  }

  #loadAt({ throughput }: Point): number {
    return Math.min(1, throughput / (this.#peakThroughput ?? throughput));
  }

  /**
   * One bad reading may be a pause for garbage collection, and unlearns little. Two in a row move the whole curve, and
   * two at any time drop the points that promised more.
   */
  #unlearn(point: Point, saturated: boolean): void {
    const promised = saturated ? this.#hull.throughputAt(point.watts) : 0;
    const achieved = promised > 0 ? Math.min(1, point.throughput / promised) : 1;
    const twice = Math.max(achieved, this.#surprise);
    if (twice < SURPRISE) this.distrust(twice);
    else if (achieved < SURPRISE) this.dropped += this.#hull.fail(promised);
    else if (achieved < 1) this.#hull.shrinkNear(point.watts, Math.max(achieved, ONE_READING_SHRINK));
    this.#surprise = achieved < SURPRISE && twice >= SURPRISE ? Math.max(achieved, MOST_SHRINK) : 1;
    const missed = Math.min(DOUBT.most, 1 - achieved - DOUBT.usualMiss);
    this.#doubt = missed > this.#doubt ? this.#doubt + (missed - this.#doubt) * DOUBT.rise : this.#doubt * DOUBT.fade;
  }

  /** A reading that beats the edge moves it, or shows that it no longer holds. */
  #edgeAfter(point: Point): Point | null {
    const edge = this.#edge;
    if (!edge) return null;
    if (point.throughput > edge.throughput && point.watts < this.#extend(edge, point.throughput)) {
      return point.throughput < edge.throughput * EDGE_REACH ? point : null;
    }
    return point.watts < edge.watts && point.throughput > edge.throughput * ONE_READING_SHRINK ? null : edge;
  }

  /** The watts for `throughput` as seen from `point`; Infinity where that says nothing. */
  #extend(point: Point, throughput: number): number {
    const beyond = throughput / point.throughput - 1;
    if (beyond > REACH - 1) return Infinity;
    if (beyond < 0) {
      const lowest = point === this.#hull.points[0];
      return lowest
        ? point.watts + this.leastWorkWatts(point) * Math.max(beyond, -DOWNWARD.reach) * DOWNWARD.slope
        : Infinity;
    }
    const base = this.#hull.points.findLast((other) => other.throughput <= point.throughput * SLOPE_BASE);
    const measured = base ? (point.watts - base.watts) / (1 - base.throughput / point.throughput) : 0;
    const workWatts = clamp(measured, this.ampleWorkWatts(point), point.watts * STEEPEST_WORK_SHARE);
    return point.watts + workWatts * beyond * (1 + BEND * beyond);
  }
}
