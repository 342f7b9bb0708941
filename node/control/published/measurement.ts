import { sum } from '../../model/numbers.ts';
import type { Sample } from '../../model/sample.ts';
import { healthOf } from '../health.ts';

/** A job that is back-pressured for this share of the time is being held back. */
const PRESSURED_SHARE = 0.5;

class Mean {
  #total = 0;
  #count = 0;

  add(value: number | null): void {
    if (value === null) return;
    this.#total += value;
    this.#count++;
  }

  get value(): number | null {
    return this.#count > 0 ? this.#total / this.#count : null;
  }
}

interface Share {
  readonly host: string;
  readonly job: string;
  readonly throughput: Mean;
  readonly backPressure: Mean;
  readonly firstBacklog: number | null;
  lastBacklog: number | null;
  late: boolean;
}

/** Means over some intervals. One host's share of one job is what the thesis calls a source. */
export class Measurement {
  intervals = 0;
  readonly #shares = new Map<string, Share>();
  readonly #watts = new Map<string, Mean>();

  add(samples: ReadonlyMap<string, Sample>): void {
    this.intervals++;
    for (const [host, sample] of samples) {
      if (!this.#watts.has(host)) this.#watts.set(host, new Mean());
      this.#watts.get(host)?.add(sample.watts);
      for (const job of sample.jobs) {
        const share = this.#share(host, job.name, job.backlog);
        share.throughput.add(job.throughput);
        share.backPressure.add(job.backPressure);
        share.lastBacklog = job.backlog;
        share.late = healthOf(job, false) === 'late';
      }
    }
  }

  watts(host: string): number | null {
    return this.#watts.get(host)?.value ?? null;
  }

  throughput(host: string): number {
    return sum([...this.#shares.values()].map((share) => (share.host === host ? (share.throughput.value ?? 0) : 0)));
  }

  /** So late that the leader mints no more tokens. */
  get late(): boolean {
    return [...this.#shares.values()].some(({ late }) => late);
  }

  get pressured(): boolean {
    return this.late || [...this.#shares.values()].some((share) => (share.backPressure.value ?? 0) >= PRESSURED_SHARE);
  }

  /** Whether the backlog is being worked off. Where none shows, throughput above the baseline tells. */
  catchingUp(baseline: Measurement): boolean {
    const growths = [...this.#shares.values()].flatMap(({ firstBacklog, lastBacklog }) =>
      firstBacklog === null || lastBacklog === null ? [] : [lastBacklog - firstBacklog],
    );
    return growths.length > 0 && this.intervals > 1 ? sum(growths) < 0 : this.someJob(baseline, (ratio) => ratio > 1);
  }

  /** `test` gets a job's throughput over its baseline, counting only the hosts that both measurements have. */
  someJob(baseline: Measurement, test: (ratio: number) => boolean): boolean {
    const totals = new Map<string, [now: number, before: number]>();
    for (const { job, now, before } of this.#beside(baseline)) {
      const [nowTotal, beforeTotal] = totals.get(job) ?? [0, 0];
      totals.set(job, [nowTotal + now, beforeTotal + before]);
    }
    return [...totals.values()].some(([now, before]) => test(now === before ? 1 : now / before));
  }

  /** Whether, for some job, every source that had input has fallen below this share of its baseline. */
  allSourcesBelow(baseline: Measurement, share: number): boolean {
    const sources = this.#beside(baseline).filter(({ before }) => before > 0);
    const steadyJobs = new Set(sources.filter(({ now, before }) => now >= before * share).map(({ job }) => job));
    return sources.some(({ job }) => !steadyJobs.has(job));
  }

  #beside(baseline: Measurement): { job: string; now: number; before: number }[] {
    return [...this.#shares].flatMap(([key, { job, throughput }]) => {
      const before = baseline.#shares.get(key)?.throughput.value ?? null;
      return before === null ? [] : [{ job, now: throughput.value ?? 0, before }];
    });
  }

  #share(host: string, job: string, backlog: number | null): Share {
    const key = `${host}\n${job}`;
    let share = this.#shares.get(key);
    if (!share) {
      const [throughput, backPressure] = [new Mean(), new Mean()];
      share = { host, job, throughput, backPressure, firstBacklog: backlog, lastBacklog: backlog, late: false };
      this.#shares.set(key, share);
    }
    return share;
  }
}
