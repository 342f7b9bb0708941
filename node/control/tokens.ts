import type { JobTokensAnswer } from '../api/tokens-answer.ts';
import type { Sample } from '../model/sample.ts';
import { healthOf, tokensPerHost } from './health.ts';
import { HEALTHS, type Health } from './protocol.ts';

interface Bucket {
  /** How many of the job's hosts report each health. */
  readonly votes: Record<Health, number>;
  hosts: number;
  /** How many of them ask for a lift test. */
  testing: number;
  tokens: number;
  granted: number;
}

/** One bucket of tokens a job. It holds at most one interval's worth, which is in proportion to the job's hosts. */
export class TokenBuckets {
  readonly #buckets = new Map<string, Bucket>();

  health(job: string): Health {
    const votes = this.#buckets.get(job)?.votes;
    return HEALTHS.findLast((health) => votes && votes[health] > 0) ?? 'healthy';
  }

  isTested(job: string): boolean {
    return (this.#buckets.get(job)?.testing ?? 0) > 0;
  }

  /** Replaces a host's sample, in constant time. A host that is new to a job brings its first token with it. */
  replace(before: Sample | undefined, after: Sample | undefined): void {
    for (const job of after?.jobs ?? []) {
      const bucket = this.#bucket(job.name);
      bucket.votes[healthOf(job, after?.stalled ?? false)]++;
      bucket.hosts++;
      if (after?.liftTest) bucket.testing++;
      if (!before?.jobs.some(({ name }) => name === job.name)) bucket.tokens++;
    }
    for (const job of before?.jobs ?? []) {
      const bucket = this.#bucket(job.name);
      bucket.votes[healthOf(job, before?.stalled ?? false)]--;
      if (before?.liftTest) bucket.testing--;
      if (--bucket.hosts === 0) this.#buckets.delete(job.name);
    }
    // Trouble takes back the tokens that were minted before it.
    for (const job of after?.jobs ?? []) this.#fill(job.name, 0);
  }

  /** Called once an interval. */
  mint(): void {
    for (const job of this.#buckets.keys()) this.#fill(job, 1);
  }

  /** A host that runs several jobs needs a token of each. One that runs none, and caps by pressure, slows no other host. */
  take({ jobs, unknownJobs }: Sample): boolean {
    if (unknownJobs !== undefined || jobs.some(({ name }) => this.#bucket(name).tokens < 1)) return false;
    for (const { name } of jobs) {
      this.#bucket(name).tokens--;
      this.#bucket(name).granted++;
    }
    return true;
  }

  list(refused: readonly Sample[]): JobTokensAnswer[] {
    return [...this.#buckets].map(([name, { hosts, granted }]) => ({
      name,
      minted: hosts * tokensPerHost(this.health(name)),
      granted,
      waiting: refused.filter(({ jobs }) => jobs.some((job) => job.name === name)).length,
    }));
  }

  #fill(job: string, intervals: number): void {
    const bucket = this.#bucket(job);
    const perInterval = bucket.hosts * tokensPerHost(this.health(job));
    bucket.tokens = Math.min(Math.ceil(perInterval), bucket.tokens + perInterval * intervals);
  }

  #bucket(job: string): Bucket {
    let bucket = this.#buckets.get(job);
    if (!bucket) {
      bucket = {
        votes: { healthy: 0, strained: 0, held: 0, stalled: 0, late: 0 },
        hosts: 0,
        testing: 0,
        tokens: 0,
        granted: 0,
      };
      this.#buckets.set(job, bucket);
    }
    return bucket;
  }
}
