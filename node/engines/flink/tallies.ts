// The counters of a job's tasks, each with the time at which its TaskManager read them.
import { sum } from '../../model/numbers.ts';
import type { FlinkClient } from './client.ts';
import type { GraphVertex, JobLayout, VertexLayout } from './layout.ts';

const BUSY = 'accumulateBusyTimeMs';
const BACK_PRESSURED = 'accumulateBackPressuredTimeMs';
/**
 * Flink works out busy time as the task's age less the other two. Their sum is therefore the task's age at the
 * moment of the fetch: a timestamp, which the REST API does not otherwise give.
 */
const TIMES = [BUSY, BACK_PRESSURED, 'accumulateIdleTimeMs'];
const MINUTE_BUSY = 'busyTimeMsPerSecond';
const INPUT_QUEUE = 'Shuffle.Netty.Input.Buffers.inputQueueSize';
const OUTPUT_QUEUE = 'Shuffle.Netty.Output.Buffers.outputQueueSize';
const TASK_METRICS = [...TIMES, MINUTE_BUSY, 'numRecordsIn', 'numBytesIn', INPUT_QUEUE, OUTPUT_QUEUE];

/** Figures that Flink lacks are NaN. */
export interface Tally {
  /** NaN for a source of the kind that Flink 2 removed, which has no busy time. */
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

/** All subtasks of a vertex that holds a source. */
export interface SourceTally extends Tally {
  readonly pending: number | null;
}

/** The lists keep their order for as long as the layout stands. */
export interface JobTallies {
  readonly tasks: readonly TaskTally[];
  readonly sources: readonly SourceTally[];
}

type Lookup = (name: string) => number;

const sourceCounters = ({ sources }: VertexLayout): string[] =>
  sources.flatMap((source) => [`${source}.numRecordsIn`, `${source}.numRecordsOut`]);

/** A source's records in are in the unit of `pendingRecords`, but not every connector counts them. */
function recordsOf({ sources }: VertexLayout, get: Lookup): number {
  if (sources.length === 0) return get('numRecordsIn');
  return sum(sources.map((source) => get(`${source}.numRecordsIn`) || get(`${source}.numRecordsOut`)));
}

/** Times and records are for one of the `subtasks`, and bytes for all. */
function taskTally(vertexId: string, get: Lookup, records: number, subtasks = 1): TaskTally {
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

export async function readTasks(
  client: FlinkClient,
  jobId: string,
  vertex: VertexLayout,
  signal: AbortSignal,
): Promise<TaskTally[]> {
  const names = [...TASK_METRICS, ...sourceCounters(vertex)];
  const wanted = vertex.local.flatMap(({ index }) => names.map((name) => `${index}.${name}`));
  const metrics = await client.subtaskMetrics(jobId, vertex.id, wanted, signal);
  return vertex.local.map(({ index }) => {
    const get: Lookup = (name) => metrics.get(`${index}.${name}`) ?? NaN;
    return taskTally(vertex.id, get, recordsOf(vertex, get));
  });
}

/** Each vertex as one task, wherever its subtasks run. */
export function readStages(
  client: FlinkClient,
  jobId: string,
  graph: readonly GraphVertex[],
  signal: AbortSignal,
): Promise<TaskTally[]> {
  const stages = graph.map(async ({ id, parallelism }) => {
    const metrics = await client.summedMetrics(jobId, id, TASK_METRICS, signal);
    const get: Lookup = (name) => metrics.get(name) ?? NaN;
    return taskTally(id, get, get('numRecordsIn'), parallelism);
  });
  return Promise.all(stages);
}

async function readSource(
  client: FlinkClient,
  jobId: string,
  vertex: VertexLayout,
  signal: AbortSignal,
): Promise<SourceTally> {
  const names = [...TIMES, ...sourceCounters(vertex), ...vertex.pending];
  const metrics = await client.summedMetrics(jobId, vertex.id, names, signal);
  const get: Lookup = (name) => metrics.get(name) ?? NaN;
  const pending = vertex.pending.map(get);
  return {
    ageMs: sum(TIMES.map(get)) / vertex.running,
    records: recordsOf(vertex, get),
    pending: pending.length > 0 && pending.every((records) => records >= 0) ? sum(pending) : null,
  };
}

/** `known` holds the tasks of vertices that have just been read, by the vertex's id. */
export async function readTallies(
  client: FlinkClient,
  jobId: string,
  { vertices }: JobLayout,
  known: ReadonlyMap<string, readonly TaskTally[]>,
  signal: AbortSignal,
): Promise<JobTallies> {
  const holdingSources = vertices.filter(({ sources }) => sources.length > 0);
  const [tasks, sources] = await Promise.all([
    Promise.all(vertices.map(async (vertex) => known.get(vertex.id) ?? readTasks(client, jobId, vertex, signal))),
    Promise.all(holdingSources.map((vertex) => readSource(client, jobId, vertex, signal))),
  ]);
  return { tasks: tasks.flat(), sources };
}
