import { setMaxListeners } from 'node:events';
import { formatDuration } from '../../config/fields.ts';
import type { FlinkConfig } from '../../config/flink.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import { unknown, type Source, type SourceContext, type SourceResult } from '../../metrics/source.ts';
import { messageOf } from '../../model/errors.ts';
import type { JobReading } from '../../model/readings.ts';
import { FlinkClient } from './client.ts';
import { JobWatch } from './job-watch.ts';
import { localTaskManagers, type SelectLocal } from './local-task-managers.ts';
import { Surveyor, type Survey } from './survey.ts';

const EVERY_JOB = '*';
const NAMES_SHOWN = 5;
/** A poll that has had no answer for this long is given up, in case only its connection is dead. */
const SILENT_INTERVALS = 5;

function listed(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return names.length === 0 ? 'none' : names.slice(0, NAMES_SHOWN).join(', ') + more;
}

/** Two running jobs can share a name, but their readings must not. */
function distinguished(reading: JobReading, jobId: string, names: readonly string[]): JobReading {
  const isShared = names.indexOf(reading.job) !== names.lastIndexOf(reading.job);
  return isShared ? { ...reading, job: `${reading.job} (${jobId.slice(0, 8)})` } : reading;
}

class FlinkSource implements Source {
  readonly #config: FlinkConfig;
  readonly #context: SourceContext;
  readonly #client: FlinkClient;
  readonly #surveyor: Surveyor;
  readonly #watches = new Map<string, JobWatch>();
  #survey: Survey | undefined;
  #problem: string | undefined = 'waiting for the JobManager to answer';
  #polling: { readonly ended: Promise<void>; readonly stop: AbortController } | undefined;
  #progress = { requests: 0, atMs: -Infinity };
  #polledMs = -Infinity;
  #nextPollMs = -Infinity;

  constructor(config: FlinkConfig, context: SourceContext, client: FlinkClient, selectLocal: SelectLocal) {
    this.#config = config;
    this.#context = context;
    this.#client = client;
    this.#surveyor = new Surveyor(client, selectLocal, context.clock);
  }

  /** A poll outlives a read that runs out of time: finding the tasks of a large job can take several intervals. */
  async read(signal: AbortSignal): Promise<SourceResult> {
    const { clock, intervalMs } = this.#context;
    const { requests } = this.#client;
    if (!this.#polling || requests !== this.#progress.requests) this.#progress = { requests, atMs: clock() };
    if (clock() - this.#progress.atMs >= SILENT_INTERVALS * intervalMs) await this.#stopPolling();

    if (!this.#polling && clock() >= this.#nextPollMs) {
      const stop = new AbortController();
      // Every request under way listens, and a job has as many as it has vertices.
      setMaxListeners(0, stop.signal);
      const ended = this.#pacedPoll(stop.signal).finally(() => (this.#polling = undefined));
      this.#polling = { ended, stop };
      this.#progress.requests = this.#client.requests;
      if (!signal.aborted) await settledOrAborted(ended, signal);
    }
    return this.#result();
  }

  async #stopPolling(): Promise<void> {
    this.#polling?.stop.abort();
    await this.#polling?.ended;
  }

  /** Each agent keeps to its share of the fleet's requests, by resting after a poll for as long as it cost. */
  async #pacedPoll(signal: AbortSignal): Promise<void> {
    const [startMs, before] = [this.#context.clock(), this.#client.requests];
    this.#problem = await this.#poll(signal).catch(messageOf);
    this.#polledMs = this.#context.clock();
    const { taskManagers = [], localIds = [] } = this.#survey ?? {};
    const hosts = Math.max(1, taskManagers.length / Math.max(1, localIds.length));
    this.#nextPollMs = startMs + (1000 * (this.#client.requests - before) * hosts) / this.#config.maxRequestsPerSecond;
  }

  /** Resolves with what stands in the way of any reading, if anything does. */
  async #poll(signal: AbortSignal): Promise<string | undefined> {
    const { job: wanted, clock, intervalMs } = this.#context;
    const survey = await this.#surveyor.survey(signal);
    if (survey.fetchIntervalMs !== this.#survey?.fetchIntervalMs) this.#adviseOn(survey.fetchIntervalMs);
    this.#survey = survey;
    const jobs = survey.jobs.filter(({ name }) => wanted === EVERY_JOB || name === wanted);
    for (const id of this.#watches.keys()) if (!jobs.some((job) => job.id === id)) this.#watches.delete(id);

    if (jobs.length === 0 && wanted !== EVERY_JOB) {
      return `Flink runs no job named ${wanted}; it runs ${listed(survey.jobs.map(({ name }) => name))}`;
    }
    if (survey.localIds.length === 0) {
      const found = listed(survey.taskManagers.map(({ id, address }) => `${id} at ${address}`));
      return `no TaskManager is known to be on this host: set taskManagers or podLogDir; Flink has ${found}`;
    }
    const context = { client: this.#client, clock, intervalMs, maxAgeMs: this.#config.maxAge };
    const updates = jobs.map((job) => {
      const watch = this.#watches.get(job.id) ?? new JobWatch(context, job);
      this.#watches.set(job.id, watch);
      return watch.update(job, survey, signal);
    });
    // All must have ended before the next poll starts, even if one fails.
    await Promise.allSettled(updates);
    await Promise.all(updates);
    return undefined;
  }

  #adviseOn(fetchIntervalMs: number): void {
    const { key, intervalMs, log } = this.#context;
    if (fetchIntervalMs <= intervalMs) return;
    const advice = `set metrics.fetcher.update-interval to ${Math.round(intervalMs / 2)} ms for caps that follow the load closely`;
    log.warn({ key }, `Flink fetches its metrics only every ${formatDuration(fetchIntervalMs)}: ${advice}`);
  }

  #result(): SourceResult {
    if (this.#problem !== undefined) return unknown(this.#problem);
    const names = this.#survey?.jobs.map(({ name }) => name) ?? [];
    const readings: JobReading[] = [];
    for (const [jobId, watch] of this.#watches) {
      const result = watch.result();
      // A cap slows every job on the host, so one that cannot be read leaves the host without a good reading.
      if (result.kind === 'unknown') return result;
      readings.push(...result.readings.map((reading) => distinguished(reading, jobId, names)));
    }
    const { maxAge } = this.#config;
    if (this.#context.clock() - this.#polledMs <= maxAge) return { kind: 'good', readings };
    return unknown(`the list of jobs is older than maxAge (${formatDuration(maxAge)}): raise maxRequestsPerSecond`);
  }

  async close(): Promise<void> {
    await this.#stopPolling();
    this.#client.close();
  }
}

function settledOrAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      signal.removeEventListener('abort', done);
      resolve();
    };
    signal.addEventListener('abort', done);
    work.then(done, done);
  });
}

export async function openFlink(config: FlinkConfig, context: SourceContext): Promise<Source> {
  const selectLocal = localTaskManagers(config, context);
  return new FlinkSource(config, context, new FlinkClient(await openHttpClient(config, context)), selectLocal);
}
