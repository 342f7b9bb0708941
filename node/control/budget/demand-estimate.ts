import { MAX_ESTIMATE_POINTS, type DemandEstimate } from '../../model/bounds.ts';
import type { Point } from '../cache.ts';
import { Demand } from '../curve/demand.ts';
import { Saturation } from '../curve/saturation.ts';
import type { Load } from '../load.ts';
import type { PowerWindow } from '../power-history.ts';

/** Beyond the points, watts follow the throughput to these powers. The CPUs in sim/cpus.ts lie from 1.1 to over 2. */
const EXPONENT = { below: 1.4, above: 2.2 };
/** With one point, one percent more throughput is taken to cost this percent more watts. */
const FIRST_ELASTICITY = 0.8;
/** Two points must be this factor apart in throughput for their slope to be more than noise. */
const LEAST_SPREAD = 1.12;
/** The cost of a record may change, so a point is forgotten after this many readings. */
const LIFETIME_READINGS = 900;
const FAR_OVER = 1.2;
const BINDING_SHARE = 0.88;
/** A host that is flat out below its cap for so many readings waits for something that watts cannot buy. */
const BLOCKED_READINGS = 4;
const METER_TOLERANCE = 1.02;
/** The share of its idle time that a host is taken to turn into work at the same power. Saturation corrects it. */
const SPARE_TIME_YIELD = 0.4;
/** At low speeds idle time yields nothing, so one guess adds no more than this share. */
const BOLDEST_GUESS = 0.25;
/** A saturated reading outranks that guess for this many readings. */
const TRUSTED_READINGS = 120;
/** A steady draw this far above the cap, so many times in a row, is the least that the package can reach. */
const BOTTOM = { above: 1.06, steady: 1.05, readings: 3, disproved: 0.9 };

type Points = DemandEstimate['points'];

interface Dated extends Point {
  readonly reading: number;
  readonly saturated: boolean;
}

/** The watts that a host needs for `throughput`: on the line between two points, and on a curve beyond them. */
export function wattsFor(points: Points, throughput: number): number {
  const next = points.findIndex(([at]) => at >= throughput);
  const upper = next < 0 ? points.length - 1 : Math.min(Math.max(1, next), points.length - 1);
  const [low, high = [1, 0]] = [points[upper - 1], points[upper]];
  const slope = low ? (high[1] - low[1]) / (high[0] - low[0]) : (FIRST_ELASTICITY * high[1]) / high[0];
  if (next > 0) return high[1] - slope * (high[0] - throughput);
  const [[at, watts], exponent] = next === 0 ? [low ?? high, EXPONENT.below] : [high, EXPONENT.above];
  return watts + ((slope * at) / exponent) * ((throughput / at) ** exponent - 1);
}

function within(a: number, b: number, factor: number): boolean {
  return a < b * factor && b < a * factor;
}

/** Learns what a host's work costs, under any strategy, from the readings at which it could do no more. */
export class DemandEstimator {
  /** A lower allowance would free watts on paper only. */
  bottomWatts: number | null = null;

  readonly #saturation = new Saturation();
  readonly #demand = new Demand();
  /** The newest first. */
  #known: Dated[] = [];
  #points: Points = [];
  #pinned: DemandEstimate['pinned'] = 'no';
  #readings = 0;
  #blockedReadings = 0;
  #over = { watts: 0, readings: 0 };

  get appetite(): DemandEstimate | null {
    return this.#points.length > 0 ? { points: this.#points, arrival: this.#demand.rate, pinned: this.#pinned } : null;
  }

  update(load: Load, window: PowerWindow): void {
    const { throughput, busy, pinned } = this.#saturation.weigh(load, window, false);
    // One low reading may be the meter's error, and would make the work look cheap for a long time.
    const drawnWatts = Math.max(window.watts, this.#over.watts);
    const capWatts = window.capWatts ?? Infinity;
    const atCap = drawnWatts >= capWatts * BINDING_SHARE && !window.throttled;
    const saturated = pinned && atCap;
    // A cap that binds is known exactly, and the meter is not.
    const watts = Math.max(this.bottomWatts ?? 0, saturated ? capWatts : Math.min(drawnWatts, capWatts));
    // Below the least that the package can reach, neither the cap nor the meter gives a point.
    const unheld = window.watts > capWatts * FAR_OVER;
    this.#demand.update(load.arrival);
    this.#blockedReadings = pinned && !atCap ? this.#blockedReadings + 1 : 0;
    this.#pinned = this.#blockedReadings >= BLOCKED_READINGS ? 'otherwise' : pinned ? 'by-watts' : 'no';
    this.#readings++;
    this.#watchBottom(window);
    if (throughput <= 0 || watts <= 0 || window.throttled || load.hold || unheld) return;
    if (saturated) this.#add({ throughput, watts, saturated, reading: this.#readings });
    else this.#spareAt({ throughput, watts }, busy ?? 1, watts === capWatts);
  }

  #watchBottom({ watts, capWatts }: PowerWindow): void {
    const over = watts > (capWatts ?? Infinity) * BOTTOM.above;
    const before = within(watts, this.#over.watts, BOTTOM.steady) ? this.#over.readings : 0;
    this.#over = { watts, readings: over ? before + 1 : 0 };
    if (this.#over.readings >= BOTTOM.readings) this.bottomWatts = (watts + (this.bottomWatts ?? watts) * 3) / 4;
    else if (watts < (this.bottomWatts ?? 0) * BOTTOM.disproved && this.#pinned === 'by-watts') this.bottomWatts = null;
  }

  /** A reading with time to spare can only show that the work is cheaper than was thought. */
  #spareAt({ throughput, watts }: Point, busy: number, atCap: boolean): void {
    const guess = throughput * (1 + Math.min(BOLDEST_GUESS, SPARE_TIME_YIELD * (1 / busy - 1)));
    const trusted = this.#known.some(
      (point) =>
        point.saturated &&
        this.#readings - point.reading < TRUSTED_READINGS &&
        point.throughput > throughput / LEAST_SPREAD &&
        point.throughput < guess * LEAST_SPREAD,
    );
    const reach = trusted ? throughput : guess;
    if (this.#points.length > 0 && watts * (atCap ? 1 : METER_TOLERANCE) >= wattsFor(this.#points, reach)) return;
    this.#add({ throughput: reach, watts, saturated: false, reading: this.#readings });
  }

  /** It replaces its neighbours, and any point that promises more work for fewer watts or the reverse. */
  #add(point: Dated): void {
    const stays = ({ throughput, watts, reading }: Dated): boolean =>
      !within(throughput, point.throughput, LEAST_SPREAD) &&
      (throughput - point.throughput) * (watts - point.watts) > 0 &&
      this.#readings - reading < LIFETIME_READINGS;
    this.#known = [point, ...this.#known.filter(stays)].slice(0, MAX_ESTIMATE_POINTS);
    const rising = this.#known.toSorted((a, b) => a.throughput - b.throughput);
    const pair = ({ throughput, watts }: Point): Points[number] => [throughput, watts];
    // Power is convex, so a reading with time to spare says nothing if it lies above a line between two others.
    const undercut = (middle: Dated, index: number): boolean =>
      rising
        .slice(0, index)
        .some((low) =>
          rising.slice(index + 1).some((high) => wattsFor([pair(low), pair(high)], middle.throughput) < middle.watts),
        );
    this.#points = rising.filter((each, index) => each.saturated || !undercut(each, index)).map(pair);
  }
}
