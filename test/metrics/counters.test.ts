import { describe, expect, test } from 'vitest';
import { increase } from '../../node/metrics/counters.ts';
import { SeriesMeter } from '../../node/metrics/series-meter.ts';
import { StampedCounters } from '../../node/metrics/stamped-counters.ts';
import { readingOf, unknownFor } from './support.ts';

const snapshot = (series) =>
  Object.fromEntries(Object.entries(series).map(([key, values]) => [key, new Map(Object.entries(values))]));
const between = (before, after) =>
  new SeriesMeter('clicks', 15_000).between(snapshot(before), snapshot(after), { fromMs: 0, toMs: 2000 });

test.for([
  [100, 150, 50],
  [100, 100, 0],
  [1e9, 1e9 - 64, 0],
  [100, 3, null],
  [100, NaN, null],
  [NaN, 100, null],
  [100, Infinity, null],
])('from %d to %d a counter gains %s', ([before, after, gain]) => expect(increase(before, after)).toBe(gain));

describe('a reading', () => {
  test('adds records up and takes the highest share of time', () => {
    const reading = between(
      { processed: { a: 0, b: 50 }, backlog: { a: 10, b: 10 }, busy: { a: 100, b: 0 }, backPressure: { a: 0 } },
      { processed: { a: 100, b: 350 }, backlog: { a: 4, b: 6 }, busy: { a: 100.5, b: 1.5 }, backPressure: { a: 2.1 } },
    );
    expect(reading).toMatchObject({ throughput: 200, backlog: 10, backlogGrowth: -5, busy: 0.75, backPressure: 1 });
  });

  test.for([
    ['is reset while the sum still grows', { a: 1, b: 900 }],
    ['comes', { a: 200, b: 200, c: 1e6 }],
    ['is replaced', { a: 200, c: 200 }],
  ])('holds the caps if one series of two %s', ([, processed]) => {
    expect(between({ processed: { a: 100, b: 100 } }, { processed }).hold).toMatch(/`processed`/);
  });

  test('is not given if every series is reset or replaced', () => {
    expect(between({ processed: { a: 100, b: 100 } }, { processed: { a: 1, c: 200 } })).toBeNull();
  });

  test('takes nothing from a counter of time that steps back or is NaN', () => {
    const before = { processed: { a: 0 }, busy: { a: 10, b: 1 }, backPressure: { a: 5 } };
    const after = { processed: { a: 2 }, busy: { a: NaN, b: 2 }, backPressure: { a: 4.99 } };
    expect(between(before, after)).toMatchObject({ busy: 0.5, backPressure: null });
  });

  test.for([{}, { a: NaN }, { b: -1 }])('holds the caps if the backlog is %o', (backlog) => {
    const reading = between({ processed: { a: 0 } }, { processed: { a: 2 }, backlog });
    expect(reading).toMatchObject({ backlog: null, hold: expect.stringContaining('`backlog`') });
  });
});

describe('samples with timestamps', () => {
  /** Each series as [value, stampMs]. */
  const points = (series) => ({
    processed: new Map(Object.entries(series).map(([name, [value, stampMs]]) => [name, { value, stampMs }])),
  });

  test('are timed by their own clock and placed on ours', () => {
    const counters = new StampedCounters('clicks', 15_000);
    counters.observe(points({ a: [0, 500_000] }), 100, 500_300);
    const result = counters.observe(points({ a: [4000, 504_000] }), 5100, 505_300);
    expect(readingOf(result)).toMatchObject({ throughput: 1000, fromMs: -200, toMs: 3800 });
  });

  test('of targets that are scraped out of step each keep their own rate', () => {
    const counters = new StampedCounters('clicks', 15_000);
    counters.observe(points({ a: [0, 0], b: [0, 1000] }), 1000, 1000);
    expect(counters.observe(points({ a: [200, 2000], b: [0, 1000] }), 2000, 2000).kind).toBe('unknown');
    const result = counters.observe(points({ a: [400, 4000], b: [30, 4000] }), 4000, 4000);
    expect(readingOf(result).throughput).toBeCloseTo(110);
  });

  test('from the future end now, and a clock that steps back starts afresh', () => {
    const counters = new StampedCounters('clicks', 15_000);
    counters.observe(points({ a: [0, 90_000] }), 0, 0);
    expect(readingOf(counters.observe(points({ a: [5, 91_000] }), 1000, 1000)).toMs).toBe(1000);
    expect(counters.observe(points({ a: [10, 2000] }), 2000, 2000)).toEqual(unknownFor(/reset/));
    expect(readingOf(counters.observe(points({ a: [15, 3000] }), 3000, 3000)).throughput).toBe(5);
  });
});
