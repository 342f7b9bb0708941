// What is true of the whole cluster: its jobs, its TaskManagers and how often it fetches their metrics.
import { RequestError } from '../../metrics/http-client.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { FlinkClient, JobSummary, TaskManager } from './client.ts';
import type { SelectLocal } from './local-task-managers.ts';

export interface Survey {
  /** Those that have not ended. */
  readonly jobs: readonly JobSummary[];
  readonly taskManagers: readonly TaskManager[];
  readonly localIds: readonly string[];
  /** Null if it cannot be learned. 0 turns fetching off. */
  readonly fetchIntervalMs: number | null;
}

const JOBS_EVERY_MS = 2500;
const CLUSTER_EVERY_MS = 60_000;
const ENDED = ['FINISHED', 'CANCELED', 'FAILED'];
const DEFAULT_FETCH_INTERVAL_MS = 10_000;

/** Flink's durations, such as `500`, `500 ms`, `2s` or `1 min`. Null for any other form. */
export function parseFlinkDurationMs(text: string): number | null {
  const [, amount, unit = ''] = /^(\d+)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) return null;
  if (/^(ms|milli.*)?$/.test(unit)) return Number(amount);
  if (/^(s|sec.*)$/.test(unit)) return Number(amount) * 1000;
  return /^(m|min.*)$/.test(unit) ? Number(amount) * 60_000 : null;
}

export async function readFetchIntervalMs(client: FlinkClient, signal: AbortSignal): Promise<number | null> {
  try {
    const text = (await client.settings(signal)).get('metrics.fetcher.update-interval');
    return text === undefined ? DEFAULT_FETCH_INTERVAL_MS : parseFlinkDurationMs(text);
  } catch (error) {
    // A proxy may well keep the cluster's settings private.
    if (error instanceof RequestError && error.status !== undefined) return null;
    throw error;
  }
}

const changesOf = (jobs: readonly JobSummary[]): string =>
  jobs
    .map(({ id, changedAtMs }) => `${id}@${changedAtMs}`)
    .sort()
    .join();

export class Surveyor {
  readonly #client: FlinkClient;
  readonly #selectLocal: SelectLocal;
  readonly #clock: Clock;
  #survey: Survey | undefined;
  #jobsDueMs = -Infinity;
  #clusterDueMs = -Infinity;

  constructor(client: FlinkClient, selectLocal: SelectLocal, clock: Clock) {
    this.#client = client;
    this.#selectLocal = selectLocal;
    this.#clock = clock;
  }

  async survey(signal: AbortSignal): Promise<Survey> {
    const [nowMs, last] = [this.#clock(), this.#survey];
    if (last && nowMs < this.#jobsDueMs) return last;
    const jobs = (await this.#client.jobs(signal)).filter(({ state }) => !ENDED.includes(state));
    // A new TaskManager matters only once a task has started on it, which is a change to some job.
    if (last && last.localIds.length > 0 && nowMs < this.#clusterDueMs && changesOf(jobs) === changesOf(last.jobs)) {
      this.#survey = { ...last, jobs };
    } else {
      const taskManagers = await this.#client.taskManagers(signal);
      const localIds = this.#selectLocal(taskManagers).map(({ id }) => id);
      const fetchIntervalMs = await readFetchIntervalMs(this.#client, signal);
      this.#survey = { jobs, taskManagers, localIds: localIds.sort(), fetchIntervalMs };
      this.#clusterDueMs = nowMs + CLUSTER_EVERY_MS;
    }
    this.#jobsDueMs = nowMs + JOBS_EVERY_MS;
    return this.#survey;
  }
}
