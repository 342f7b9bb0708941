import { describe, expect, test } from 'vitest';
import { BucketMeter, inSeconds } from '../../node/metrics/buckets.ts';
import { givesBuckets, withBuckets } from '../../node/metrics/prometheus/promql.ts';
import { quantileSeconds } from '../../node/model/histogram.ts';
import { never, open, readingOf, serve } from './support.ts';

const series = (route, counts, edges = ['0.1', '0.2', '+Inf']) =>
  counts.map((count, index) => [`route="${route}",le="${edges[index]}"`, count]);
const between = (before, after) => new BucketMeter().between(new Map(before), new Map(after));
const countsOf = ({ latencyHistogram }) => latencyHistogram.map(({ leSeconds, count }) => [leSeconds, count]);

describe('buckets', () => {
  test('give the requests between two looks, of all routes, in any order of lines', () => {
    const before = [...series('a', [10, 10, 10]), ...series('b', [0, 5, 5])];
    const after = [...series('a', [100, 108, 110]), ...series('b', [7, 13, 14])].reverse();
    expect(countsOf(between(before, after)).flat()).toEqual([0.1, 97, 0.2, 106, Infinity, 109]);
  });

  test('leave out a route that is new or was reset, and hold if none is left', () => {
    const [steady, reset] = [series('a', [1, 2, 3]), series('b', [50, 50, 50])];
    const after = [...series('a', [2, 4, 6]), ...series('b', [1, 1, 1]), ...series('c', [9, 9, 9])];
    expect(countsOf(between([...steady, ...reset], after)).at(-1)).toEqual([Infinity, 3]);
    expect(between(reset, series('b', [1, 1, 1])).hold).toMatch(/reset/);
  });

  test('of different edges are merged on those that they share', () => {
    const edges = ['0.05', '0.2', '+Inf'];
    const before = [...series('a', [0, 0, 0]), ...series('b', [0, 0, 0], edges)];
    const after = [...series('a', [1, 2, 3]), ...series('b', [1, 2, 3], edges)];
    expect(countsOf(between(before, after)).flat()).toEqual([0.2, 4, Infinity, 6]);
  });

  test('never fall from one edge to the next, and are no use without +Inf', () => {
    expect(countsOf(between(series('a', [0, 0, 0]), series('a', [5, 4, 4]))).at(-1)).toEqual([Infinity, 5]);
    expect(between(series('a', [0, 0]), series('a', [5, 6])).hold).toMatch(/\+Inf/);
  });

  test("are told from a summary's quantiles", () => {
    expect(between([], [['quantile="0.99"', 0.2]])).toBeNull();
  });

  test('in milliseconds have their edges scaled exactly, and not their counts', () => {
    expect(inSeconds('latency', 'le="700",a="b"', 5, 0.001)).toEqual(['a="b",le="0.7"', 5]);
    expect(inSeconds('latency', 'a="b"', 500, 0.001)).toEqual(['a="b"', 0.5]);
  });
});

test('a quantile of an exponential tail is found between wide edges', () => {
  const histogram = [0.01, 0.1, 1, Infinity].map((leSeconds) => ({
    leSeconds,
    count: 1e6 * (1 - Math.exp(-leSeconds / 0.01)),
  }));
  expect(quantileSeconds(histogram, 0.99)).toBeCloseTo(0.01 * Math.log(100), 4);
});

test.each(['request_seconds', 'request_seconds_bucket{route="a"}'])(
  'an exporter finds the histogram by %s',
  async (latency) => {
    let seconds = 0;
    const url = await serve((_, response) => {
      const buckets = series('a', [90, 99, 100]).map(
        ([labels, rate]) => `request_seconds_bucket{${labels}} ${rate * seconds}`,
      );
      response.end([`requests_total ${100 * seconds}`, ...buckets, `request_seconds_sum ${seconds}`, ''].join('\n'));
    });
    const source = await open(
      { type: 'exporter', url, processed: 'requests_total', latency },
      { clock: () => seconds * 1000 },
    );
    let result;
    for (; seconds < 4; seconds++) result = await source.read(never);
    expect(countsOf(readingOf(result)).flat()).toEqual([0.1, 90, 0.2, 99, Infinity, 100]);
    expect(readingOf(result)).not.toHaveProperty('latencySeconds');
  },
);

describe('PromQL', () => {
  test('looks for the buckets of a plain selector only', () => {
    expect(withBuckets('t{a="}"}')).toBe('t{a="}"} or t_bucket{a="}"}');
    for (const query of ['t_bucket', 'max(t)', 't{a="1"} / u{a="1"}']) expect(withBuckets(query)).toBe(query);
  });

  test('refuses a rate of buckets, but not a quantile made of one', async () => {
    expect(givesBuckets('histogram_quantile(0.99, rate(t_bucket[1m]))')).toBe(false);
    const source = open({
      type: 'prometheus',
      url: 'http://127.0.0.1:1',
      processed: 'n',
      latency: 'rate(t_bucket[1m])',
    });
    await expect(source).rejects.toThrow(/makes a rate/);
  });
});
