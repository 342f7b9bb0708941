// Takes one layout's tallies from each of the JobManager's fetches. A job that restarts gets a new meter.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobReading } from '../../model/readings.ts';
import type { FlinkClient, Metrics } from './client.ts';
import type { JobLayout } from './layout.ts';
import { readSubtasks, readTallies, tasksOf } from './rest-tallies.ts';
import { TallyMeter, type TallyContext } from './tally-meter.ts';

export interface MeterContext extends TallyContext {
  readonly client: FlinkClient;
  readonly intervalMs: number;
}

/** The pauses before each further look for a fetch that our request has started. */
const FETCH_WAITS_MS = [25, 50, 100];

/** The job's age, by its old name and its new. */
const UPTIMES = ['uptime', 'runningTime'];

/** The remote clock that dates a fetch, and the metrics that were read to learn it. */
interface FetchStamp {
  readonly remoteMs: number;
  /** Set if the clock is the JobManager's, which moves before a TaskManager has answered: one task's records. */
  readonly records?: number;
  readonly known: ReadonlyMap<string, Metrics>;
}

export class JobMeter {
  readonly #context: MeterContext;
  readonly #jobId: string;
  readonly #layout: JobLayout;
  readonly #meter: TallyMeter;

  constructor(context: MeterContext, job: { readonly id: string; readonly name: string }, layout: JobLayout) {
    this.#context = context;
    this.#jobId = job.id;
    this.#layout = layout;
    this.#meter = new TallyMeter(context, job.name, layout.graph);
  }

  get reading(): JobReading | undefined {
    return this.#meter.reading;
  }

  /** Resolves with false if counters were reset or are missing, as when tasks have moved. */
  async update(fetchIntervalMs: number, signal: AbortSignal): Promise<boolean> {
    const { client, clock, intervalMs } = this.#context;
    this.#meter.noteCap();
    if (this.reading && clock() + intervalMs < this.reading.toMs + fetchIntervalMs) return true;
    const { remoteMs, records, known } = await this.#freshStamp(fetchIntervalMs, signal);
    const windowMs = this.#meter.windowUntil(remoteMs);
    const mayStartAnew = windowMs === 0 && records !== undefined && !this.reading;
    // A fetch that was held up can come just before the next, and a window that short is mostly noise.
    if (windowMs >= 0 && windowMs < Math.max(intervalMs, fetchIntervalMs) / 2 && !mayStartAnew) return true;
    return this.#meter.next(await readTallies(client, this.#jobId, this.#layout, known, signal), remoteMs);
  }

  /** The first request gets the previous fetch. If it was old enough to start another, that one is worth a short wait. */
  async #freshStamp(fetchIntervalMs: number, signal: AbortSignal): Promise<FetchStamp> {
    const first = await this.#stamp(signal);
    const ageMs = this.#context.clock() - this.#meter.dating.localMs(first.remoteMs);
    if (this.reading && ageMs < fetchIntervalMs) return first;
    let next = first;
    for (const waitMs of FETCH_WAITS_MS) {
      await sleep(waitMs, undefined, { signal });
      next = await this.#stamp(signal);
      if (next.remoteMs !== first.remoteMs && (next.records === undefined || next.records !== first.records)) break;
    }
    return next;
  }

  async #stamp(signal: AbortSignal): Promise<FetchStamp> {
    const { client, clock } = this.#context;
    // The last vertex is the least likely to be a source that does not tell its age.
    const vertex = this.#layout.vertices.findLast(({ local }) => local.length > 0);
    if (!vertex) return { remoteMs: NaN, known: new Map() };
    const metrics = await readSubtasks(client, this.#jobId, vertex, signal);
    const { ageMs = NaN, records = NaN } = tasksOf(vertex, metrics)[0] ?? {};
    let stamp: FetchStamp = { remoteMs: ageMs, known: new Map([[vertex.id, metrics]]) };
    if (Number.isNaN(ageMs) && !Number.isNaN(records)) {
      const [uptimeMs = NaN] = (await client.jobMetrics(this.#jobId, UPTIMES, signal)).values();
      // Tasks that were read before the uptime may be from the fetch before it.
      stamp = { remoteMs: uptimeMs, records, known: new Map() };
    }
    this.#meter.dating.observe(stamp.remoteMs, clock());
    return stamp;
  }
}
