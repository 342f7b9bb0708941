import { K } from './k.ts';
/**
 * Smooths the arrival rate. Errors that alternate are noise and barely move it; errors of one sign are a trend and are
 * followed closely (Trigg and Leach's adaptive smoothing); an error far beyond the noise is a jump and is taken whole.
 */
export class Demand {
  #rate: number | null = null;
  /** Running means of the relative error, and of its size. */
  #bias = 0;
  #noise = 0.02;
  #spread = 0.02;

  get rate(): number {
    return this.#rate ?? 0;
  }

  /** How much a reading usually differs from the rate, as a share of it. */
  get noise(): number {
    return this.#noise;
  }

  update(arrival: number): void {
    if (!this.#rate) {
      this.#rate = arrival;
      return;
    }
    const error = arrival / this.#rate - 1;
    const jumpAt = Math.max(0.05, this.#noise * K.jump);
    const bounded = Math.max(-jumpAt, Math.min(jumpAt, error));
    this.#noise += (Math.abs(bounded) - this.#noise) * 0.03;
    this.#bias += (bounded - this.#bias) * K.gam;
    this.#spread += (Math.abs(bounded) - this.#spread) * K.gam;
    const trend = this.#spread > 0 ? Math.abs(this.#bias) / this.#spread : 0;
    const weight = bounded === error ? Math.max(K.minA, trend ** K.pw) : 1;
    this.#rate += (arrival - this.#rate) * weight;
  }
}
