// Turns one layout's counters into readings. A job that restarts gets a new meter.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobReading } from '../../model/readings.ts';
import type { Clock } from '../../runtime/clock.ts';
import { Buffers } from './buffers.ts';
import type { FlinkClient } from './client.ts';
import { Dating } from './dating.ts';
import { HostLoad } from './host-load.ts';
import type { JobLayout } from './layout.ts';
import { compare, stageRates, type Rates } from './rates.ts';
import { readStages, readTallies, readTasks, type JobTallies, type TaskTally } from './tallies.ts';

export interface MeterContext {
  readonly client: FlinkClient;
  readonly clock: Clock;
  readonly intervalMs: number;
  readonly maxAgeMs: number;
}

/** The pauses before each further look for a fetch that our request has started. */
const FETCH_WAITS_MS = [25, 50, 100];

/** The remote clock that dates a fetch, and the tasks that were read to learn it. */
interface Stamp {
  readonly remoteMs: number;
  readonly known: ReadonlyMap<string, readonly TaskTally[]>;
}

interface Queues {
  readonly buffers: Buffers;
  readonly stages: readonly TaskTally[];
}

function highestKnown(shares: readonly number[]): number | null {
  const known = shares.filter(Number.isFinite);
  return known.length > 0 ? Math.max(...known) : null;
}

export class JobMeter {
  readonly #context: MeterContext;
  readonly #job: { readonly id: string; readonly name: string };
  readonly #layout: JobLayout;
  readonly #dating = new Dating();
  readonly #load = new HostLoad();
  #last: { readonly remoteMs: number; readonly tallies: JobTallies } | undefined;
  #queues: Queues | undefined;
  #reading: JobReading | undefined;

  constructor(context: MeterContext, job: { readonly id: string; readonly name: string }, layout: JobLayout) {
    this.#context = context;
    this.#job = job;
    this.#layout = layout;
  }

  get reading(): JobReading | undefined {
    return this.#reading;
  }

  /** Resolves with false if counters were reset or are missing, as when tasks have moved. */
  async update(fetchIntervalMs: number, signal: AbortSignal): Promise<boolean> {
    const { client, clock, intervalMs, maxAgeMs } = this.#context;
    if (this.#reading && clock() + intervalMs < this.#reading.toMs + fetchIntervalMs) return true;
    const { remoteMs, known } = await this.#freshStamp(fetchIntervalMs, signal);
    const windowMs = remoteMs - (this.#last?.remoteMs ?? NaN);
    // A fetch that was held up can come just before the next, and a window that short is mostly noise.
    if (windowMs >= 0 && windowMs < Math.max(intervalMs, fetchIntervalMs) / 2) return true;

    const tallies = await readTallies(client, this.#job.id, this.#layout, known, signal);
    const comparison = this.#last && compare(this.#last.tallies, tallies, windowMs);
    if (comparison?.kind === 'early') return true;
    this.#last = { remoteMs, tallies };
    if (comparison?.kind === 'reset') this.#reading = undefined;
    // Queues are dated from one reading to the next, so they start again after any gap.
    const queues = this.#queues;
    this.#queues = undefined;
    // The first answer is from whenever anybody last asked, which may be hours ago.
    if (comparison?.kind !== 'rates' || !(windowMs > 0 && windowMs <= maxAgeMs)) return comparison?.kind !== 'reset';

    const { tasks, jobThroughput } = comparison.rates;
    const bufferedSeconds = await this.#bufferedSeconds(comparison.rates, queues, windowMs, signal);
    const toMs = Math.min(clock(), this.#dating.localMs(remoteMs));
    this.#reading = {
      job: this.#job.name,
      fromMs: toMs - windowMs,
      toMs,
      ...this.#load.next(comparison.rates, windowMs / 1000, bufferedSeconds),
      jobThroughput,
      busy: highestKnown(tasks.map(({ busy }) => busy)),
      backPressure: highestKnown(tasks.map(({ backPressure }) => backPressure)),
    };
    return true;
  }

  /** This costs a request for each vertex. */
  async #bufferedSeconds(
    { tasks, pending }: Rates,
    last: Queues | undefined,
    windowMs: number,
    signal: AbortSignal,
  ): Promise<number> {
    const { graph } = this.#layout;
    const hasEdges = graph.some(({ inputs }) => inputs.length > 0);
    if (pending === null || !hasEdges) return 0;
    const stages = await readStages(this.#context.client, this.#job.id, graph, signal);
    const buffers = last?.buffers ?? new Buffers(graph);
    this.#queues = { buffers, stages };
    return buffers.next(tasks, stageRates(last?.stages ?? [], stages, windowMs), windowMs / 1000);
  }

  /** The first request gets the previous fetch. If it was old enough to start another, that one is worth a short wait. */
  async #freshStamp(fetchIntervalMs: number, signal: AbortSignal): Promise<Stamp> {
    const first = await this.#stamp(signal);
    const ageMs = this.#context.clock() - this.#dating.localMs(first.remoteMs);
    if (this.#reading && ageMs < fetchIntervalMs) return first;
    for (const waitMs of FETCH_WAITS_MS) {
      await sleep(waitMs, undefined, { signal });
      const next = await this.#stamp(signal);
      if (next.remoteMs !== first.remoteMs) return next;
    }
    return first;
  }

  async #stamp(signal: AbortSignal): Promise<Stamp> {
    const { client, clock } = this.#context;
    // The last vertex is the least likely to be a source that does not tell its age.
    const vertex = this.#layout.vertices.findLast(({ local }) => local.length > 0);
    const tasks = vertex ? await readTasks(client, this.#job.id, vertex, signal) : [];
    const ageMs = tasks[0]?.ageMs ?? NaN;
    const isAgeless = Number.isNaN(ageMs) && !Number.isNaN(tasks[0]?.records);
    const uptime = isAgeless ? await client.jobMetrics(this.#job.id, ['uptime'], signal) : undefined;
    const remoteMs = uptime?.get('uptime') ?? ageMs;
    this.#dating.observe(remoteMs, clock());
    // Tasks that were read before the uptime may be from the fetch before it.
    return { remoteMs, known: new Map(vertex && !isAgeless ? [[vertex.id, tasks]] : []) };
  }
}
