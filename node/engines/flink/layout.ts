// Where a job's tasks run and what its sources' metrics are called: all that changes only with a restart.
import type { FlinkClient, Subtask } from './client.ts';
import { sourcesAmong, type SourceNames } from './tallies.ts';

export interface VertexLayout {
  readonly id: string;
  /** The subtasks on this host that have not finished. */
  readonly local: readonly Subtask[];
  /** The indexes of the subtasks that run on other hosts. */
  readonly remote: readonly number[];
  readonly sources: readonly SourceNames[];
}

export interface GraphVertex {
  readonly id: string;
  readonly parallelism: number;
  /** The ids of the vertices that send to it. */
  readonly inputs: readonly string[];
}

export interface JobLayout {
  /** Every vertex, each after its inputs. */
  readonly graph: readonly GraphVertex[];
  /** Those that hold a source or have a subtask here. Empty if the job has no subtask here. */
  readonly vertices: readonly VertexLayout[];
  /** False while the JobManager has not fetched the metrics of a source. */
  readonly complete: boolean;
}

export async function readLayout(
  client: FlinkClient,
  jobId: string,
  localTaskManagerIds: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<JobLayout> {
  const job = await client.job(jobId, signal);
  const inputs = new Map(job.plan?.nodes.map((node) => [node.id, node.inputs.map(({ id }) => id)]));
  const graph = job.vertices.map(({ id, parallelism }) => ({ id, parallelism, inputs: inputs.get(id) ?? [] }));
  const placed = await Promise.all(
    job.vertices.map(async ({ id, name }) => {
      const live = (await client.subtasks(jobId, id, signal)).filter(({ status }) => status !== 'FINISHED');
      const local = live.filter(({ taskManagerId }) => localTaskManagerIds.has(taskManagerId));
      const running = live.filter(({ status }) => status === 'RUNNING');
      // SQL can chain a source into a vertex that has other inputs too.
      return {
        id,
        local,
        remote: running.filter((subtask) => !local.includes(subtask)).map(({ index }) => index),
        holdsSource: running.length > 0 && (!inputs.get(id)?.length || name.includes('[Source: ')),
      };
    }),
  );
  if (placed.every(({ local }) => local.length === 0)) return { graph, vertices: [], complete: true };

  let complete = true;
  const vertices: VertexLayout[] = [];
  for (const { holdsSource, ...vertex } of placed) {
    if (!holdsSource && vertex.local.length === 0) continue;
    const names = holdsSource ? await client.metricNames(jobId, vertex.id, signal) : [];
    const sources = sourcesAmong(names);
    if (holdsSource && sources.length === 0) complete = false;
    vertices.push({ ...vertex, sources });
  }
  return { graph, vertices, complete };
}
