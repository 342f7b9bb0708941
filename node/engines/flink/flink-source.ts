import { formatDuration } from '../../config/fields.ts';
import type { FlinkConfig } from '../../config/source-flink.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import { unknown, type Source, type SourceContext, type SourceResult } from '../../metrics/source.ts';
import { unhurriedSource, type SlowEngine } from '../../metrics/unhurried-source.ts';
import { messageOf } from '../../model/errors.ts';
import type { JobReading } from '../../model/readings.ts';
import { FlinkClient } from './client.ts';
import { distinguished, EVERY_JOB, listed } from './job-names.ts';
import { JobWatch } from './job-watch.ts';
import { localTaskManagers, type SelectLocal } from './local-task-managers.ts';
import { Surveyor, type Survey } from './survey.ts';

const FETCHER_OFF =
  'Flink fetches no metrics, since its metrics.fetcher.update-interval is 0: raise that, or use the source type flink-reporter';

class FlinkPoller implements SlowEngine {
  readonly #config: FlinkConfig;
  readonly #context: SourceContext;
  readonly #client: FlinkClient;
  readonly #surveyor: Surveyor;
  readonly #watches = new Map<string, JobWatch>();
  #survey: Survey | undefined;
  #lastRequests = 0;

  constructor(config: FlinkConfig, context: SourceContext, client: FlinkClient, selectLocal: SelectLocal) {
    this.#config = config;
    this.#context = context;
    this.#client = client;
    this.#surveyor = new Surveyor(client, selectLocal, context.clock);
  }

  /** It does not throw, since a JobManager that fails must be spared as much as one that answers. */
  async look(signal: AbortSignal): Promise<SourceResult> {
    const before = this.#client.requests;
    const result = await this.#poll(signal).catch((error: unknown) => unknown(messageOf(error)));
    this.#lastRequests = this.#client.requests - before;
    return result;
  }

  /** Each agent keeps to its share of the fleet's requests, by resting after a look for as long as it cost. */
  pauseMs(): number {
    const { taskManagers = [], localIds = [] } = this.#survey ?? {};
    const hosts = Math.max(1, taskManagers.length / Math.max(1, localIds.length));
    return (1000 * this.#lastRequests * hosts) / this.#config.maxRequestsPerSecond;
  }

  async #poll(signal: AbortSignal): Promise<SourceResult> {
    const { job: wanted } = this.#context;
    const survey = await this.#surveyor.survey(signal);
    if (survey.fetchIntervalMs !== this.#survey?.fetchIntervalMs) this.#adviseOn(survey.fetchIntervalMs ?? 0);
    this.#survey = survey;
    if (survey.fetchIntervalMs === 0) return unknown(FETCHER_OFF);
    const jobs = survey.jobs.filter(({ name }) => wanted === EVERY_JOB || name === wanted);
    for (const id of this.#watches.keys()) if (!jobs.some((job) => job.id === id)) this.#watches.delete(id);

    if (jobs.length === 0 && wanted !== EVERY_JOB) {
      return unknown(`Flink runs no job named ${wanted}; it runs ${listed(survey.jobs.map(({ name }) => name))}`);
    }
    if (survey.localIds.length === 0) {
      const found = listed(survey.taskManagers.map(({ id, address }) => `${id} at ${address}`));
      return unknown(`no TaskManager is known to be on this host: set taskManagers or podLogDir; Flink has ${found}`);
    }
    const context = { ...this.#context, client: this.#client, maxAgeMs: this.#config.maxAge };
    const updates = jobs.map((job) => {
      const watch = this.#watches.get(job.id) ?? new JobWatch(context, job, this.#config.latencyMarkers);
      this.#watches.set(job.id, watch);
      return watch.update(job, survey, signal);
    });
    // All must have ended before the next poll starts, even if one fails.
    await Promise.allSettled(updates);
    await Promise.all(updates);
    return this.#result(survey.jobs.map(({ name }) => name));
  }

  #adviseOn(fetchIntervalMs: number): void {
    const { key, intervalMs, log } = this.#context;
    if (fetchIntervalMs <= intervalMs) return;
    const advice = `for caps that follow the load closely, use the source type flink-reporter, or set metrics.fetcher.update-interval to ${Math.round(intervalMs / 2)} ms`;
    log.warn({ key }, `Flink fetches its metrics only every ${formatDuration(fetchIntervalMs)}: ${advice}`);
  }

  #result(names: readonly string[]): SourceResult {
    const readings: JobReading[] = [];
    for (const [jobId, watch] of this.#watches) {
      const result = watch.result();
      // A cap slows every job on the host, so one that cannot be read leaves the host without a good reading.
      if (result.kind === 'unknown') return result;
      readings.push(...result.readings.map((reading) => distinguished(reading, jobId, names)));
    }
    return { kind: 'good', readings };
  }

  close(): void {
    this.#client.close();
  }
}

export async function openFlink(config: FlinkConfig, context: SourceContext): Promise<Source> {
  const selectLocal = localTaskManagers(config, context);
  const client = new FlinkClient(await openHttpClient(config, context));
  return unhurriedSource(new FlinkPoller(config, context, client, selectLocal), config.maxAge, context.clock);
}
