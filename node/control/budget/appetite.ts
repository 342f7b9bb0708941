import type { Appetite } from '../../model/bounds.ts';
import { clamp } from '../../model/numbers.ts';
import { Demand } from '../curve/demand.ts';
import { Saturation } from '../curve/saturation.ts';
import type { Load } from '../load.ts';
import type { PowerWindow } from '../power-history.ts';

type Anchor = Pick<Appetite, 'throughput' | 'watts'>;

/** The measured CPUs in sim/cpus.ts lie from 0.3 to 1.5 over most of their range. */
const ELASTICITY = { first: 0.8, least: 0.15, most: 4 };
/** Above idle, their power grows with about the speed to the power of 1.8, whose second-order term this is. */
const BEND = 0.4;
/** Two saturated readings must be this share apart in watts for their slope to be more than noise. */
const LEAST_SPREAD = 0.04;
/** The share of its idle time that a host is taken to turn into work at the same power. Saturation corrects it. */
const SPARE_TIME_YIELD = 0.4;
/** A saturated reading outranks that guess for this many readings, and within this share of its throughput. */
const TRUST = { readings: 120, share: 0.12 };

/** The watts that a host needs for `throughput`. */
export function wattsFor(
  { throughput: at, watts, elasticity }: Anchor & Pick<Appetite, 'elasticity'>,
  throughput: number,
): number {
  const step = throughput / at - 1;
  return watts * (1 + elasticity * step * (1 + BEND * step));
}

/** Learns what a host's work costs near where it runs, under any strategy. */
export class AppetiteGauge {
  readonly #saturation = new Saturation();
  readonly #demand = new Demand();
  #anchor: Anchor | null = null;
  /** The saturated reading from which the next slope is taken. */
  #landmark: Anchor | null = null;
  #elasticity = ELASTICITY.first;
  #pinned: Appetite['pinned'] = 'no';
  #sinceSaturated = Infinity;

  get appetite(): Appetite | null {
    const anchor = this.#anchor;
    return anchor && { ...anchor, arrival: this.#demand.rate, elasticity: this.#elasticity, pinned: this.#pinned };
  }

  update(load: Load, window: PowerWindow): void {
    const { throughput, watts, busy, pinned, saturated } = this.#saturation.weigh(load, window, false);
    this.#demand.update(load.arrival);
    this.#pinned = saturated ? 'by-watts' : pinned ? 'otherwise' : 'no';
    this.#sinceSaturated++;
    if (throughput <= 0 || watts <= 0 || window.throttled || load.hold) return;
    if (saturated) this.#saturatedAt({ throughput, watts });
    else this.#spareAt({ throughput, watts }, busy ?? 1);
  }

  #saturatedAt(point: Anchor): void {
    const from = (this.#landmark ??= point);
    this.#anchor = point;
    this.#sinceSaturated = 0;
    const [moreWatts, moreWork] = [Math.log(point.watts / from.watts), Math.log(point.throughput / from.throughput)];
    if (Math.abs(moreWatts) < LEAST_SPREAD) return;
    this.#landmark = point;
    // Less work for more watts means that the cost of a record has changed in between.
    if (moreWatts * moreWork > 0) this.#elasticity = clamp(moreWatts / moreWork, ELASTICITY.least, ELASTICITY.most);
  }

  /** A reading with time to spare can only show that the work is cheaper than was thought. */
  #spareAt({ throughput, watts }: Anchor, busy: number): void {
    const anchor = this.#anchor;
    const near = anchor !== null && Math.abs(throughput / anchor.throughput - 1) < TRUST.share;
    const trusted = near && this.#sinceSaturated < TRUST.readings;
    const reach = throughput * (1 + (trusted ? 0 : SPARE_TIME_YIELD * (1 / Math.max(busy, 0.1) - 1)));
    const expectedWatts = anchor ? wattsFor({ ...anchor, elasticity: this.#elasticity }, reach) : Infinity;
    if (watts * (1 + LEAST_SPREAD / 2) < expectedWatts) this.#anchor = { throughput: reach, watts };
  }
}
