// From two sets of tallies to rates. Each task is timed by its own age, since TaskManagers answer at different times.
import { clamp, sum } from '../../model/numbers.ts';
import type { JobTallies, SourceTally, Tally, TaskTally } from './tallies.ts';

/** A task that waits for input more of the time than this has no queue before it. */
export const CALM_IDLE = 0.2;

export interface TaskRates extends Pick<TaskTally, 'vertexId' | 'bytes'> {
  /** Records a second entering the task. */
  readonly rate: number;
  /** The same in bytes from the network; 0 if unknown. */
  readonly bytesPerSecond: number;
  /** Shares of the time; NaN if the task does not tell. */
  readonly busy: number;
  readonly backPressure: number;
}

export interface Rates {
  readonly tasks: readonly TaskRates[];
  readonly stages: readonly TaskRates[];
  readonly sources: readonly TallySpan<SourceTally>[];
  readonly jobThroughput: number;
}

export type TallyComparison =
  | { readonly kind: 'rates'; readonly rates: Rates }
  /** Some TaskManager's share of the fetch has not arrived. */
  | { readonly kind: 'early' }
  | { readonly kind: 'reset' };

export interface TallySpan<T> {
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

function spans<T extends Tally>(earlier: readonly T[], later: readonly T[], windowMs: number): TallySpan<T>[] {
  return later.map((after, index) => {
    const before = earlier[index] ?? after;
    const ms = after.ageMs - before.ageMs;
    return { before, after, ms: Number.isNaN(ms) ? windowMs : ms, records: after.records - before.records };
  });
}

export const perSecond = ({ records, ms }: TallySpan<Tally>): number => (1000 * records) / ms;

function ratesOf(span: TallySpan<TaskTally>): TaskRates {
  const { before, after, ms, records } = span;
  const busy = (after.busyMs - before.busyMs) / ms;
  return {
    vertexId: after.vertexId,
    bytes: after.bytes,
    rate: perSecond(span),
    bytesPerSecond: Math.max(0, (1000 * (after.bytes.consumed - before.bytes.consumed)) / (ms || NaN) || 0),
    busy: clamp(records < FEWEST_RECORDS_FOR_BUSY ? Math.min(busy, after.minuteBusy) : busy, 0, 1),
    backPressure: clamp((after.backPressuredMs - before.backPressuredMs) / ms, 0, 1),
  };
}

export const idleOf = ({ busy, backPressure }: TaskRates): number => 1 - busy - backPressure;

/** `windowMs` stands in for the tasks that do not tell their age. */
export function compare(earlier: JobTallies, later: JobTallies, windowMs: number): TallyComparison {
  const tasks = spans(earlier.tasks, later.tasks, windowMs);
  const sources = spans(earlier.sources, later.sources, windowMs);
  const all = [...tasks, ...sources];
  if (all.some(({ ms, records }) => ms < 0 || !(records >= 0))) return { kind: 'reset' };
  if (all.some(({ ms }) => ms === 0)) return { kind: 'early' };
  // Without an age, counters that stand still may be those of a TaskManager that is late or has hung.
  if (tasks.every(({ after, records }) => Number.isNaN(after.ageMs) && records === 0)) return { kind: 'early' };

  const rates: Rates = {
    tasks: tasks.map(ratesOf),
    // A stage whose TaskManagers have not answered since has NaN for its shares of time.
    stages: spans(earlier.stages, later.stages, windowMs).map(ratesOf),
    sources,
    jobThroughput: sum(sources.filter(({ after }) => !after.isInSum).map(perSecond)),
  };
  return { kind: 'rates', rates };
}
