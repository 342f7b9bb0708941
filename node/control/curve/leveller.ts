import type { Load } from '../load.ts';

/** A shorter objective leaves no room to queue on purpose. */
const LEAST_OBJECTIVE_INTERVALS = 10;
/** The mean spans this many times the objective. */
const SPAN_OBJECTIVES = 2;
/** By this lateness the job is served at its full rate again. */
const FULL_RATE_LATENESS = 0.4;
/** After a spike, the host eases down to the arrival rate over about this many intervals of backlog. */
const EASING_INTERVALS = 4;

/**
 * Power is convex in throughput, so an even pace is the cheapest. A job with a long objective and a backlog that shows
 * is served at its mean rate: a spike queues, and is worked off in the lull after it.
 */
export class Leveller {
  readonly #intervalSeconds: number;
  #meanRate: number | null = null;

  constructor(intervalMs: number) {
    this.#intervalSeconds = intervalMs / 1000;
  }

  update({ arrival, fromMs, toMs, maxDelaySeconds }: Load): void {
    const weight = 1 - Math.exp(-(toMs - fromMs) / 1000 / (maxDelaySeconds * SPAN_OBJECTIVES));
    this.#meanRate = (this.#meanRate ?? arrival) * (1 - weight) + arrival * weight;
  }

  /** The rate to serve while `demand` arrives. */
  rate(demand: number, { delaySeconds, lateness, maxDelaySeconds }: Load): number {
    const mean = this.#meanRate;
    if (mean === null || maxDelaySeconds < this.#intervalSeconds * LEAST_OBJECTIVE_INTERVALS) return demand;
    if (mean < demand) return mean + (demand - mean) * Math.min(1, lateness / FULL_RATE_LATENESS);
    return Math.min(mean, demand * (1 + (delaySeconds ?? 0) / (this.#intervalSeconds * EASING_INTERVALS)));
  }
}
