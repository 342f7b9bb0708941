import { clamp } from '../../model/numbers.ts';
import type { Tuning } from '../tuning.ts';

/** Chance seldom gives an error this many times the usual. */
const JUMP_OVER_NOISE = 4;

/**
 * Smooths the arrival rate. Errors that alternate are noise and barely move it; errors of one sign are a trend and are
 * followed closely (after Trigg and Leach's adaptive smoothing); an error far beyond the noise is taken whole.
 */
export class Demand {
  readonly #tuning: Tuning;
  #rate = 0;
  /** Running means of the relative error: its size over a long time, and its sign and size lately. */
  #noise: number;
  #bias = 0;
  #spread: number;

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
    this.#noise = this.#spread = tuning.noise;
  }

  get rate(): number {
    return this.#rate;
  }

  update(arrival: number): void {
    if (this.#rate === 0) {
      this.#rate = arrival;
      return;
    }
    const { slowWeight, quickWeight, notable } = this.#tuning;
    const error = arrival / this.#rate - 1;
    const jumpAt = Math.max(notable, this.#noise * JUMP_OVER_NOISE);
    const bounded = clamp(error, -jumpAt, jumpAt);
    this.#noise += (Math.abs(bounded) - this.#noise) * slowWeight;
    this.#bias += (bounded - this.#bias) * quickWeight;
    this.#spread += (Math.abs(bounded) - this.#spread) * quickWeight;
    const trend = this.#spread > 0 ? Math.abs(this.#bias) / this.#spread : 0;
    const weight = bounded === error && arrival > 0 ? Math.max(slowWeight, trend ** 4) : 1;
    this.#rate += (arrival - this.#rate) * weight;
  }
}
