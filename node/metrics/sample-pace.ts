// A series whose samples have stopped shows in its own rhythm long before `maxAge` is over.
import { SERIES_KEYS, type SeriesKey } from './counters.ts';
import type { StampedPoints } from './points.ts';

const MISSED_SAMPLES = 3;
/** A store may show one scrape's samples up to this far apart. */
const SLACK_MS = 1000;
/** A long gap between two samples fades by this factor with each later one. */
const FADING = 0.9;

interface SeriesPace {
  readonly stampMs: number;
  /** When that sample was first seen. Stamps of different series may be on different clocks. */
  readonly seenMs: number;
  readonly gapMs: number | null;
}

export class SamplePace {
  readonly #maxAgeMs: number;
  #paces: Partial<Record<SeriesKey, ReadonlyMap<string, SeriesPace>>> = {};
  /** When a counter of records last had a new sample. While none has, the whole source is late and no one series. */
  #newestMs = -Infinity;

  constructor(maxAgeMs: number) {
    this.#maxAgeMs = maxAgeMs;
  }

  note(points: StampedPoints, atMs: number): void {
    const paces: Partial<Record<SeriesKey, Map<string, SeriesPace>>> = {};
    for (const key of SERIES_KEYS) {
      for (const [name, { stampMs, oldestMs = stampMs }] of points[key] ?? []) {
        let pace = this.#paces[key]?.get(name);
        if (pace?.stampMs !== oldestMs) {
          // The oldest of a computed value's samples gives way to the next oldest, so its steps are short of a period.
          const stepMs = pace && Math.max(atMs - pace.seenMs, oldestMs - pace.stampMs, 2 * (stampMs - oldestMs));
          const gapMs = stepMs === undefined ? null : Math.max(stepMs, FADING * (pace?.gapMs ?? 0));
          pace = { stampMs: oldestMs, seenMs: atMs, gapMs };
          if (key === 'processed') this.#newestMs = atMs;
        }
        (paces[key] ??= new Map()).set(name, pace);
      }
    }
    this.#paces = paces;
  }

  /** Above 0 if the series has fallen behind the others. */
  overdueMs(key: SeriesKey, name: string): number {
    const pace = this.#paces[key]?.get(name);
    if (!pace) return 0;
    return (
      this.#newestMs - pace.seenMs - Math.min(this.#maxAgeMs, MISSED_SAMPLES * (pace.gapMs ?? Infinity) + SLACK_MS)
    );
  }
}
