// From two looks at a job's counters to one reading.
import { queueDelaySeconds } from '../model/delay.ts';
import { sum } from '../model/numbers.ts';
import type { JobReading } from '../model/readings.ts';

/** The value of each series, by any name that stays the same from one look to the next. */
export type Series = ReadonlyMap<string, number>;

/** A job's series at one moment. Those that the source does not offer are left out. */
export interface Snapshot {
  /** Counters of records. */
  readonly processed: Series;
  /** Gauges of records. */
  readonly backlog?: Series | undefined;
  /** Counters of seconds. */
  readonly busy?: Series | undefined;
  readonly backPressure?: Series | undefined;
  /** Gauges of seconds. */
  readonly latency?: Series | undefined;
  /** Anything that changes for as long as the others are live. */
  readonly heartbeat?: Series | undefined;
}

export const SERIES_KEYS = ['processed', 'backlog', 'busy', 'backPressure', 'latency', 'heartbeat'] as const;
export type SeriesKey = (typeof SERIES_KEYS)[number];

export const isGauge = (key: SeriesKey): boolean => key === 'backlog' || key === 'latency';

/** What to multiply a series by, so that times are in seconds. */
export function unitOf(key: SeriesKey, timeUnit: 's' | 'ms'): number {
  return timeUnit === 'ms' && (key === 'busy' || key === 'backPressure' || key === 'latency') ? 0.001 : 1;
}

/** A counter that is printed with six digits, or passes through a 32-bit float, can step back by this share. */
const ROUNDING = 1e-5;

/**
 * How much a counter gained: 0 for a step back of at most `slack`, and null after a reset or for NaN. What it counted
 * between the last look and a reset is lost, so a reset gives no figure at all.
 */
export function increase(before: number, after: number, slack = Math.abs(before) * ROUNDING): number | null {
  const gain = after - before;
  return Number.isFinite(gain) && gain >= -slack ? Math.max(0, gain) : null;
}

/** The gain of all series together; null if one was reset, came or went. */
export function totalIncrease(before: Series, after: Series): number | null {
  if (before.size !== after.size) return null;
  let total = 0;
  for (const [name, value] of after) {
    const gain = increase(before.get(name) ?? NaN, value);
    if (gain === null) return null;
    total += gain;
  }
  return total;
}

/** The highest share of `seconds` that any counter of time gained. One that stepped back says nothing. */
function highestShare(before: Series | undefined, after: Series | undefined, seconds: number): number | null {
  let highest = -1;
  for (const [name, value] of after ?? []) {
    highest = Math.max(highest, increase(before?.get(name) ?? NaN, value, 0) ?? -1);
  }
  return highest < 0 ? null : Math.min(1, highest / seconds);
}

/** Null for no series, or if one is NaN or negative, which is how Kafka's clients say that they do not know. */
function gaugeTotal(series: Series | undefined): number | null {
  const values = [...(series?.values() ?? [])];
  return values.length > 0 && values.every((value) => value >= 0 && value < Infinity) ? sum(values) : null;
}

/** Why the snapshot cannot give a throughput, if so. */
export function flawOf({ processed }: Snapshot): string | undefined {
  if (processed.size === 0) return '`processed` matches no series';
  return [...processed.values()].every(Number.isFinite) ? undefined : '`processed` is not a number';
}

/** A warning signal that the operator counts on, but that is not there, is a reason to lower no cap. */
function missingSignal(snapshot: Snapshot): string | undefined {
  const empty = SERIES_KEYS.find((key) => snapshot[key]?.size === 0);
  if (empty) return `\`${empty}\` matches no series`;
  return snapshot.backlog && gaugeTotal(snapshot.backlog) === null ? '`backlog` is not a count of records' : undefined;
}

export interface Window {
  readonly fromMs: number;
  readonly toMs: number;
}

export const RESET = 'a counter was reset, or its series changed';

/** Null if `processed` was reset in between. */
export function readingBetween(job: string, before: Snapshot, after: Snapshot, window: Window): JobReading | null {
  const records = totalIncrease(before.processed, after.processed);
  const seconds = (window.toMs - window.fromMs) / 1000;
  if (records === null || !(seconds > 0)) return null;
  const [earlierBacklog, backlog] = [gaugeTotal(before.backlog), gaugeTotal(after.backlog)];
  const hold = missingSignal(after);
  // A summary's quantile is NaN while no record comes.
  const latencies = [...(after.latency?.values() ?? [])].filter((value) => value >= 0 && value < Infinity);
  const throughput = records / seconds;
  const backlogGrowth = backlog === null || earlierBacklog === null ? null : (backlog - earlierBacklog) / seconds;
  return {
    job,
    fromMs: window.fromMs,
    toMs: window.toMs,
    throughput,
    delaySeconds: backlog === null ? null : queueDelaySeconds({ backlog, throughput, backlogGrowth }),
    backlog,
    backlogGrowth,
    busy: highestShare(before.busy, after.busy, seconds),
    backPressure: highestShare(before.backPressure, after.backPressure, seconds),
    ...(latencies.length > 0 && { latencySeconds: latencies.reduce((a, b) => Math.max(a, b)) }),
    ...(hold !== undefined && { hold }),
  };
}
