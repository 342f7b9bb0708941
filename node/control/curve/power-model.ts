import { K } from './k.ts';
import { clamp } from '../../model/numbers.ts';
import type { Point } from '../cache.ts';
import { Hull } from './hull.ts';

const SURPRISE = 0.93;
const SLOPE_BASE = 0.92;

export class PowerModel {
  readonly hull: Hull;
  peakThroughput: number | null = null;
  #surprise = 1;
  #anchor: Point | null = null;

  constructor(points: readonly Point[]) {
    this.hull = new Hull(points);
  }

  learn(point: Point, saturated: boolean): void {
    const promised = saturated ? this.hull.throughputAt(point.watts) : 0;
    const achieved = promised > 0 ? Math.min(1, point.throughput / promised) : 1;
    const twice = Math.max(achieved, this.#surprise);
    this.#surprise = achieved < SURPRISE && twice >= SURPRISE ? achieved : 1;
    if (twice < SURPRISE) this.hull.shrink(Math.max(twice, 0.25));
    else if (achieved < 1) this.hull.shrinkNear(point.watts, Math.max(achieved, K.one));
    if (point.throughput <= 0) return;
    this.hull.prove(point);
    if (saturated) this.#anchor = point;
    else if (this.#anchor && point.throughput > this.#anchor.throughput && point.watts < this.#from(this.#anchor, point.throughput)) this.#anchor = point.throughput < this.#anchor.throughput * 1.2 ? point : null;
    else if (this.#anchor && point.watts < this.#anchor.watts && point.throughput > this.#anchor.throughput * 0.98) this.#anchor = null;
  }

  provenWatts(throughput: number): number | null {
    return this.hull.wattsFor(throughput / this.#surprise);
  }

  likelyWatts(throughput: number, trial: Point | null): number | null {
    const proven = this.provenWatts(throughput) ?? Infinity;
    const anchor = this.#anchor;
    let least = proven;
    if (anchor && throughput > anchor.throughput * 0.95 && throughput < anchor.throughput * K.anch) least = Math.min(least, this.#from(anchor, throughput));
    else for (const point of this.hull.points) least = Math.min(least, this.#from(point, throughput / this.#surprise));
    if (trial && Math.abs(throughput / trial.throughput - 1) < 0.2) least = Math.min(least, throughput > trial.throughput ? this.#from(trial, throughput) : trial.watts);
    return least === Infinity ? null : least;
  }

  workWatts({ throughput, watts }: Point): number {
    const load = Math.min(1, throughput / (this.peakThroughput ?? throughput));
    const share = (watts * load * K.r) / (1 + load * K.r);
    return Math.max(share * K.keep, Math.min(share, watts - this.idleGuess));
  }
  idleGuess = 0;
  raiseWatts({ throughput, watts }: Point): number {
    const load = Math.min(1, throughput / (this.peakThroughput ?? throughput));
    return (watts * load * K.rr) / (1 + load * K.rr);
  }

  #from(point: Point | undefined, throughput: number): number {
    if (!point) return Infinity;
    const beyond = throughput / point.throughput - 1;
    if (beyond > K.reach - 1) return Infinity;
    const least = this.workWatts(point);
    if (beyond < 0) return point === this.#anchor || point === this.hull.points[0] ? point.watts + (least * Math.max(beyond, -0.5)) / K.down : Infinity;
    const base = this.hull.points.findLast((p) => p.throughput <= point.throughput * SLOPE_BASE);
    const chord = base ? (point.watts - base.watts) / (1 - base.throughput / point.throughput) : 0;
    return point.watts + clamp(chord, this.raiseWatts(point), point.watts * Math.max(1, K.maxSlope)) * beyond * (K.steep + K.bend * beyond);
  }
}
