import type { Decision } from '../../model/decision.ts';
import { clamp } from '../../model/numbers.ts';
import type { Pressures } from '../../model/readings.ts';
import type { Point } from '../cache.ts';
import { Demand } from '../curve/demand.ts';
import { workShare } from '../curve/power-model.ts';
import { PINNED_BUSY } from '../curve/saturation.ts';
import type { DatedJob, Load } from '../load.ts';
import type { CapWindow, Observation, Proposal } from '../strategy.ts';
import type { Tuning } from '../tuning.ts';
import { ErrorBudgets } from './error-budgets.ts';
import { strainsOf, type Strain } from './strain.ts';

/** A figure that is off by more factors of e than this is steered as if it were not. */
const MOST_ERROR = 2;
const IDLE_BUSY = 0.05;

export interface SlackSigns {
  readonly jobs: readonly DatedJob[];
  /** Null on a host that runs no job, or while its sources are unknown. */
  readonly load: Load | null;
  readonly pressures: Pressures | undefined;
  /** Of the interval just ended. */
  readonly window: CapWindow | null;
}

/** The lowest cap that latency and pressure allow, Infinity for none, and the objective that sets it. */
export interface SlackBound {
  readonly watts: number;
  readonly decision: Decision;
}

/** A host with nothing but protected cgroups caps by their pressure alone. */
export function proposalWithoutJobs(
  { watts, decision }: SlackBound,
  { cpuBusy, capWatts, alone }: Pick<Observation, 'cpuBusy' | 'capWatts' | 'alone'>,
): Proposal {
  if (watts === Infinity) return { capWatts: null, decision };
  // An idle CPU has nothing to save, and the cap would sink to the floor before the work came.
  if ((cpuBusy ?? 0) < IDLE_BUSY) return { capWatts: null, decision: { kind: 'cpu-idle' } };
  if ((cpuBusy ?? 0) >= PINNED_BUSY) return { capWatts: null, decision: { kind: 'cpu-saturated' } };
  if (alone && watts < (capWatts ?? Infinity)) return { capWatts, decision: { kind: 'following-alone' } };
  return { capWatts: watts, decision };
}

/**
 * Latency and pressure grow long before a CPU saturates, and leave no backlog to work off. So they bound the cap from
 * below. The bound follows the load at once, falls in short steps while every objective has slack, and rises in longer
 * ones when any has too little. A figure that wavers thus keeps more slack.
 */
export class Slack {
  readonly #tuning: Tuning;
  readonly #budgets = new ErrorBudgets();
  readonly #demand: Demand;
  /** The last bound that a reading has borne out. It outlasts a lift. */
  #level: Point | null = null;
  #peakRate: number | null = null;

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
    this.#demand = new Demand(tuning);
  }

  /** Called once an interval. Null if the host has no such objective. */
  update({ jobs, pressures, window, load }: SlackSigns): SlackBound | null {
    if (pressures?.kind === 'unknown')
      return { watts: Infinity, decision: { kind: 'pressure-unknown', cause: pressures.reason } };
    const strains = strainsOf(jobs, pressures);
    if (strains.length === 0) return null;
    const overdrawn = this.#budgets.book(strains);
    const { name, step } = strains
      .map((strain) => ({ name: strain.name, step: this.#stepFor(strain) }))
      .reduce((highest, each) => (each.step > highest.step ? each : highest));
    const watts = window ? this.#move(step, window, load) : step > 0 ? Infinity : (this.#level?.watts ?? Infinity);
    if (overdrawn !== undefined) return { watts: Infinity, decision: { kind: 'overdrawn', name: overdrawn } };
    return { watts, decision: { kind: 'keeping-slack', name } };
  }

  /** As a share of the watts that go into work. */
  #stepFor({ ratio, weight }: Strain): number {
    const { slackTarget, slackLowerGain, slackRaiseGain } = this.#tuning;
    const error = clamp(Math.log(ratio / slackTarget), -MOST_ERROR, MOST_ERROR) * weight;
    return error * (error > 0 ? slackRaiseGain : slackLowerGain);
  }

  #move(wantedStep: number, { neededWatts, capWatts, cpuBusy }: CapWindow, load: Load | null): number {
    const { slackFreeStep, notable, reach, slackSlope } = this.#tuning;
    // With no job, nothing shows the load, so it is taken to be steady.
    const [arrival, busy] = [load?.arrival ?? 1, load?.busy ?? cpuBusy ?? 1];
    const servedRate = capWatts === null ? arrival : this.#demand.rate || arrival;
    this.#demand.update(arrival);
    const { rate } = this.#demand;
    if (rate === 0 || servedRate === 0) return Infinity;
    if (capWatts === null || this.#peakRate === null) this.#peakRate = arrival / busy;

    const work = workShare(Math.min(1, rate / this.#peakRate), this.#tuning);
    const now = ({ throughput, watts }: Point): number => watts * (rate / throughput) ** (work * slackSlope);
    const isFree = wantedStep < 0 && arrival / busy > this.#peakRate * (1 - notable);
    const step = isFree ? Math.min(wantedStep, -slackFreeStep * (1 - busy)) : wantedStep;
    const steppedWatts = now({ throughput: servedRate, watts: neededWatts * (1 + work * step) });
    const level = this.#level;
    const keptWatts = level && rate < level.throughput * (1 + reach) ? now(level) : steppedWatts;
    if (step > 0 ? keptWatts > steppedWatts : keptWatts < steppedWatts) return keptWatts;
    this.#level = { throughput: rate, watts: steppedWatts };
    return steppedWatts;
  }
}
