// Turns the request times of one reading after another into a quantile and a share of slow requests.
import { countOf, mergeHistograms, quantileSeconds, type Histogram } from '../../model/histogram.ts';
import { DEFAULT_LATENCY_QUANTILE } from '../../model/intent.ts';
import type { JobReading } from '../../model/readings.ts';
import type { DatedJob } from '../load.ts';
import type { Strain } from './strain.ts';

/** By the rule of three, no slow request among fewer than 3 / (1 - quantile) proves nothing. */
const TAIL_REQUESTS = 3;
export const LONGEST_POOL_MS = 60_000;

interface Timed {
  readonly toMs: number;
  readonly histogram: Histogram;
}

export function leastRequests(quantile: number): number {
  return Math.round(TAIL_REQUESTS / (1 - quantile));
}

/** Why these buckets cannot show a latency nearing its objective, if so. It takes one edge to judge by and one to warn. */
export function lackOfBuckets(histogram: Histogram, maxLatencySeconds: number): string | undefined {
  const edges = histogram.filter(({ leSeconds }) => leSeconds > 0 && leSeconds <= maxLatencySeconds);
  if (edges.length >= 2) return undefined;
  return `\`latency\` has too few buckets to judge: give it one at ${maxLatencySeconds} s and one at ${maxLatencySeconds / 2} s`;
}

/** A gauge shows no share of slow requests, so its tail is taken to be exponential, and is allowed only half as many. */
function strainOfGauge({ job, fromMs, toMs }: JobReading, ratio: number, quantile: number): Strain {
  const seconds = (toMs - fromMs) / 1000;
  return {
    name: job,
    ratio,
    weight: 1,
    allowed: ((1 - quantile) * seconds) / 2,
    spent: (1 - quantile) ** (1 / ratio) * seconds,
  };
}

/** One job's tail. Where an interval brings too few requests, those before it are counted too. */
export class TailWatch {
  #pool: Timed[] = [];

  /** Called once an interval. Gives the job its `strain`, and a reading that has a histogram its latency. */
  judge(job: DatedJob): DatedJob {
    const judged = this.#judge(job);
    if (job.isNew || !judged.strain) return judged;
    return { ...judged, strain: { ...judged.strain, weight: 0, allowed: 0, spent: 0 } };
  }

  #judge(job: DatedJob): DatedJob {
    const { reading, latencyQuantile: quantile = DEFAULT_LATENCY_QUANTILE } = job;
    const { latencyHistogram: fresh, latencySeconds: gauge } = reading;
    const boundSeconds = job.intent?.maxLatencySeconds ?? null;
    if (!fresh) {
      if (gauge === undefined || boundSeconds === null) return job;
      return { ...job, strain: strainOfGauge(reading, gauge / boundSeconds, quantile) };
    }

    const least = leastRequests(quantile);
    if (job.isNew) this.#add({ toMs: reading.toMs, histogram: fresh }, least);
    const pooled = mergeHistograms(this.#pool.map(({ histogram }) => histogram));
    const requests = countOf(pooled);
    const latencySeconds = requests >= least ? quantileSeconds(pooled, quantile) : undefined;
    if (boundSeconds === null) return { ...job, reading: { ...reading, latencySeconds } };

    const lack = lackOfBuckets(pooled, boundSeconds);
    // A request in a bucket that reaches past the objective may have missed it.
    const edge = fresh.findLast(({ leSeconds }) => leSeconds <= boundSeconds);
    if (lack !== undefined || latencySeconds === undefined || !edge) {
      const few = `too few requests to judge the latency: that takes ${least} in a minute, or a lower slo.latencyQuantile`;
      return { ...job, reading: { ...reading, hold: reading.hold ?? lack ?? few } };
    }
    const all = countOf(fresh);
    const ratio = latencySeconds / edge.leSeconds;
    const strain = {
      name: reading.job,
      ratio,
      weight: (2 * all) / (requests + all),
      allowed: all * (1 - quantile),
      spent: all - edge.count,
    };
    return { ...job, reading: { ...reading, latencySeconds }, strain };
  }

  #add(newest: Timed, least: number): void {
    const pool = [newest];
    let requests = countOf(newest.histogram);
    for (const older of this.#pool) {
      if (requests >= least || newest.toMs - older.toMs >= LONGEST_POOL_MS) break;
      pool.push(older);
      requests += countOf(older.histogram);
    }
    this.#pool = pool;
  }
}
