export interface TraceSample {
  readonly seconds: number;
  /** Records a second. */
  readonly rate: number;
}

/** A load over time. It runs in a straight line from each sample to the next, also across a gap. */
export class Trace {
  /** In order of time, the first at 0 seconds. */
  readonly samples: readonly TraceSample[];
  readonly durationSeconds: number;
  readonly peakRate: number;
  /** The sample at or before the time last asked for. */
  #cursor = 0;

  /** `samples` rise strictly in time, from any origin. */
  constructor(samples: readonly TraceSample[]) {
    const [first, last] = [samples[0], samples.at(-1)];
    if (first === undefined || last === undefined) throw new RangeError('a trace needs a sample');
    this.samples = samples.map(({ seconds, rate }) => ({ seconds: seconds - first.seconds, rate }));
    this.durationSeconds = last.seconds - first.seconds;
    this.peakRate = samples.reduce((peak, { rate }) => Math.max(peak, rate), 0);
  }

  /** Constant time when called in order. Beyond either end, the rate at that end. */
  rateAt(seconds: number): number {
    if (seconds < (this.samples[this.#cursor]?.seconds ?? 0)) this.#cursor = 0;
    while ((this.samples[this.#cursor + 1]?.seconds ?? Infinity) <= seconds) this.#cursor++;
    const before = this.samples[this.#cursor] as TraceSample;
    const after = this.samples[this.#cursor + 1];
    if (after === undefined || seconds <= before.seconds) return before.rate;
    return before.rate + ((after.rate - before.rate) * (seconds - before.seconds)) / (after.seconds - before.seconds);
  }

  /** The part that starts at `fromSeconds`, cut short where this trace ends. */
  stretch(fromSeconds: number, durationSeconds = Infinity): Trace {
    const toSeconds = Math.min(this.durationSeconds, fromSeconds + durationSeconds);
    const at = (seconds: number): TraceSample => ({ seconds, rate: this.rateAt(seconds) });
    if (toSeconds <= fromSeconds) return new Trace([at(fromSeconds)]);
    const inside = this.samples.filter(({ seconds }) => seconds > fromSeconds && seconds < toSeconds);
    return new Trace([at(fromSeconds), ...inside, at(toSeconds)]);
  }

  /** The same shape with its peak at `peakRate`. */
  scaledTo(peakRate: number): Trace {
    const factor = this.peakRate > 0 ? peakRate / this.peakRate : 0;
    return new Trace(this.samples.map(({ seconds, rate }) => ({ seconds, rate: rate * factor })));
  }
}
