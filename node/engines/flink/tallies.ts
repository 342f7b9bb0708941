// The counters of a job's tasks, each with the time at which its TaskManager read them.
import { sum } from '../../model/numbers.ts';
import type { FlinkClient } from './client.ts';
import type { JobLayout, VertexLayout } from './layout.ts';

const BUSY = 'accumulateBusyTimeMs';
const BACK_PRESSURED = 'accumulateBackPressuredTimeMs';
/**
 * Flink works out busy time as the task's age less the other two. Their sum is therefore the task's age at the
 * moment of the fetch: a timestamp, which the REST API does not otherwise give.
 */
const TIMES = [BUSY, BACK_PRESSURED, 'accumulateIdleTimeMs'];
const MINUTE_BUSY = 'busyTimeMsPerSecond';

/** Figures that Flink lacks are NaN. */
export interface Tally {
  /** NaN for a source of the kind that Flink 2 removed, which has no busy time. */
  readonly ageMs: number;
  readonly records: number;
}

export interface TaskTally extends Tally {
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

export async function readTasks(
  client: FlinkClient,
  jobId: string,
  vertex: VertexLayout,
  signal: AbortSignal,
): Promise<TaskTally[]> {
  const names = [...TIMES, MINUTE_BUSY, 'numRecordsIn', ...sourceCounters(vertex)];
  const wanted = vertex.local.flatMap(({ index }) => names.map((name) => `${index}.${name}`));
  const metrics = await client.subtaskMetrics(jobId, vertex.id, wanted, signal);
  return vertex.local.map(({ index }) => {
    const get: Lookup = (name) => metrics.get(`${index}.${name}`) ?? NaN;
    return {
      ageMs: sum(TIMES.map(get)),
      records: recordsOf(vertex, get),
      busyMs: get(BUSY),
      backPressuredMs: get(BACK_PRESSURED),
      minuteBusy: get(MINUTE_BUSY) / 1000,
    };
  });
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
