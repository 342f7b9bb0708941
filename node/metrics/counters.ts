// A job's series, as any source that names them sees them.

/** The value of each series, by a name that stays the same from one look to the next: its labels, if it has any. */
export type Series = ReadonlyMap<string, number>;

/** A job's series at one moment. Those that the source does not offer are left out. */
export interface SeriesSnapshot {
  /** Counters of records. */
  readonly processed: Series;
  /** Gauges of records. */
  readonly backlog?: Series | undefined;
  /** Counters of seconds. */
  readonly busy?: Series | undefined;
  readonly backPressure?: Series | undefined;
  /** Gauges of seconds, or the buckets of a histogram. */
  readonly latency?: Series | undefined;
  /** Anything that changes for as long as the others are live. */
  readonly heartbeat?: Series | undefined;
  /** The series that are left out above because their samples are old, and for how long they have been too old. */
  readonly staleMs?: Partial<Record<SeriesKey, Series>>;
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

/** The gain of the series that both looks have and that were not reset; null if there is none. */
export function totalIncrease(before: Series, after: Series): number | null {
  let total: number | null = null;
  for (const [name, value] of after) {
    const gain = increase(before.get(name) ?? NaN, value);
    if (gain !== null) total = (total ?? 0) + gain;
  }
  return total;
}

/** Whether a series that both looks have has changed. */
export function differs(before: Series | undefined, after: Series | undefined): boolean {
  return [...(after ?? [])].some(([name, value]) => !Object.is(before?.get(name) ?? value, value));
}

/** Why a figure that the operator has named has no series, if so. */
export function absenceOf(snapshot: SeriesSnapshot, key: SeriesKey): string | undefined {
  if (snapshot[key]?.size !== 0) return undefined;
  return snapshot.staleMs?.[key] ? `\`${key}\` is older than maxAge, or overdue` : `\`${key}\` matches no series`;
}

/** Why the snapshot cannot give a throughput, if so. */
export function flawOf(snapshot: SeriesSnapshot): string | undefined {
  for (const value of snapshot.processed.values()) if (Number.isFinite(value)) return undefined;
  return absenceOf(snapshot, 'processed') ?? '`processed` is not a number';
}

export interface TimeWindow {
  readonly fromMs: number;
  readonly toMs: number;
}

/** Two looks, and the time between them. */
export interface SnapshotSpan extends TimeWindow {
  readonly before: SeriesSnapshot;
  readonly after: SeriesSnapshot;
  /** The time between one series' two samples, since targets are sampled out of step. */
  secondsOf(key: SeriesKey, name: string): number;
}

export const RESET = 'a counter was reset, or its series changed';

/** Fewer records than this in a window are single events, and give no rate to speak of. */
export const TRICKLE_RECORDS = 10;

/** A series that has been gone, stale or stuck for this long no longer stands in the way of caps. */
export const ABANDONED_MS = 600_000;
