// Follows one job through restarts and rescaling.
import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../config/fields.ts';
import { unknown, type SourceResult, withHold } from '../../metrics/source.ts';
import { juiceOf } from '../../model/job-flow.ts';
import type { JobReading } from '../../model/readings.ts';
import { CHECKPOINT_METRICS, CheckpointWatch } from './checkpoints.ts';
import type { JobSummary } from './client.ts';
import { FlinkFlow } from './flow.ts';
import { JobMeter, type MeterContext } from './job-meter.ts';
import { MarkerLatency } from './latency.ts';
import { readLayout, type JobLayout } from './layout.ts';
import type { Survey } from './survey.ts';
import { WARM_UP_MS, warmingUp } from './warm-up.ts';

/** A layout read this soon after a change may have come from Flink's cache, from before the change. */
const CACHED_MS = 10_000;
/** A connector may register `pendingRecords` only when its first records come. */
const LAYOUT_EVERY_MS = 60_000;
const CHECKPOINTS_EVERY_MS = 3000;
const JUICE_EVERY_MS = 2000;
const STRAINED_BACK_PRESSURE = 0.1;

const isSettled = ({ state, tasks }: JobSummary): boolean =>
  state === 'RUNNING' && tasks.total > 0 && tasks.running + tasks.finished === tasks.total;

export class JobWatch {
  readonly #context: MeterContext;
  readonly #checkpoints = new CheckpointWatch();
  readonly #readsMarkers: boolean;
  #job: JobSummary;
  #layout: JobLayout | undefined;
  #layoutKey = '';
  #layoutDueMs = -Infinity;
  #checkpointsDueMs = -Infinity;
  #meter: JobMeter | undefined;
  #latency: MarkerLatency | undefined;
  #graph: { readonly flow: FlinkFlow; dueMs: number; juice: number | null } | undefined;
  /** The job has tasks here, or had some before the restart that is under way. */
  #isHere = false;

  constructor(context: MeterContext, job: JobSummary, readsMarkers: boolean) {
    this.#context = context;
    this.#readsMarkers = readsMarkers;
    this.#job = job;
  }

  async update(job: JobSummary, survey: Survey, signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#context;
    // The interval only saves requests, so where it is not known, every reading asks.
    const fetchIntervalMs = survey.fetchIntervalMs ?? 0;
    this.#job = job;
    const key = [job.state, job.changedAtMs, ...survey.localIds].join();
    if (key !== this.#layoutKey || clock() >= this.#layoutDueMs) {
      await this.#locate(survey, signal);
      this.#layoutKey = key;
    }
    if (!this.#meter) return;
    if (!(await this.#meter.update(fetchIntervalMs, signal))) this.#layoutDueMs = -Infinity;
    await this.#updateJuice(signal);
    await this.#latency?.update(signal);
    if (clock() < this.#checkpointsDueMs) return;
    this.#checkpoints.observe(await client.jobMetrics(job.id, CHECKPOINT_METRICS, signal), clock());
    this.#checkpointsDueMs = clock() + Math.max(CHECKPOINTS_EVERY_MS, fetchIntervalMs);
  }

  /** Flink loses no record, so without back pressure juice is consumed over arrived, and the graph need not be read. */
  async #updateJuice(signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#context;
    const { backPressure = null, backlog = null } = this.#meter?.reading ?? {};
    if ((backPressure ?? 0) < STRAINED_BACK_PRESSURE || backlog === null) {
      this.#graph = undefined;
      return;
    }
    const graph = (this.#graph ??= { flow: new FlinkFlow(client, this.#job.id), dueMs: -Infinity, juice: null });
    if (clock() < graph.dueMs) return;
    graph.dueMs = clock() + JUICE_EVERY_MS;
    // The reading is good without it.
    graph.juice = juiceOf((await graph.flow.read(signal).catch(() => null)) ?? []);
  }

  async #locate(survey: Survey, signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#context;
    const job = this.#job;
    const layout = await readLayout(client, job.id, new Set(survey.localIds), signal);
    const isRecent = job.unchangedForMs < CACHED_MS;
    this.#layoutDueMs = clock() + (layout.complete ? (isRecent ? CACHED_MS / 3 : LAYOUT_EVERY_MS) : 0);

    const local = layout.vertices.flatMap((vertex) => vertex.local);
    this.#isHere = local.length > 0 || (this.#isHere && !isSettled(job));
    const runs = job.state === 'RUNNING' && local.length > 0 && local.every(({ status }) => status === 'RUNNING');
    if (!runs || !layout.complete) this.#meter = undefined;
    else if (!this.#meter || !isDeepStrictEqual(layout, this.#layout)) {
      this.#meter = new JobMeter(this.#context, job, layout);
      if (this.#readsMarkers) this.#latency = new MarkerLatency(this.#context, job.id, layout);
    }
    this.#layout = layout;
  }

  /** Markers start at the source, so they miss the wait before it. Both count the buffers, so they are not added. */
  #latencyOf({ delaySeconds }: JobReading): Pick<JobReading, 'latencySeconds'> {
    const seconds = this.#latency?.seconds ?? null;
    return seconds === null ? {} : { latencySeconds: Math.max(seconds, delaySeconds ?? 0) };
  }

  result(): SourceResult {
    const { clock, maxAgeMs } = this.#context;
    const { name, state } = this.#job;
    if (!this.#layout) return unknown(`finding the tasks of ${name}`);
    if (!this.#isHere) return { kind: 'good', readings: [] };
    const reading = this.#meter?.reading;
    if (!reading && isSettled(this.#job)) return unknown(`waiting for Flink to fetch the metrics of ${name} twice`);
    if (!reading) return unknown(`${name} is ${state === 'RUNNING' ? 'restoring' : state.toLowerCase()}`);
    if (clock() - reading.toMs > maxAgeMs) {
      const advice = "check the TaskManagers, Flink's metrics.fetcher.update-interval and maxRequestsPerSecond";
      return unknown(`the metrics of ${name} are older than maxAge (${formatDuration(maxAgeMs)}): ${advice}`);
    }
    const juice = this.#graph?.juice ?? null;
    const whole = { ...reading, ...this.#latencyOf(reading), ...(juice !== null && { juice }) };
    if (!isSettled(this.#job)) return withHold({ kind: 'good', readings: [whole] }, 'the job is restoring');
    const isYoung = this.#job.unchangedForMs < WARM_UP_MS;
    return withHold({ kind: 'good', readings: [isYoung ? warmingUp(whole) : whole] }, this.#checkpoints.hold);
  }
}
