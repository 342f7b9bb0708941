// From two sets of tallies to rates. Each task is timed by its own age, since TaskManagers answer at different times.
import { clamp, sum } from '../../model/numbers.ts';
import type { JobTallies, Tally, TaskTally } from './tallies.ts';

export interface Rates {
  /** Records a second entering this host's tasks, all stages added. */
  readonly throughput: number;
  readonly jobThroughput: number;
  /** Records waiting outside the whole job, and their growth a second. */
  readonly pending: { readonly records: number; readonly growth: number } | null;
  readonly busy: number | null;
  readonly backPressure: number | null;
}

export type Comparison =
  | { readonly kind: 'rates'; readonly rates: Rates }
  /** Some TaskManager's share of the fetch has not arrived. */
  | { readonly kind: 'early' }
  | { readonly kind: 'reset' };

interface Span<T> {
  readonly before: T;
  readonly after: T;
  readonly ms: number;
  readonly records: number;
}

/**
 * Flink adds a wait to a task's idle time when the wait ends, or every 5 s, and until then calls it busy. With fewer
 * records than this in a window, one wait is too large a part of it.
 */
const FEWEST_RECORDS_FOR_BUSY = 20;

function spans<T extends Tally>(earlier: readonly T[], later: readonly T[], windowMs: number): Span<T>[] {
  return later.map((after, index) => {
    const before = earlier[index] ?? after;
    const ms = after.ageMs - before.ageMs;
    return { before, after, ms: Number.isNaN(ms) ? windowMs : ms, records: after.records - before.records };
  });
}

const perSecond = (all: readonly Span<Tally>[]): number => sum(all.map(({ records, ms }) => (1000 * records) / ms));

function busyOf({ before, after, ms, records }: Span<TaskTally>): number {
  const share = (after.busyMs - before.busyMs) / ms;
  return records < FEWEST_RECORDS_FOR_BUSY ? Math.min(share, after.minuteBusy) : share;
}

function highestKnown(shares: readonly number[]): number | null {
  const known = shares.filter(Number.isFinite);
  return known.length > 0 ? clamp(Math.max(...known), 0, 1) : null;
}

/** `windowMs` stands in for the tasks that do not tell their age. */
export function compare(earlier: JobTallies, later: JobTallies, windowMs: number): Comparison {
  const tasks = spans(earlier.tasks, later.tasks, windowMs);
  const sources = spans(earlier.sources, later.sources, windowMs);
  const all = [...tasks, ...sources];
  if (all.some(({ ms, records }) => ms < 0 || !(records >= 0))) return { kind: 'reset' };
  if (all.some(({ ms }) => ms === 0)) return { kind: 'early' };
  // Without an age, counters that stand still may be those of a TaskManager that is late or has hung.
  if (tasks.every(({ after, records }) => Number.isNaN(after.ageMs) && records === 0)) return { kind: 'early' };

  const queues = sources.flatMap(({ before, after, ms }) =>
    before.pending === null || after.pending === null
      ? []
      : { records: after.pending, growth: (1000 * (after.pending - before.pending)) / ms },
  );
  const pending = {
    records: sum(queues.map(({ records }) => records)),
    growth: sum(queues.map(({ growth }) => growth)),
  };
  const rates: Rates = {
    throughput: perSecond(tasks),
    jobThroughput: perSecond(sources),
    pending: queues.length > 0 ? pending : null,
    busy: highestKnown(tasks.map(busyOf)),
    backPressure: highestKnown(
      tasks.map(({ before, after, ms }) => (after.backPressuredMs - before.backPressuredMs) / ms),
    ),
  };
  return { kind: 'rates', rates };
}
