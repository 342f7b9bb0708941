import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { intentFromConfig } from '../config/intent.ts';
import { jobsOfThisHost, type Config, type JobConfig } from '../config/schema.ts';
import { jobInputOf, type JobInput, type Readings } from '../control/load.ts';
import { liveIntentOf, type SharedState } from '../control/shared-state.ts';
import type { Route } from '../api/route.ts';
import { ADVICE } from '../metrics/advice.ts';
import { handOver } from '../metrics/handover.ts';
import { openSource } from '../engines/open-source.ts';
import type { Source } from '../metrics/source.ts';
import { MAX_JOBS, MAX_NAME_LENGTH } from '../model/limits.ts';
import type { Change } from '../runtime/change.ts';
import type { Parts } from './parts.ts';
import { closeAll, reopen, type Reopenable } from './reopen.ts';

/** A read must leave the rest of its interval for the decision. */
const READ_SHARE_OF_INTERVAL = 0.8;

type SourceParts = Pick<Parts, 'config' | 'clock' | 'log'>;

interface Opened extends Reopenable {
  job: JobConfig;
  source: Source;
}

/** The sources of all the jobs on this host, read as one. */
export class JobSources {
  /** The latest figure from the kernel, which sources use to tell stopped input from frozen counters. */
  cpuBusy: number | null = null;
  /** Whether a cap, an allowance or a ceiling is in force. */
  capped = false;
  /** A job that is being rescaled or moved. No cap is lowered until that has been judged. */
  rescaling: string | null = null;

  readonly #parts: SourceParts;
  #opened: readonly Opened[] = [];
  #reading: Promise<unknown> = Promise.resolve();

  constructor(parts: SourceParts) {
    this.#parts = parts;
  }

  get routes(): Route[] {
    return this.#opened.flatMap(({ source }) => source.routes ?? []);
  }

  async open(): Promise<void> {
    (await this.prepare(this.#parts.config)).apply();
  }

  /** Opens the sources that `config` adds or changes. The others go on with their counters. */
  async prepare(config: Config): Promise<Change> {
    const { clock, log } = this.#parts;
    const ofHost = { cpuBusy: () => this.cpuBusy, capped: () => this.capped };
    const shared = { host: config.name, intervalMs: config.control.interval, clock, log, ...ofHost };
    const jobs = jobsOfThisHost(config);
    const wanted = jobs.map((job) => ({
      settings: [job.name, job.source, shared.intervalMs],
      async open(fingerprint: string): Promise<Opened> {
        const key = `jobs[${config.jobs.indexOf(job)}].source`;
        const source = await openSource(job.source, { ...shared, job: job.name, key });
        const entry: Opened = { job, source, fingerprint, close: () => entry.source.close() };
        return entry;
      },
    }));
    const { next, opened, retired } = await reopen(this.#opened, wanted);
    return {
      apply: () => {
        next.forEach((entry, index) => (entry.job = jobs[index] ?? entry.job));
        this.#opened = next;
        for (const old of retired) this.#retire(old);
      },
      discard: () => closeAll(opened),
      changed: opened.length > 0 && config.control.interval === this.#parts.config.control.interval ? ['jobs'] : [],
    };
  }

  /** An intent in `state` outranks the file's. */
  async read(state: Pick<SharedState, 'intents'> = { intents: [] }): Promise<Readings['sources']> {
    const deadline = new AbortController();
    // Every request under way listens.
    setMaxListeners(0, deadline.signal);
    const timer = setTimeout(() => deadline.abort(), this.#parts.config.control.interval * READ_SHARE_OF_INTERVAL);
    const reading = Promise.all(
      this.#opened.map(async ({ job, source }) => ({ job, result: await source.read(deadline.signal) })),
    );
    this.#reading = reading;
    const results = await reading;
    clearTimeout(timer);

    const jobs = new Map<string, JobInput>();
    for (const { job, result } of results) {
      if (result.kind === 'unknown') return this.#unknown(`${job.name}: ${result.reason}`);
      for (const reading of result.readings) {
        // A job that has an entry of its own takes its objective from there, and not from a wildcard.
        if (jobs.has(reading.job) && reading.job !== job.name) continue;
        const hold = reading.job === this.rescaling && { hold: 'the job is being reconfigured' };
        const named = { ...hold, ...reading, job: reading.job.slice(0, MAX_NAME_LENGTH) };
        const intent = liveIntentOf(state, named.job) ?? intentFromConfig(job);
        const { latencyQuantile } = job.slo;
        jobs.set(reading.job, { ...jobInputOf(named, intent, ADVICE[job.source.type]), latencyQuantile });
      }
    }
    if (jobs.size > MAX_JOBS) return this.#unknown(`more than ${MAX_JOBS} jobs run here`);
    return { kind: 'good', jobs: [...jobs.values()] };
  }

  async close(): Promise<void> {
    await Promise.all(this.#opened.map(({ source }) => source.close()));
  }

  #unknown(reason: string): Readings['sources'] {
    return { kind: 'unknown', reason, named: this.#opened.flatMap(({ job }) => (job.name === '*' ? [] : job.name)) };
  }

  /** Where only a secret or the interval has changed, the old figures are still the job's. */
  #retire(old: Opened): void {
    const { clock } = this.#parts;
    const { name, source } = old.job;
    const heir = this.#opened.find(({ job }) => job.name === name && isDeepStrictEqual(job.source, source));
    if (heir) heir.source = handOver(old.source, heir.source, clock() + source.maxAge, clock);
    else void this.#reading.then(() => closeAll([old]));
  }
}
