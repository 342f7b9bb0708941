// From Graphite's rows of evenly spaced points to one reading.
import type { ConfigOf } from '../../config/source.ts';
import { isGauge, type Series, SERIES_KEYS, type SeriesKey, type Snapshot, unitOf } from '../counters.ts';

/** One series: its values by their step's start, in seconds since 1970, oldest first. Null points are left out. */
export interface Row {
  readonly name: string;
  readonly values: ReadonlyMap<number, number>;
  readonly stepSeconds: number;
}

export type Rows = Partial<Record<SeriesKey, readonly Row[]>>;

/** A series that is this many steps behind the others has ended, as when an instance moves to another host. */
const LATE_STEPS = 2;

const newestOf = (row: Row): number => [...row.values.keys()].at(-1) ?? -Infinity;

function liveRows(rows: readonly Row[], newestSeconds: number): Row[] {
  return rows.filter((row) => newestOf(row) >= newestSeconds - LATE_STEPS * row.stepSeconds);
}

interface Ends {
  readonly before: Snapshot;
  readonly after: Snapshot;
}

export interface Step extends Ends {
  /** The start of the step that holds the newest points. They were written during that step. */
  readonly stampSeconds: number;
  readonly stepSeconds: number;
  readonly lengthSeconds: number;
}

type Counting = Pick<ConfigOf<'graphite'>, 'counts' | 'timeUnit'>;

/** The series at both ends of a window, with counts for a step or a second turned into counters that start at 0. */
function endsOf(rows: Rows, toSeconds: number, lengthSeconds: number, { counts, timeUnit }: Counting): Ends {
  function valueOf(key: SeriesKey, row: Row, atSeconds: number): number {
    const value = (row.values.get(atSeconds) ?? NaN) * unitOf(key, timeUnit);
    if (isGauge(key) || counts === 'cumulative') return value;
    return atSeconds < toSeconds ? 0 : (value * lengthSeconds) / (counts === 'per-step' ? row.stepSeconds : 1);
  }
  function snapshotAt(atSeconds: number): Snapshot {
    const snapshot: Partial<Record<SeriesKey, Series>> = {};
    for (const key of SERIES_KEYS) {
      const live = rows[key] && liveRows(rows[key], toSeconds);
      if (live) snapshot[key] = new Map(live.map((row) => [row.name, valueOf(key, row, atSeconds)]));
    }
    return { processed: new Map(), ...snapshot };
  }
  return { before: snapshotAt(toSeconds - lengthSeconds), after: snapshotAt(toSeconds) };
}

/**
 * The newest step that every live series of `processed` has reached. Graphite's last point is usually null, and the
 * series of one step do not arrive together, so a sum at the very newest would be too low.
 */
export function newestStep(rows: Rows, counting: Counting): Step | undefined {
  const all = rows.processed ?? [];
  const processed = liveRows(all, Math.max(...all.map(newestOf))).filter((row) => row.values.size > 0);
  const [first] = processed;
  const complete = [...(first?.values.keys() ?? [])].filter((at) => processed.every((row) => row.values.has(at)));
  const [stampSeconds, earlierSeconds = NaN] = complete.sort((a, b) => b - a);
  if (!first || stampSeconds === undefined) return undefined;
  const { stepSeconds } = first;
  const lengthSeconds = counting.counts === 'cumulative' ? stampSeconds - earlierSeconds : stepSeconds;
  if (Number.isNaN(lengthSeconds)) return undefined;
  const ends = endsOf({ ...rows, processed }, stampSeconds, lengthSeconds, counting);
  return { ...ends, stampSeconds, stepSeconds, lengthSeconds };
}
