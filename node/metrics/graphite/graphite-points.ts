// From Graphite's rows of evenly spaced points to one reading.
import type { ConfigOf } from '../../config/source.ts';
import { isGauge, type Series, SERIES_KEYS, type SeriesKey, type SeriesSnapshot, unitOf } from '../counters.ts';

/** One series: its values by their step's start, in seconds since 1970, oldest first. Null points are left out. */
export interface GraphiteSeries {
  /** As labels, by which a backlog is paired with its counter. */
  readonly name: string;
  readonly values: ReadonlyMap<number, number>;
  readonly stepSeconds: number;
}

export type Rows = Partial<Record<SeriesKey, readonly GraphiteSeries[]>>;

/** A series that is this many steps behind the others has ended, as when an instance moves to another host. */
const LATE_STEPS = 2;

const oldestOf = (row: GraphiteSeries): number => row.values.keys().next().value ?? Infinity;
const newestOf = (row: GraphiteSeries): number => [...row.values.keys()].at(-1) ?? -Infinity;

const overdueSeconds = (row: GraphiteSeries, newestSeconds: number): number =>
  newestSeconds - LATE_STEPS * row.stepSeconds - newestOf(row);

function liveRows(rows: readonly GraphiteSeries[], newestSeconds: number): GraphiteSeries[] {
  return rows.filter((row) => overdueSeconds(row, newestSeconds) <= 0);
}

interface Ends {
  readonly before: SeriesSnapshot;
  readonly after: SeriesSnapshot;
}

export interface GraphiteStep extends Ends {
  /** The start of the step that holds the newest points. They were written during that step. */
  readonly stampSeconds: number;
  readonly stepSeconds: number;
  readonly lengthSeconds: number;
}

type Counting = Pick<ConfigOf<'graphite'>, 'counts' | 'timeUnit'>;

/** The series at both ends of a window, with counts for a step or a second turned into counters that start at 0. */
function endsOf(rows: Rows, toSeconds: number, lengthSeconds: number, { counts, timeUnit }: Counting): Ends {
  function valueOf(key: SeriesKey, row: GraphiteSeries, atSeconds: number): number {
    // A gauge may have a coarser retention than the counters.
    const pointSeconds = isGauge(key) ? [...row.values.keys()].findLast((at) => at <= atSeconds) : atSeconds;
    const value = (row.values.get(pointSeconds ?? NaN) ?? NaN) * unitOf(key, timeUnit);
    if (isGauge(key) || counts === 'cumulative') return value;
    return atSeconds < toSeconds ? 0 : (value * lengthSeconds) / (counts === 'per-step' ? row.stepSeconds : 1);
  }
  function snapshotAt(atSeconds: number): SeriesSnapshot {
    const snapshot: Partial<Record<SeriesKey, Series>> = {};
    const staleMs: typeof snapshot = {};
    for (const key of SERIES_KEYS) {
      const all = rows[key];
      if (!all) continue;
      snapshot[key] = new Map(liveRows(all, toSeconds).map((row) => [row.name, valueOf(key, row, atSeconds)]));
      const stale = all.filter((row) => overdueSeconds(row, toSeconds) > 0);
      if (stale.length > 0)
        staleMs[key] = new Map(stale.map((row) => [row.name, overdueSeconds(row, toSeconds) * 1000]));
    }
    return { processed: new Map(), ...snapshot, staleMs };
  }
  return { before: snapshotAt(toSeconds - lengthSeconds), after: snapshotAt(toSeconds) };
}

/**
 * The newest step that every live series of `processed` and `backlog` has reached.
 * Graphite's last point is usually null, and the
 * series of one step do not arrive together, so a sum at the very newest would be too low.
 */
export function newestStep(rows: Rows, counting: Counting): GraphiteStep | undefined {
  const all = rows.processed ?? [];
  const newestSeconds = Math.max(...all.map(newestOf));
  const processed = liveRows(all, newestSeconds);
  const [first] = processed;
  const backlog = liveRows(rows.backlog ?? [], newestSeconds).filter((row) => row.stepSeconds === first?.stepSeconds);
  // A series that has only just begun keeps no earlier step from being complete.
  const hasReached = (row: GraphiteSeries, at: number): boolean => row.values.has(at) || at < oldestOf(row);
  const complete = [...new Set(processed.flatMap((row) => [...row.values.keys()]))].filter(
    (at) => processed.every((row) => hasReached(row, at)) && backlog.every((row) => at <= newestOf(row)),
  );
  const [stampSeconds, earlierSeconds = NaN] = complete.sort((a, b) => b - a);
  if (!first || stampSeconds === undefined) return undefined;
  const { stepSeconds } = first;
  const lengthSeconds = counting.counts === 'cumulative' ? stampSeconds - earlierSeconds : stepSeconds;
  if (Number.isNaN(lengthSeconds)) return undefined;
  const ends = endsOf(rows, stampSeconds, lengthSeconds, counting);
  return { ...ends, stampSeconds, stepSeconds, lengthSeconds };
}
