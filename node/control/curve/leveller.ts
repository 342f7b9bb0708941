import type { Load } from '../load.ts';
import type { Tuning } from '../tuning.ts';

/** A shorter objective leaves no room to queue on purpose. */
const LEAST_OBJECTIVE_INTERVALS = 10;

/**
 * Power is convex in throughput, so an even pace is the cheapest. A job with a long objective and a backlog that shows
 * is served at its mean rate over twice that objective: a spike queues, and is worked off in the lull after it.
 */
export class Leveller {
  readonly #intervalSeconds: number;
  readonly #tuning: Tuning;
  #meanRate: number | null = null;

  constructor(intervalMs: number, tuning: Tuning) {
    [this.#intervalSeconds, this.#tuning] = [intervalMs / 1000, tuning];
  }

  update({ arrival, fromMs, toMs, maxDelaySeconds }: Load): void {
    const weight = 1 - Math.exp(-(toMs - fromMs) / 1000 / (maxDelaySeconds * 2));
    this.#meanRate = (this.#meanRate ?? arrival) * (1 - weight) + arrival * weight;
  }

  /** The rate to serve while `demand` arrives. */
  rate(demand: number, { delaySeconds, lateness, maxDelaySeconds }: Load): number {
    const [mean, { levelLateness, settleReadings }] = [this.#meanRate, this.#tuning];
    if (mean === null || maxDelaySeconds < this.#intervalSeconds * LEAST_OBJECTIVE_INTERVALS) return demand;
    if (mean < demand) return mean + (demand - mean) * Math.min(1, lateness / levelLateness);
    // After a spike, the host eases down to the arrival rate as the backlog runs out.
    return Math.min(mean, demand * (1 + (delaySeconds ?? 0) / (this.#intervalSeconds * settleReadings)));
  }
}
