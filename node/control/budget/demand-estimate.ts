// The budget's view of a host's power curve: what the host puts in its claim, and how the leader reads that.
import { MAX_ESTIMATE_POINTS, type DemandEstimate } from '../../model/bounds.ts';
import { interpolate } from '../../model/numbers.ts';
import type { Point } from '../cache.ts';
import { Demand } from '../curve/demand.ts';
import { PowerModel } from '../curve/power-model.ts';
import { Saturation } from '../curve/saturation.ts';
import type { Load } from '../load.ts';
import type { CapWindow } from '../strategy.ts';
import { TUNING } from '../tuning.ts';

/** Beyond the points, watts follow the throughput to these powers. The CPUs in model/cpus.ts lie from 1.1 to over 2. */
const EXPONENT = { below: 1.4, above: 2.2 };
/** With one point, one percent more throughput is taken to cost this percent more watts. */
const FIRST_ELASTICITY = 0.8;
/** Near idle two points can lie level. A host that its watts hold back would then never be thought to need more. */
const LEAST_PINNED_ELASTICITY = 0.1;
/** Two points must be this factor apart in throughput for their slope to be more than noise. */
const LEAST_SPREAD = 1.12;
/** A host that is flat out below its cap for so many readings waits for something that watts cannot buy. */
const BLOCKED_READINGS = 4;
/** The share of its idle time that a host is taken to turn into work at the same power, and the most that this adds. */
const SPARE_TIME = { yield: 0.4, most: 0.25 };
/** A steady draw this far above the cap, so many times in a row, is the least that the package can reach. */
const BOTTOM = { above: 1.06, steady: 1.05, readings: 3, disproved: 0.9 };

/** The watts that a host needs for `throughput`: on the line between two points, and on a curve beyond them. */
export function wattsFor({ points, pinned }: DemandEstimate, throughput: number): number {
  const below = points.every(([at]) => at >= throughput);
  if (!below && points.some(([at]) => at >= throughput)) return interpolate(points, 0, 1, throughput);
  const [[at, watts] = [1, 0], inner] = below ? points : points.toReversed();
  const measured = inner ? (watts - inner[1]) / (at - inner[0]) : (FIRST_ELASTICITY * watts) / at;
  const slope = below || pinned !== 'by-watts' ? measured : Math.max(measured, (LEAST_PINNED_ELASTICITY * watts) / at);
  const exponent = below ? EXPONENT.below : EXPONENT.above;
  return watts + ((slope * at) / exponent) * ((throughput / at) ** exponent - 1);
}

function within(a: number, b: number, factor: number): boolean {
  return a < b * factor && b < a * factor;
}

/** The few corners that a claim has room for, the nearest to `throughput` first in line. */
function cornersNear(corners: readonly Point[], throughput: number): DemandEstimate['points'] {
  const distance = (corner: Point): number => Math.abs(Math.log(corner.throughput / throughput));
  const points: DemandEstimate['points'] = [];
  for (const corner of corners.toSorted((a, b) => distance(a) - distance(b)))
    if (!points.some(([at]) => within(at, corner.throughput, LEAST_SPREAD)))
      points.push([corner.throughput, corner.watts]);
  return points.slice(0, MAX_ESTIMATE_POINTS).sort(([a], [b]) => a - b);
}

/**
 * Feeds a `PowerModel` under any strategy. It cannot share the curve strategy's, whose points must be proven: a host
 * that waits for a starved neighbour tries no lower cap, so its spare watts are found only by counting its idle time.
 */
export class DemandEstimator {
  /** A lower allowance would free watts on paper only. */
  bottomWatts: number | null = null;

  readonly #saturation = new Saturation(TUNING);
  readonly #demand = new Demand(TUNING);
  readonly #model = new PowerModel(null, TUNING);
  #pinned: DemandEstimate['pinned'] = 'no';
  #blockedReadings = 0;
  #overReadings = 0;
  #lastWatts = 0;
  #lastThroughput = 0;

  get estimate(): DemandEstimate | null {
    const points = cornersNear(this.#model.learned?.points ?? [], this.#lastThroughput);
    return points.length > 0 ? { points, arrival: this.#demand.rate, pinned: this.#pinned } : null;
  }

  update(load: Load, window: CapWindow): void {
    const evidence = this.#saturation.weigh(load, window);
    const { pinned, saturated, busy } = evidence;
    // One low reading may be the meter's error, and would make the work look cheap for a long time.
    const watts = Math.max(evidence.watts, Math.min(this.#lastWatts, window.capWatts ?? Infinity));
    this.#demand.update(load.arrival);
    this.#blockedReadings = pinned && !saturated ? this.#blockedReadings + 1 : 0;
    this.#pinned = this.#blockedReadings >= BLOCKED_READINGS ? 'otherwise' : pinned ? 'by-watts' : 'no';
    this.#watchBottom(window);
    if (load.throughput <= 0 || watts <= 0 || window.throttled || load.hold) return;

    const stretch = pinned || busy === null ? 1 : 1 + Math.min(SPARE_TIME.most, SPARE_TIME.yield * (1 / busy - 1));
    const throughput = (this.#lastThroughput = load.throughput * stretch);
    const stretched = { ...evidence, throughput, watts, busy: busy && busy * stretch };
    this.#model.learn(stretched, window.capWatts === null, false);
  }

  #watchBottom({ watts, capWatts }: CapWindow): void {
    const before = within(watts, this.#lastWatts, BOTTOM.steady) ? this.#overReadings : 0;
    this.#overReadings = watts > (capWatts ?? Infinity) * BOTTOM.above ? before + 1 : 0;
    this.#lastWatts = watts;
    if (this.#overReadings >= BOTTOM.readings) this.bottomWatts = (watts + (this.bottomWatts ?? watts) * 3) / 4;
    else if (watts < (this.bottomWatts ?? 0) * BOTTOM.disproved && this.#pinned === 'by-watts') this.bottomWatts = null;
  }
}
