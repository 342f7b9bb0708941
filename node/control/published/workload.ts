import type { Sample } from '../../model/sample.ts';
import { Measurement } from './measurement.ts';

/** Watches for a change of workload. It must show in two checks running, since the end of a catch-up mimics a rise. */
export class WorkloadWatch {
  readonly baseline: Measurement;
  readonly #threshold: number;
  readonly #checkIntervals: number;
  #check = new Measurement();
  #suspicion: string | null = null;

  constructor(baseline: Measurement, threshold: number, checkIntervals: number) {
    this.baseline = baseline;
    this.#threshold = threshold;
    this.#checkIntervals = checkIntervals;
  }

  /** The change, or null. During a trial, back pressure is the search's to judge. */
  observe(samples: ReadonlyMap<string, Sample>, inTrial: boolean): string | null {
    this.#check.add(samples);
    if (this.#check.intervals < this.#checkIntervals) return null;
    const before = this.#suspicion;
    this.#suspicion = this.#judge(this.#check, inTrial);
    this.#check = new Measurement();
    return before === this.#suspicion ? before : null;
  }

  #judge(check: Measurement, inTrial: boolean): string | null {
    if (check.pressured) return inTrial || check.catchingUp(this.baseline) ? null : 'the caps were too low';
    if (check.someJob(this.baseline, (ratio) => ratio > 1 + this.#threshold)) return 'the load has risen';
    return check.allSourcesBelow(this.baseline, 1 - this.#threshold) ? 'the load has fallen' : null;
  }
}
