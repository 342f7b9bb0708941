// Samples that say when they were true.
import { SERIES_KEYS, type SeriesKey, type SeriesSnapshot } from './counters.ts';

export interface StampedPoint {
  readonly value: number;
  /** On the wall clock of whoever took the sample. For a value that is computed from several, their mean. */
  readonly stampMs: number;
  /** The first and last of those several. */
  readonly oldestMs?: number;
  readonly newestMs?: number;
}

/** The newest point of each series. */
export type StampedPoints = Partial<Record<SeriesKey, ReadonlyMap<string, StampedPoint>>>;

/** For how long a point has been too old. It is fresh unless that is above 0. */
export type Staleness = (point: StampedPoint, key: SeriesKey, name: string) => number;

export function staleByAge(wallMs: number, maxAgeMs: number): Staleness {
  return ({ stampMs, oldestMs = stampMs }) => wallMs - oldestMs - maxAgeMs;
}

export function snapshotOf(points: StampedPoints, staleMsOf: Staleness): SeriesSnapshot {
  const fresh: Partial<Record<SeriesKey, Map<string, number>>> = {};
  const staleMs: typeof fresh = {};
  for (const key of SERIES_KEYS) {
    const series = points[key];
    if (!series) continue;
    const values = (fresh[key] = new Map<string, number>());
    for (const [name, point] of series) {
      const overdueMs = staleMsOf(point, key, name);
      if (overdueMs > 0) (staleMs[key] ??= new Map()).set(name, overdueMs);
      else values.set(name, point.value);
    }
  }
  return { processed: new Map(), ...fresh, staleMs };
}
