import { clamp } from '../../model/numbers.ts';

/** An error is a jump if it is at least this share of the rate, and this many times the usual error. */
const LEAST_JUMP = 0.05;
const JUMP_OVER_NOISE = 4;
/** The weight of one reading in the noise, in the trend, and at least in the rate. */
const NOISE_WEIGHT = 0.03;
const TREND_WEIGHT = 0.15;
const LEAST_WEIGHT = 0.03;

/**
 * Smooths the arrival rate. Errors that alternate are noise and barely move it; errors of one sign are a trend and are
 * followed closely (after Trigg and Leach's adaptive smoothing); an error far beyond the noise is taken whole.
 */
export class Demand {
  #rate = 0;
  /** Running means of the relative error: its size over a long time, and its sign and size lately. */
  #noise = 0.02;
  #bias = 0;
  #spread = 0.02;

  get rate(): number {
    return this.#rate;
  }

  update(arrival: number): void {
    if (this.#rate === 0) {
      this.#rate = arrival;
      return;
    }
    const error = arrival / this.#rate - 1;
    const jumpAt = Math.max(LEAST_JUMP, this.#noise * JUMP_OVER_NOISE);
    const bounded = clamp(error, -jumpAt, jumpAt);
    this.#noise += (Math.abs(bounded) - this.#noise) * NOISE_WEIGHT;
    this.#bias += (bounded - this.#bias) * TREND_WEIGHT;
    this.#spread += (Math.abs(bounded) - this.#spread) * TREND_WEIGHT;
    const trend = this.#spread > 0 ? Math.abs(this.#bias) / this.#spread : 0;
    const weight = bounded === error && arrival > 0 ? Math.max(LEAST_WEIGHT, trend ** 4) : 1;
    this.#rate += (arrival - this.#rate) * weight;
  }
}
