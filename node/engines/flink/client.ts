// Flink's REST API, version 1, with every answer checked.
import * as z from 'zod';
import { RequestError, type HttpClient } from '../../metrics/http-client.ts';

const overviewSchema = z.object({
  jobs: z.array(
    z
      .object({
        jid: z.string(),
        name: z.string(),
        state: z.string(),
        'start-time': z.number(),
        duration: z.number(),
        'last-modification': z.number(),
        tasks: z.object({ total: z.number(), running: z.number(), finished: z.number() }),
      })
      .transform(({ jid, name, state, tasks, ...times }) => ({
        id: jid,
        name,
        state,
        tasks,
        /** When any task last changed its state, on the JobManager's clock. */
        changedAtMs: times['last-modification'],
        unchangedForMs: times['start-time'] + times.duration - times['last-modification'],
      })),
  ),
});

const planNodeSchema = z.object({
  id: z.string(),
  inputs: z.array(z.object({ id: z.string(), ship_strategy: z.string().optional() })).default([]),
});

/** Empty while the job waits for its slots. */
export const jobPlanSchema = z.object({ nodes: z.array(planNodeSchema).default([]) }).nullish();

/** The vertices that send to one, each once. */
export const parentsIn = (plan: z.output<typeof jobPlanSchema>, id: string): string[] => [
  ...new Set(plan?.nodes.find((node) => node.id === id)?.inputs.map((input) => input.id)),
];

const jobSchema = z.object({
  /** In topological order. */
  vertices: z.array(z.object({ id: z.string(), name: z.string(), parallelism: z.number() })),
  plan: jobPlanSchema,
});

const subtasksSchema = z.object({
  subtasks: z.array(
    z
      .object({ subtask: z.number(), status: z.string(), 'start-time': z.number(), 'taskmanager-id': z.string() })
      .transform((subtask) => ({
        index: subtask.subtask,
        status: subtask.status,
        startedAtMs: subtask['start-time'],
        taskManagerId: subtask['taskmanager-id'],
      })),
  ),
});

const taskManagersSchema = z.object({
  taskmanagers: z.array(
    z.object({ id: z.string(), path: z.string() }).transform(({ id, path }) => ({
      id,
      /** The name or IP address in a path such as pekko.tcp://flink@10.0.0.5:6122/user/rpc/taskmanager_0. */
      address: /@\[?([^/]+?)\]?:\d+\//.exec(path)?.[1] ?? 'localhost',
    })),
  ),
});

const settingsSchema = z.array(z.object({ key: z.string(), value: z.string() }));

/** A subtask's value is text and a sum is a number, unless it is NaN. */
const figure = z.union([z.string(), z.number()]).optional();
const metricsSchema = z.array(z.object({ id: z.string(), value: figure, sum: figure }));

export type JobSummary = z.output<typeof overviewSchema>['jobs'][number];
export type JobDetails = z.output<typeof jobSchema>;
export type Subtask = z.output<typeof subtasksSchema>['subtasks'][number];
export type TaskManager = z.output<typeof taskManagersSchema>['taskmanagers'][number];

/** By name. A metric that Flink does not have is absent. */
export type Metrics = ReadonlyMap<string, number>;

/** Flink refuses a request line of more than 4096 bytes. */
const LONGEST_QUERY = 3000;

function queriesFor(names: readonly string[]): string[] {
  const queries: string[] = [];
  for (const name of names.map(encodeURIComponent)) {
    const last = queries.at(-1);
    if (last !== undefined && last.length + name.length < LONGEST_QUERY)
      queries[queries.length - 1] = `${last},${name}`;
    else queries.push(`get=${name}`);
  }
  return queries;
}

export const jobPath = (jobId: string): string => `/jobs/${encodeURIComponent(jobId)}`;
const vertexPath = (jobId: string, vertexId: string): string =>
  `${jobPath(jobId)}/vertices/${encodeURIComponent(vertexId)}`;

/**
 * Asking for metrics returns those of the JobManager's previous fetch from the TaskManagers, and starts another if
 * that one is older than `metrics.fetcher.update-interval`.
 */
export class FlinkClient {
  readonly #http: HttpClient;
  #requests = 0;

  constructor(http: HttpClient) {
    this.#http = http;
  }

  /** How many requests have been made. */
  get requests(): number {
    return this.#requests;
  }

  async get<T>(path: string, schema: z.ZodType<T>, signal: AbortSignal): Promise<T> {
    this.#requests++;
    const parsed = schema.safeParse((await this.#http.getJson(path, signal)).json);
    if (parsed.success) return parsed.data;
    throw new RequestError(`the answer to ${path.replace(/\?.*/, '')} is not Flink's: check the URL`);
  }

  async #metrics(path: string, names: readonly string[], signal: AbortSignal): Promise<Metrics> {
    const answers = await Promise.all(queriesFor(names).map((query) => this.get(path + query, metricsSchema, signal)));
    return new Map(answers.flat().map(({ id, value, sum }) => [id, Number(value ?? sum)]));
  }

  /** Includes jobs that have ended. */
  async jobs(signal: AbortSignal): Promise<JobSummary[]> {
    return (await this.get('/jobs/overview', overviewSchema, signal)).jobs;
  }

  /** Like `subtasks`, this comes from a cache and can be `web.refresh-interval` old, 3 s by default. */
  job(jobId: string, signal: AbortSignal): Promise<JobDetails> {
    return this.get(jobPath(jobId), jobSchema, signal);
  }

  async subtasks(jobId: string, vertexId: string, signal: AbortSignal): Promise<Subtask[]> {
    return (await this.get(vertexPath(jobId, vertexId), subtasksSchema, signal)).subtasks;
  }

  async taskManagers(signal: AbortSignal): Promise<TaskManager[]> {
    return (await this.get('/taskmanagers', taskManagersSchema, signal)).taskmanagers;
  }

  /** Only the settings that differ from Flink's defaults. */
  async settings(signal: AbortSignal): Promise<ReadonlyMap<string, string>> {
    const settings = await this.get('/jobmanager/config', settingsSchema, signal);
    return new Map(settings.map(({ key, value }) => [key, value]));
  }

  jobMetrics(jobId: string, names: readonly string[], signal: AbortSignal): Promise<Metrics> {
    return this.#metrics(`${jobPath(jobId)}/metrics?`, names, signal);
  }

  /** The names that any subtask of the vertex has. */
  async metricNames(jobId: string, vertexId: string, signal: AbortSignal): Promise<string[]> {
    const metrics = await this.get(`${vertexPath(jobId, vertexId)}/subtasks/metrics`, metricsSchema, signal);
    return metrics.map(({ id }) => id);
  }

  /** Each name starts with its subtask's index, as in `0.numRecordsIn`. */
  subtaskMetrics(jobId: string, vertexId: string, names: readonly string[], signal: AbortSignal): Promise<Metrics> {
    return this.#metrics(`${vertexPath(jobId, vertexId)}/metrics?`, names, signal);
  }

  /** Sums over the vertex's subtasks. One name that no subtask has empties the whole answer. */
  summedMetrics(jobId: string, vertexId: string, names: readonly string[], signal: AbortSignal): Promise<Metrics> {
    return this.#metrics(`${vertexPath(jobId, vertexId)}/subtasks/metrics?agg=sum&`, names, signal);
  }

  close(): void {
    this.#http.close();
  }
}
