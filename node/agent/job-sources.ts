import { intentFromConfig } from '../config/intent.ts';
import { jobsOfThisHost, type JobConfig } from '../config/schema.ts';
import type { Readings } from '../control/host-controller.ts';
import { jobInputOf, type JobInput } from '../control/load.ts';
import { liveIntentOf, type SharedState } from '../control/shared-state.ts';
import type { Route } from '../http/route.ts';
import { openSource } from '../metrics/open-source.ts';
import type { Source } from '../metrics/source.ts';
import { MAX_JOBS, MAX_NAME_LENGTH } from '../model/limits.ts';
import type { Parts } from './parts.ts';

/** A read must leave the rest of its interval for the decision. */
const READ_SHARE_OF_INTERVAL = 0.8;

type SourceParts = Pick<Parts, 'config' | 'clock' | 'log'>;

/** The sources of all the jobs on this host, read as one. */
export class JobSources {
  /** The latest figure from the kernel, which sources use to tell stopped input from frozen counters. */
  cpuBusy: number | null = null;
  /** A job that is being rescaled or moved. No cap is lowered until that has been judged. */
  rescaling: string | null = null;

  readonly #parts: SourceParts;
  readonly #opened: { job: JobConfig; source: Source }[] = [];

  constructor(parts: SourceParts) {
    this.#parts = parts;
  }

  get routes(): Route[] {
    return this.#opened.flatMap(({ source }) => source.routes ?? []);
  }

  /** If this fails, `close` ends those that did open. */
  async open(): Promise<void> {
    const { config, clock, log } = this.#parts;
    const shared = { host: config.name, intervalMs: config.control.interval, clock, log, cpuBusy: () => this.cpuBusy };
    for (const job of jobsOfThisHost(config)) {
      const key = `jobs[${config.jobs.indexOf(job)}].source`;
      this.#opened.push({ job, source: await openSource(job.source, { ...shared, job: job.name, key }) });
    }
  }

  /** An intent in `state` outranks the file's. */
  async read(state: Pick<SharedState, 'intents'> = { intents: [] }): Promise<Readings['sources']> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#parts.config.control.interval * READ_SHARE_OF_INTERVAL);
    const results = await Promise.all(
      this.#opened.map(async ({ job, source }) => ({ job, result: await source.read(deadline.signal) })),
    );
    clearTimeout(timer);

    const jobs = new Map<string, JobInput>();
    for (const { job, result } of results) {
      if (result.kind === 'unknown') return { kind: 'unknown', reason: `${job.name}: ${result.reason}` };
      for (const reading of result.readings) {
        // A job that has an entry of its own takes its objective from there, and not from a wildcard.
        if (jobs.has(reading.job) && reading.job !== job.name) continue;
        const hold = reading.job === this.rescaling && { hold: 'the job is being reconfigured' };
        const named = { ...hold, ...reading, job: reading.job.slice(0, MAX_NAME_LENGTH) };
        jobs.set(reading.job, jobInputOf(named, liveIntentOf(state, named.job) ?? intentFromConfig(job)));
      }
    }
    if (jobs.size > MAX_JOBS) return { kind: 'unknown', reason: `more than ${MAX_JOBS} jobs run here` };
    return { kind: 'good', jobs: [...jobs.values()] };
  }

  async close(): Promise<void> {
    await Promise.all(this.#opened.map(({ source }) => source.close()));
  }
}
