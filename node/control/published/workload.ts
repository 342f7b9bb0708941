import type { Sample } from '../../model/sample.ts';
import { Measurement } from './measurement.ts';

/** Watches for a change of workload. It must show in two glances running, since the end of a catch-up mimics a rise. */
export class WorkloadWatch {
  readonly baseline: Measurement;
  readonly #threshold: number;
  readonly #glanceIntervals: number;
  #glance = new Measurement();
  #suspicion: string | null = null;

  constructor(baseline: Measurement, threshold: number, glanceIntervals: number) {
    this.baseline = baseline;
    this.#threshold = threshold;
    this.#glanceIntervals = glanceIntervals;
  }

  /** The change, or null. During a trial, back pressure is the search's to judge. */
  observe(samples: ReadonlyMap<string, Sample>, inTrial: boolean): string | null {
    this.#glance.add(samples);
    if (this.#glance.intervals < this.#glanceIntervals) return null;
    const before = this.#suspicion;
    this.#suspicion = this.#judge(this.#glance, inTrial);
    this.#glance = new Measurement();
    return before === this.#suspicion ? before : null;
  }

  #judge(glance: Measurement, inTrial: boolean): string | null {
    if (glance.pressured) return inTrial || glance.catchingUp(this.baseline) ? null : 'the caps were too low';
    if (glance.someJob(this.baseline, (ratio) => ratio > 1 + this.#threshold)) return 'the load has risen';
    return glance.allSourcesBelow(this.baseline, 1 - this.#threshold) ? 'the load has fallen' : null;
  }
}
