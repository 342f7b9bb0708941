// The counters of a job's tasks, each with the time at which its TaskManager read them.
import { sum } from '../../model/numbers.ts';

const BUSY = 'accumulateBusyTimeMs';
const IDLE = 'accumulateIdleTimeMs';
const BACK_PRESSURED = 'accumulateBackPressuredTimeMs';
/**
 * Flink works out busy time as the task's age less the other two. Their sum is therefore the task's age at the
 * moment of the fetch: a timestamp, which the REST API does not otherwise give.
 */
export const TIMES = [BUSY, BACK_PRESSURED, IDLE];
const MINUTE_BUSY = 'busyTimeMsPerSecond';
const INPUT_QUEUE = 'Shuffle.Netty.Input.Buffers.inputQueueSize';
const OUTPUT_QUEUE = 'Shuffle.Netty.Output.Buffers.outputQueueSize';
export const TASK_METRICS = [...TIMES, MINUTE_BUSY, 'numRecordsIn', 'numBytesIn', INPUT_QUEUE, OUTPUT_QUEUE];

export const COUNTERS = ['numRecordsIn', 'numRecordsOut'];
export const EVENT_TIMES = ['currentEmitEventTimeLag', 'currentFetchEventTimeLag', 'sourceIdleTime'];
/** Flink's value for a lag that it does not know. */
const UNDEFINED = -1;
/** The watermarks before the first record and after the last are the ends of a 64-bit integer. */
const FURTHEST_WATERMARK_MS = 2 ** 62;

/** Flink names a source operator "Source: NAME", and turns the colon and the space into underscores. */
const SOURCE_COUNTER = /^(Source__[^.]*)\.numRecordsOut$/;
const ASSIGNED_WATERMARK = /^(WatermarkAssigner|Timestamps)[^.]*\.currentOutputWatermark$/;

/** What one source operator's metrics are called. */
export interface SourceNames {
  readonly prefix: string;
  /** A connector need not have any, and a DynamicKafkaSource has one for each cluster. */
  readonly pending: readonly string[];
  /** Its own, and that of an assigner chained to it. */
  readonly watermarks: readonly string[];
}

/** Figures that Flink lacks are NaN. */
export interface Tally {
  /** NaN for a `SourceFunction`, such as SQL's datagen, which has no busy time. */
  readonly ageMs: number;
  readonly records: number;
}

export interface Bytes {
  /** Taken from the network so far. */
  readonly consumed: number;
  /** Queued now, on each side of the task. */
  readonly input: number;
  readonly output: number;
}

export interface TaskTally extends Tally {
  readonly vertexId: string;
  readonly bytes: Bytes;
  readonly busyMs: number;
  readonly backPressuredMs: number;
  /** Flink's own average over the last minute, as a share. */
  readonly minuteBusy: number;
}

/** One subtask of a source operator, or the sum of many. */
export interface SourceTally extends Tally {
  readonly idleMs: number;
  readonly backPressuredMs: number;
  readonly pending: number;
  /** From the last record's own time until it was emitted, and until it was fetched. */
  readonly emitLagMs: number;
  readonly fetchLagMs: number;
  /** How long the reader has had nothing to emit. */
  readonly emptyForMs: number;
  readonly watermarkMs: number;
  /** Its records are also in a tally of all its siblings. */
  readonly isInSum?: true;
}

/** The lists keep their order for as long as the layout stands. */
export interface JobTallies {
  /** This host's. */
  readonly tasks: readonly TaskTally[];
  readonly sources: readonly SourceTally[];
  /** Each vertex as one task. A job without edges needs none. */
  readonly stages: readonly TaskTally[];
}

/** A metric's value by its name in the REST API; NaN if it is absent. */
export type MetricLookup = (name: string) => number;

export const lookup =
  (metrics: ReadonlyMap<string, number>, prefix = ''): MetricLookup =>
  (name) =>
    metrics.get(prefix + name) ?? NaN;

/** The source operators among the metrics of a vertex. */
export function sourcesAmong(names: readonly string[]): SourceNames[] {
  const sorted = names.toSorted();
  const prefixes = sorted.flatMap((name) => SOURCE_COUNTER.exec(name)?.[1] ?? []);
  const assigned = prefixes.length === 1 ? sorted.filter((name) => ASSIGNED_WATERMARK.test(name)) : [];
  return prefixes.map((prefix) => ({
    prefix,
    pending: sorted.filter((name) => name.startsWith(`${prefix}.`) && name.endsWith('.pendingRecords')),
    watermarks: [`${prefix}.currentOutputWatermark`, ...assigned],
  }));
}

/** A source's records in are in the unit of `pendingRecords`, but not every connector counts them. */
const emittedBy = ({ prefix }: SourceNames, get: MetricLookup): number =>
  get(`${prefix}.numRecordsIn`) || get(`${prefix}.numRecordsOut`);

export const recordsOf = (sources: readonly SourceNames[], get: MetricLookup): number =>
  sources.length === 0 ? get('numRecordsIn') : sum(sources.map((source) => emittedBy(source, get)));

/** Times and records are for one of the `subtasks`, and bytes for all. */
export function taskTally(vertexId: string, get: MetricLookup, records: number, subtasks = 1): TaskTally {
  // The gauges are read without a lock, and may dip below zero.
  const queued = (name: string): number => Math.max(0, get(name) || 0);
  return {
    vertexId,
    ageMs: sum(TIMES.map(get)) / subtasks,
    records: records / subtasks,
    busyMs: get(BUSY) / subtasks,
    backPressuredMs: get(BACK_PRESSURED) / subtasks,
    minuteBusy: get(MINUTE_BUSY) / 1000 / subtasks,
    bytes: { consumed: get('numBytesIn'), input: queued(INPUT_QUEUE), output: queued(OUTPUT_QUEUE) },
  };
}

/** Times are for one of the `subtasks`, and records for all. */
export function sourceTally(source: SourceNames, get: MetricLookup, subtasks = 1): SourceTally {
  const [emitLagMs = NaN, fetchLagMs = NaN, emptyForMs = NaN] = EVENT_TIMES.map((name) =>
    get(`${source.prefix}.${name}`),
  ).map((ms) => (ms === UNDEFINED ? NaN : ms));
  const pending = source.pending.map(get).filter((records) => records >= 0);
  const watermarksMs = source.watermarks.map(get).filter((ms) => Math.abs(ms) < FURTHEST_WATERMARK_MS);
  return {
    ageMs: sum(TIMES.map(get)) / subtasks,
    records: emittedBy(source, get),
    idleMs: Number.isNaN(get(BUSY)) ? NaN : get(IDLE) / subtasks,
    backPressuredMs: get(BACK_PRESSURED) / subtasks,
    pending: pending.length > 0 ? sum(pending) : NaN,
    emitLagMs,
    fetchLagMs,
    emptyForMs,
    watermarkMs: watermarksMs.at(-1) ?? NaN,
  };
}
