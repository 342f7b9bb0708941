// The share of the time that `busy` or `backPressure` shows.
//
// Either may name a counter of time or, as Flink's busyTimeMsPerSecond does, a gauge of the share itself. Flink gives
// both the type gauge, so only behaviour tells them apart: a counter soon passes 1 second and seldom falls.
import { ABANDONED_MS, increase, type SnapshotSpan } from './counters.ts';

/** One sign of a gauge can be a counter's reset or hiccup. */
const SIGNS = 3;

export interface TimeShareReading {
  readonly share: number | null;
  /** `unscaled` rises and falls as a gauge does, but not between 0 and 1. */
  readonly kind: 'counter' | 'gauge' | 'unscaled';
}

export class TimeShare {
  readonly #key: 'busy' | 'backPressure';
  #gaugeSigns = 0;
  #toMs = -Infinity;
  /** When a series last fell by too much for rounding and too little for a reset. */
  #fallsMs: number[] = [];

  constructor(key: 'busy' | 'backPressure') {
    this.#key = key;
  }

  /** The counters have started again, which is no sign of a gauge. */
  restart(): void {
    this.#gaugeSigns = 0;
  }

  /** That of the highest series. A counter that stepped back says nothing. */
  between(span: SnapshotSpan, throughput: number): TimeShareReading {
    let [level, rate] = [-1, -1];
    let [falls, sags, moves] = [false, false, false];
    for (const [name, value] of span.after[this.#key] ?? []) {
      if (!(value >= 0 && value < Infinity)) continue;
      const [earlier, seconds] = [span.before[this.#key]?.get(name) ?? NaN, span.secondsOf(this.#key, name)];
      level = Math.max(level, value);
      if (!(seconds > 0) || Number.isNaN(earlier)) continue;
      rate = Math.max(rate, (increase(earlier, value, 0) ?? -Infinity) / seconds);
      moves ||= earlier > 0 && value !== earlier;
      falls ||= value < earlier;
      sags ||= earlier - value > seconds && value > earlier / 2;
    }
    const counted = rate < 0 ? null : Math.min(1, rate);
    const isNew = span.toMs > this.#toMs;
    this.#toMs = span.toMs;

    if (level > 1) {
      this.#gaugeSigns = 0;
      if (sags && isNew) this.#fallsMs = [...this.#fallsMs.slice(1 - SIGNS), span.toMs];
      const isUnscaled = (this.#fallsMs.at(-SIGNS) ?? -Infinity) > span.toMs - ABANDONED_MS;
      return isUnscaled ? { share: null, kind: 'unscaled' } : { share: counted, kind: 'counter' };
    }
    // A counter of busy time cannot stand while records flow, and one of either kind hardly stops at just 1.
    const stands = rate === 0 && !moves && (level === 1 || (this.#key === 'busy' && level > 0 && throughput > 0));
    if ((falls || stands) && isNew) this.#gaugeSigns++;
    if (this.#gaugeSigns >= SIGNS) return { share: level < 0 ? null : level, kind: 'gauge' };
    // Taken for a counter, a gauge near 1 would show a saturated job as idle.
    const isUndecided = level > 0 && (stands || (moves && this.#key === 'busy'));
    return { share: isUndecided ? null : counted, kind: 'counter' };
  }
}
