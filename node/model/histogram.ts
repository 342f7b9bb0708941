// Request times as Prometheus counts them.

/** The requests that took at most `leSeconds`. */
export interface HistogramBucket {
  readonly leSeconds: number;
  readonly count: number;
}

/** By rising edge, so each count includes those before it. The last edge is Infinity. */
export type Histogram = readonly HistogramBucket[];

export function countOf(histogram: Histogram): number {
  return histogram.at(-1)?.count ?? 0;
}

/** All requests of `histograms`, on the edges that they share. */
export function mergeHistograms(histograms: readonly Histogram[]): Histogram {
  return (histograms[0] ?? []).flatMap(({ leSeconds }) => {
    let count = 0;
    for (const histogram of histograms) count += histogram.find((each) => each.leSeconds === leSeconds)?.count ?? NaN;
    return Number.isNaN(count) ? [] : [{ leSeconds, count }];
  });
}

/** What an empty tail is taken to hold, so that its logarithm exists. */
const UNSEEN_REQUESTS = 0.5;

/**
 * Between two edges the tail is taken to thin out exponentially, as a queue's does. PromQL's straight line would put
 * every high quantile near the upper edge. Past the last finite edge, the answer is twice that edge.
 */
export function quantileSeconds(histogram: Histogram, quantile: number): number {
  const all = countOf(histogram);
  const wanted = all * (1 - quantile);
  let below = { leSeconds: 0, slower: all };
  for (const { leSeconds, count } of histogram) {
    if (leSeconds === Infinity) break;
    const slower = Math.max(all - count, Math.min(UNSEEN_REQUESTS, wanted));
    if (slower <= wanted) {
      const along = Math.log(below.slower / wanted) / Math.log(below.slower / slower);
      return below.leSeconds + (leSeconds - below.leSeconds) * (along || 0);
    }
    below = { leSeconds, slower };
  }
  return below.leSeconds * 2;
}
