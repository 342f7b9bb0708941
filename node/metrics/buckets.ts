// The series of a Prometheus histogram: counters that differ in their `le` label.
// https://prometheus.io/docs/concepts/metric_types/#histogram
import { type HistogramBucket, type Histogram, mergeHistograms } from '../model/histogram.ts';
import { increase, type Series, type SeriesKey } from './counters.ts';
import { formatLabels, labelsOf } from './labels.ts';

export const BUCKET_SUFFIX = '_bucket';

interface Edge {
  /** The series' other labels, which tell one histogram from another. */
  readonly group: string;
  readonly leSeconds: number;
}

function edgeOf(series: string): Edge | null {
  const labels = labelsOf(series);
  const le = labels.get('le') ?? 'NaN';
  const leSeconds = /^\+?inf(?:inity)?$/i.test(le) ? Infinity : Number(le);
  return Number.isNaN(leSeconds)
    ? null
    : { group: formatLabels([...labels].filter(([name]) => name !== 'le')), leSeconds };
}

/** A sample with its times in seconds. A bucket's time is its edge; its value counts requests. */
export function inSeconds(
  key: SeriesKey,
  series: string,
  value: number,
  unit: number,
): [series: string, value: number] {
  const edge = key === 'latency' && unit !== 1 ? edgeOf(series) : null;
  if (!edge) return [series, value * unit];
  // 700 * 0.001 is a little more than 0.7, which would put that edge past an objective of 700 ms.
  return [[edge.group, `le="${edge.leSeconds / (1 / unit)}"`].filter(Boolean).join(','), value];
}

/** An exporter may be caught between two of its counters, so a count can fall short of the one before it. */
function cumulative(buckets: readonly HistogramBucket[]): Histogram {
  let most = 0;
  return buckets
    .toSorted((a, b) => a.leSeconds - b.leSeconds)
    .map(({ leSeconds, count }) => ({ leSeconds, count: (most = Math.max(most, count)) }));
}

export type BucketReading = { readonly latencyHistogram: Histogram } | { readonly hold: string };

export class BucketMeter {
  /** Of the last look. Series seldom change, so labels are seldom parsed. */
  #edges = new Map<string, Edge | null>();

  /** The requests between two looks, in all histograms that both have whole. Null if the series are no buckets. */
  between(before: Series | undefined, after: Series): BucketReading | null {
    const known = this.#edges;
    this.#edges = new Map();
    const groups = new Map<string, HistogramBucket[]>();
    for (const [series, value] of after) {
      const edge = known.has(series) ? known.get(series) : edgeOf(series);
      this.#edges.set(series, edge ?? null);
      if (!edge) continue;
      const buckets = groups.get(edge.group) ?? [];
      buckets.push({ leSeconds: edge.leSeconds, count: increase(before?.get(series) ?? NaN, value) ?? NaN });
      groups.set(edge.group, buckets);
    }
    if (groups.size === 0) return null;

    const whole = [...groups.values()].filter((buckets) => !buckets.some(({ count }) => Number.isNaN(count)));
    if (whole.length === 0) return { hold: 'the buckets of `latency` are new, or were reset' };
    const latencyHistogram = mergeHistograms(whole.map(cumulative));
    if (latencyHistogram.at(-1)?.leSeconds === Infinity) return { latencyHistogram };
    return { hold: '`latency` lacks the bucket le="+Inf", which counts all requests: select every bucket' };
  }
}
