// The rate of each counter of records. One that is new, was reset or has leapt does not spoil the others'.
import { sum } from '../model/numbers.ts';
import { increase, type Series, type SnapshotSpan } from './counters.ts';
import { describeSeries } from './labels.ts';

/** Catching up runs at a few times the usual rate. This many times the job's recent peak is a counter being set. */
const LEAP_FACTOR = 20;
const LEAST_LEAP_RECORDS = 10_000;
const PEAK_FADING = 0.99;
/** A throughput may be off by this share without being called into doubt. */
export const NEGLIGIBLE_SHARE = 0.05;

export interface SeriesRates {
  /** Records a second, of each series that has a value. */
  readonly each: Series;
  readonly total: number;
  readonly hold: string | undefined;
}

export class RecordRates {
  #last: Series = new Map();
  /** When each series that leapt in the last window did so. One that leaps in two running really is that fast. */
  #leaptMs = new Map<string, number>();
  #peak = 0;

  /** Null if every counter was reset or replaced. */
  between(span: SnapshotSpan): SeriesRates | null {
    const [each, leapt, guessed] = [new Map<string, number>(), new Map<string, number>(), [] as string[]];
    for (const [name, value] of span.after.processed) {
      if (!Number.isFinite(value)) continue;
      const records = increase(span.before.processed.get(name) ?? NaN, value) ?? NaN;
      const rate = records / span.secondsOf('processed', name);
      const leaps = this.#peak > 0 && rate > LEAP_FACTOR * this.#peak && records >= LEAST_LEAP_RECORDS;
      if (leaps && (this.#leaptMs.get(name) ?? span.toMs) === span.toMs) leapt.set(name, span.toMs);
      if (Number.isFinite(rate) && !leapt.has(name)) each.set(name, rate);
      else guessed.push(name);
    }
    if (each.size + leapt.size === 0) return null;

    const measured = sum([...each.values()]);
    const typical = measured / Math.max(1, each.size);
    const doubtful = sum(guessed.map((name) => Math.max(typical, this.#last.get(name) ?? 0)));
    for (const name of guessed) each.set(name, this.#last.get(name) ?? 0);
    const total = sum([...each.values()]);
    [this.#last, this.#leaptMs, this.#peak] = [each, leapt, Math.max(total, this.#peak * PEAK_FADING)];

    const [odd] = guessed;
    const matters = odd !== undefined && (leapt.size > 0 || doubtful >= NEGLIGIBLE_SHARE * total);
    return {
      each,
      total,
      hold: matters ? `${describeSeries('processed', odd)} is new, was reset or has leapt` : undefined,
    };
  }
}
