// Readings from counters whose samples say when they were true.
import { sum } from '../model/numbers.ts';
import {
  flawOf,
  isGauge,
  readingBetween,
  RESET,
  SERIES_KEYS,
  type Series,
  type SeriesKey,
  type Snapshot,
} from './counters.ts';
import { Latest } from './latest.ts';
import { type SourceResult, unknown } from './source.ts';

export interface Point {
  readonly value: number;
  /** On the wall clock of whoever took the sample. */
  readonly stampMs: number;
}

/** The newest point of each series. */
export type Points = Partial<Record<SeriesKey, ReadonlyMap<string, Point>>>;

const STALE = 'no newer sample has come';

function meanStampMs({ processed }: Points): number {
  return sum([...(processed?.values() ?? [])].map(({ stampMs }) => stampMs)) / (processed?.size ?? 0);
}

function snapshotOf(points: Points, valueOf: (point: Point, name: string, key: SeriesKey) => number): Snapshot {
  const snapshot: Partial<Record<SeriesKey, Series>> = {};
  for (const key of SERIES_KEYS) {
    const series = points[key];
    if (series) snapshot[key] = new Map([...series].map(([name, point]) => [name, valueOf(point, name, key)]));
  }
  return { processed: new Map(), ...snapshot };
}

export const valuesOf = (points: Points): Snapshot => snapshotOf(points, ({ value }) => value);

export class StampedCounters {
  readonly #job: string;
  readonly #maxAgeMs: number;
  readonly #leastWindowMs: number;
  readonly #latest: Latest;
  #start: Points | undefined;

  constructor(job: string, maxAgeMs: number, leastWindowMs = 1) {
    this.#job = job;
    this.#maxAgeMs = maxAgeMs;
    this.#leastWindowMs = leastWindowMs;
    this.#latest = new Latest(maxAgeMs);
  }

  /** `wallMs` is the time on the samples' clock when ours showed `atMs`. Without it, a sample is as old as its first sight. */
  observe(points: Points, atMs: number, wallMs?: number): SourceResult {
    const flaw = flawOf(valuesOf(points));
    if (flaw !== undefined) return unknown(flaw);
    const start = this.#start;
    const stepsMs = [...(points.processed ?? [])].map(
      ([name, { stampMs }]) => stampMs - (start?.processed?.get(name)?.stampMs ?? NaN),
    );
    if (!start || !stepsMs.every((stepMs) => stepMs >= 0 && stepMs <= 2 * this.#maxAgeMs)) {
      this.#start = points;
      this.#latest.set(start ? RESET : 'waiting for a second sample');
    } else if (stepsMs.every((stepMs) => stepMs >= this.#leastWindowMs)) {
      this.#start = points;
      const ageMs = wallMs === undefined ? 0 : Math.max(0, wallMs - meanStampMs(points));
      this.#close(start, points, atMs - ageMs);
    }
    return this.#latest.at(atMs, STALE);
  }

  #close(start: Points, end: Points, toMs: number): void {
    const lengthMs = meanStampMs(end) - meanStampMs(start);
    // Series from different targets are sampled at different times. Each counter's own rate is carried over the window.
    const aligned = snapshotOf(end, ({ value, stampMs }, name, key) => {
      const from = start[key]?.get(name);
      if (isGauge(key) || !from) return value;
      return from.value + ((value - from.value) * lengthMs) / (stampMs - from.stampMs);
    });
    this.#latest.set(readingBetween(this.#job, valuesOf(start), aligned, { fromMs: toMs - lengthMs, toMs }) ?? RESET);
  }
}
