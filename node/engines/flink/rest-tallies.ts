// A job's tallies from the REST API, in a number of requests that does not grow with the subtasks on other hosts.
import type { FlinkClient, Metrics } from './client.ts';
import type { JobLayout, VertexLayout } from './layout.ts';
import {
  COUNTERS,
  EVENT_TIMES,
  lookup,
  recordsOf,
  sourceTally,
  TASK_METRICS,
  taskTally,
  TIMES,
  type JobTallies,
  type SourceTally,
  type TaskTally,
} from './tallies.ts';

/** Of a source with more subtasks on other hosts, only the sum is read. The agents there read them one by one. */
const MOST_REMOTE_SUBTASKS = 32;
const NONE: Metrics = new Map();

const isWide = ({ sources, remote }: VertexLayout): boolean =>
  sources.length > 0 && remote.length > MOST_REMOTE_SUBTASKS;
const remoteRead = (vertex: VertexLayout): readonly number[] =>
  vertex.sources.length === 0 || isWide(vertex) ? [] : vertex.remote;

const countsOf = ({ sources }: VertexLayout): string[] =>
  sources.flatMap(({ prefix, pending }) => [...COUNTERS.map((name) => `${prefix}.${name}`), ...pending]);

/** All about this host's subtasks of the vertex, and what the others' sources need. */
export function readSubtasks(
  client: FlinkClient,
  jobId: string,
  vertex: VertexLayout,
  signal: AbortSignal,
): Promise<Metrics> {
  const eventTimes = vertex.sources.flatMap(({ prefix, watermarks }) => [
    ...EVENT_TIMES.map((name) => `${prefix}.${name}`),
    ...watermarks,
  ]);
  const namesOf = (index: number, ofTask: readonly string[]): string[] =>
    [...ofTask, ...countsOf(vertex), ...eventTimes].map((name) => `${index}.${name}`);
  const names = [
    ...vertex.local.flatMap(({ index }) => namesOf(index, TASK_METRICS)),
    ...remoteRead(vertex).flatMap((index) => namesOf(index, TIMES)),
  ];
  return client.subtaskMetrics(jobId, vertex.id, names, signal);
}

export function tasksOf({ id, local, sources }: VertexLayout, metrics: Metrics): TaskTally[] {
  return local.map(({ index }) => {
    const get = lookup(metrics, `${index}.`);
    return taskTally(id, get, recordsOf(sources, get));
  });
}

function sourcesOf(vertex: VertexLayout, metrics: Metrics, sums: Metrics): SourceTally[] {
  const indexes = [...vertex.local.map(({ index }) => index), ...remoteRead(vertex)];
  return vertex.sources.flatMap((source) => {
    const each = indexes.map((index) => sourceTally(source, lookup(metrics, `${index}.`)));
    if (!isWide(vertex)) return each;
    const all = sourceTally(source, lookup(sums), vertex.local.length + vertex.remote.length);
    return [all, ...each.map((tally) => ({ ...tally, isInSum: true as const }))];
  });
}

/** `known` holds what `readSubtasks` has just given, by the vertex's id. */
export async function readTallies(
  client: FlinkClient,
  jobId: string,
  { graph, vertices }: JobLayout,
  known: ReadonlyMap<string, Metrics>,
  signal: AbortSignal,
): Promise<JobTallies> {
  const hasEdges = graph.some(({ inputs }) => inputs.length > 0);
  const readSums = async ({ id }: { readonly id: string }): Promise<[string, Metrics]> => {
    const wide = vertices.find((vertex) => vertex.id === id && isWide(vertex));
    const names = [...(hasEdges || wide ? TASK_METRICS : []), ...(wide ? countsOf(wide) : [])];
    return [id, await client.summedMetrics(jobId, id, names, signal)];
  };
  const [subtasks, sums] = await Promise.all([
    Promise.all(vertices.map(async (vertex) => known.get(vertex.id) ?? readSubtasks(client, jobId, vertex, signal))),
    Promise.all(graph.map(readSums)).then((entries) => new Map(entries)),
  ]);
  return {
    tasks: vertices.flatMap((vertex, i) => tasksOf(vertex, subtasks[i] ?? NONE)),
    sources: vertices.flatMap((vertex, i) => sourcesOf(vertex, subtasks[i] ?? NONE, sums.get(vertex.id) ?? NONE)),
    stages: (hasEdges ? graph : []).map(({ id, parallelism }) => {
      const get = lookup(sums.get(id) ?? NONE);
      return taskTally(id, get, get('numRecordsIn'), parallelism);
    }),
  };
}
