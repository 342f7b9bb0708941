// A whole job's operators, from one request and one more for each source.
import * as z from 'zod';
import { FlowMeter, type FlowReader, type OperatorTally } from '../../metrics/flow-meter.ts';
import type { JobFlow, OperatorFlow } from '../../model/job-flow.ts';
import { sum } from '../../model/numbers.ts';
import { jobPath, jobPlanSchema, parentsIn, type FlinkClient } from './client.ts';
import { CALM_IDLE } from './rates.ts';

const PENDING = /^Source__.*\.pendingRecords$/;
const CONSUMED = /^Source__[^.]*\.numRecordsIn$/;

/** NaN comes as text. */
const figure = z.union([z.number(), z.string()]).transform(Number).default(NaN);

const vertexSchema = z.object({
  id: z.string(),
  name: z.string(),
  parallelism: z.number(),
  maxParallelism: z.number().optional(),
  status: z.string(),
  'start-time': z.number(),
  metrics: z.object({
    'read-records': figure,
    'read-records-complete': z.boolean(),
    'write-records': figure,
    'accumulated-busy-time': figure,
    'accumulated-idle-time': figure,
    'accumulated-backpressured-time': figure,
  }),
});
type Vertex = z.output<typeof vertexSchema>;

const detailsSchema = z.object({
  state: z.string(),
  now: z.number(),
  vertices: z.array(vertexSchema),
  plan: jobPlanSchema,
});

/**
 * Flink counts records for each task and not for each edge, so a filter's side output looks like a loss. But it loses
 * none: an edge passes less than was sent only while a queue grows before a task that has no idle time.
 */
function withEdges(flow: JobFlow, idleShares: ReadonlyMap<string, number>): JobFlow {
  const sentBy = (id: string): number => flow.find((operator) => operator.id === id)?.sent ?? 0;
  const childrenOf = (id: string): number => flow.filter(({ inputs }) => inputs.some(({ from }) => from === id)).length;
  return flow.map((operator): OperatorFlow => {
    const offered = operator.inputs.map(({ from }) => ({ from, records: sentBy(from) / childrenOf(from) }));
    const total = sum(offered.map(({ records }) => records));
    const isCalm = (idleShares.get(operator.id) ?? 1) >= CALM_IDLE;
    const passed = isCalm || total === 0 ? 1 : Math.min(1, operator.consumed / total);
    return { ...operator, inputs: offered.map(({ from, records }) => ({ from, executed: records * passed })) };
  });
}

export class FlinkFlow implements FlowReader {
  readonly #client: FlinkClient;
  readonly #jobId: string;
  readonly #meter = new FlowMeter();
  /** The same counters with back pressure counted as work, which leaves the idle time. */
  readonly #occupancy = new FlowMeter();
  /** By source vertex, once it offers a backlog. */
  readonly #metricNames = new Map<string, string[]>();

  constructor(client: FlinkClient, jobId: string) {
    this.#client = client;
    this.#jobId = jobId;
  }

  async read(signal: AbortSignal): Promise<JobFlow | null> {
    const job = await this.#client.get(jobPath(this.#jobId), detailsSchema, signal);
    const vertices = job.vertices.filter(({ status }) => status !== 'FINISHED');
    const runs = vertices.every(({ status, metrics }) => status === 'RUNNING' && metrics['read-records-complete']);
    if (job.state !== 'RUNNING' || !runs) return this.#meter.next(null);

    const tallies = vertices.map(async (vertex): Promise<OperatorTally> => {
      const allParents = parentsIn(job.plan, vertex.id);
      const parents = allParents.filter((id) => vertices.some((other) => other.id === id));
      const tally = tallyOf(vertex, parents, job.now);
      return allParents.length > 0 ? tally : { ...tally, ...(await this.#intake(tally, signal)) };
    });
    const operators = await Promise.all(tallies);
    const run = vertices.map((vertex) => vertex['start-time']).join();
    const occupied = operators.map((tally, index) => ({
      ...tally,
      busyMs: tally.busyMs + (vertices[index]?.metrics['accumulated-backpressured-time'] ?? 0),
    }));
    const occupancy = this.#occupancy.next({ run, operators: occupied }) ?? [];
    const flow = this.#meter.next({ run, operators });
    return flow && withEdges(flow, new Map(occupancy.map(({ id, utilisation }) => [id, 1 - (utilisation ?? 0)])));
  }

  /** A source's records in are in the unit of its backlog, but not every connector counts either. */
  async #intake(
    { id, sent }: OperatorTally,
    signal: AbortSignal,
  ): Promise<Pick<OperatorTally, 'consumed' | 'pending'>> {
    const names =
      this.#metricNames.get(id) ??
      (await this.#client.metricNames(this.#jobId, id, signal)).filter((it) => PENDING.test(it) || CONSUMED.test(it));
    if (names.some((name) => PENDING.test(name))) this.#metricNames.set(id, names);
    const metrics = names.length > 0 ? [...(await this.#client.summedMetrics(this.#jobId, id, names, signal))] : [];
    const values = (pattern: RegExp): number[] =>
      metrics.filter(([name]) => pattern.test(name)).map(([, value]) => value);
    const pending = values(PENDING);
    const isKnown = pending.length > 0 && pending.every((records) => records >= 0);
    return { consumed: sum(values(CONSUMED)) || sent, pending: isKnown ? sum(pending) : NaN };
  }
}

function tallyOf(vertex: Vertex, parents: readonly string[], nowMs: number): OperatorTally {
  const { id, name, parallelism, maxParallelism = 0, metrics } = vertex;
  const busyMs = metrics['accumulated-busy-time'];
  const ageMs = (busyMs + metrics['accumulated-idle-time'] + metrics['accumulated-backpressured-time']) / parallelism;
  return {
    id,
    name,
    replicas: parallelism,
    mostReplicas: maxParallelism > 0 ? maxParallelism : null,
    // A `SourceFunction` has no busy time, and so no age.
    ageMs: Number.isNaN(ageMs) ? nowMs : ageMs,
    busyMs,
    consumed: metrics['read-records'],
    sent: metrics['write-records'],
    pending: NaN,
    inputs: parents.map((from) => ({ from, executed: 0 })),
  };
}
