// Jobs of several partitions, looked at twice a second.
import { describe, expect, test } from 'vitest';
import { PolledCounters } from '../../node/metrics/polled-counters.ts';
import { SeriesMeter } from '../../node/metrics/series-meter.ts';
import { seededRandom } from '../../node/model/random.ts';
import { recordingLog } from '../support/helpers.ts';
import { expectWithin, readingOf } from './support.ts';

/** A list is one series for each partition, with none for undefined. A number is one series without labels. */
function seriesOf(values) {
  if (values instanceof Map) return values;
  if (!Array.isArray(values)) return new Map([['', values]]);
  return new Map(values.flatMap((value, i) => (value === undefined ? [] : [[`partition="${i}"`, value]])));
}
const snapshotOf = (figures) => Object.fromEntries(Object.entries(figures).map(([key, all]) => [key, seriesOf(all)]));

/** `figuresAt` takes seconds. Gives a function from a time to the reading that ends then. */
function watch(figuresAt, { stepSeconds = 0.5, log = undefined } = {}) {
  const meter = new SeriesMeter('clicks', 15_000, log);
  let [seconds, before] = [0, snapshotOf(figuresAt(0))];
  const readings = [];
  function until(endSeconds) {
    for (; seconds < endSeconds; seconds += stepSeconds) {
      const after = snapshotOf(figuresAt(seconds + stepSeconds));
      readings.push(meter.between(before, after, { fromMs: seconds * 1000, toMs: (seconds + stepSeconds) * 1000 }));
      before = after;
    }
    return readings.at(-1);
  }
  return Object.assign(until, { readings });
}

const since = (s, startSeconds) => Math.max(0, s - startSeconds);

describe('the delay', () => {
  test('is that of a slow partition, beside a fast one', () => {
    const reading = watch((s) => ({ processed: [10_000 * s, 100 * s], backlog: [50, 3000] }))(2);
    expect(reading).toMatchObject({ delaySeconds: 30, backlog: 3050, throughput: 10_100 });
  });

  test('of a hot partition goes by its own rate', () => {
    const reading = watch((s) => ({ processed: [10_000 * s, 100 * s, 100 * s], backlog: [5000, 0, 0] }))(2);
    expect(reading.delaySeconds).toBe(0.5);
  });

  test('is paired by the labels that have values in common', () => {
    const named = (labels, values) => new Map(values.map((value, i) => [labels(i), value]));
    const until = watch((s) => ({
      processed: named((i) => `instance="app",task="${i}",topic="${'aab'[i]}"`, [5000 * s, 5000 * s, 100 * s]),
      backlog: named((i) => `instance="lags",topic="${'ab'[i]}"`, [1000, 700]),
    }));
    expect(until(2).delaySeconds).toBe(7);
  });

  test.for([
    ['while records come', (s) => 100 * since(s, 10)],
    ['while a trickle comes', (s) => 2 + Math.floor(since(s, 10) / 3)],
    ['with none coming', () => 40],
  ])('of a stuck partition is about the time that it has been stuck, %s', ([, backlogAt]) => {
    const until = watch((s) => ({ processed: [10_000 * s, 100 * Math.min(s, 10)], backlog: [50, backlogAt(s)] }));
    expect(until(10.5).delaySeconds).toBeLessThanOrEqual(1);
    expectWithin(until(20).delaySeconds, 10, 0.1);
    expectWithin(until(70).delaySeconds, 60, 0.02);
  });

  test.for([
    ['beside a fast one', 1000],
    ['of a quiet job', 0],
  ])('of a quiet partition %s is how long its records wait', ([, rate]) => {
    // Three records come every 10 s, and leave a second later.
    const [come, gone] = [(s) => 3 * Math.floor(s / 10), (s) => 3 * Math.floor(since(s, 1) / 10)];
    const until = watch((s) => ({ processed: [rate * s, gone(s)], backlog: [0, come(s) - gone(s)] }));
    until(60);
    expect(Math.max(...until.readings.map(({ delaySeconds }) => delaySeconds))).toBe(0.5);
  });

  test('of a slow job with a long queue is the time that records take to pass it', () => {
    expectWithin(watch((s) => ({ processed: 4 * s, backlog: 240 }))(200).delaySeconds, 60, 0.1);
  });

  test("does not grow for a transaction's marker", () => {
    expect(watch((s) => ({ processed: [1000 * s, 5], backlog: [0, 1] }))(60).delaySeconds).toBe(0.001);
  });

  test('of an abandoned partition counts for ten minutes, and again once it moves', () => {
    const { log, lines } = recordingLog();
    const figuresAt = (s) => ({ processed: [1000 * s, 5], backlog: [10, s < 700 ? 500 : 501] });
    const until = watch(figuresAt, { stepSeconds: 5, log });
    expect(until(600)).toMatchObject({ delaySeconds: 600, hold: expect.stringMatching(/partition="1".* is stuck/) });
    expect(until(695)).toMatchObject({ delaySeconds: 0.01, partial: true });
    expect(until.readings.at(-1)).not.toHaveProperty('hold');
    expect(lines).toHaveLength(1);
    expect(until(700).delaySeconds).toBe(700);
  });

  test('of a job that is stuck as a whole goes on counting', () => {
    expect(watch(() => ({ processed: 5, backlog: 500 }), { stepSeconds: 50 })(5000).delaySeconds).toBe(5000);
  });
});

describe('series of backlog that share one counter', () => {
  test('each get an even share of it', () => {
    expect(watch((s) => ({ processed: 1000 * s, backlog: [0, 0, 0, 2500] }))(2).delaySeconds).toBe(10);
  });

  test('are not late for being steady, or for wavering', () => {
    const random = seededRandom(1);
    const wavering = () => Array.from({ length: 20 }, () => Math.floor(50 * random()));
    const until = watch((s) => ({ processed: 21_000 * s, backlog: [10, ...wavering()] }));
    until(120);
    expect(until.readings.filter(({ delaySeconds, hold }) => delaySeconds > 0.1 || hold)).toEqual([]);
  });

  test('show a small one that is stuck, since it alone rises', () => {
    expect(watch((s) => ({ processed: 30_000 * s, backlog: [5, 5, 10 * since(s, 10)] }))(30).delaySeconds).toBe(20);
  });

  test('are not taken for stuck if all fall behind together', () => {
    expectWithin(watch((s) => ({ processed: 990 * s, backlog: [5 * s, 5 * s] }))(30).delaySeconds, 0.3, 1e-9);
  });
});

describe('a series of backlog that is missing', () => {
  const from5 = (s, value, later = undefined) => (s < 5 ? value : later);

  test.for([-1, NaN, 2 ** 63])('as %d from the start leaves the others counted', (odd) => {
    const reading = watch((s) => ({ processed: 1000 * s, backlog: [odd, 10_000, 10_000] }))(2);
    expect(reading).toMatchObject({ delaySeconds: 20, backlog: 20_000, backlogGrowth: 0, partial: true });
    expect(reading).not.toHaveProperty('hold');
  });

  test.for([undefined, -1])('as %s is not drained while its counter goes on', (odd) => {
    const until = watch((s) => ({ processed: [1000 * s, 1000 * s], backlog: [10, from5(s, 10, odd)] }));
    expect(until(5)).toMatchObject({ backlogGrowth: 0, hold: expect.stringMatching(/`backlog` {partition="1"}/) });
    expect(until(100)).toHaveProperty('hold');
  });

  test('holds the caps for maxAge if its counter has left with it', () => {
    const until = watch((s) => ({ processed: [1000 * s, from5(s, 1000 * s)], backlog: [10, from5(s, 9000)] }));
    expect(until(19)).toMatchObject({ throughput: 1000, hold: expect.stringMatching(/vanished/) });
    expect(Object.keys(until(21))).not.toEqual(expect.arrayContaining([expect.stringMatching(/hold|partial/)]));
  });

  test.for([
    [10, false],
    [90_000, true],
  ])('with no counter of its own and %d records holds them past maxAge: %s', ([records, holds]) => {
    const until = watch((s) => ({ processed: 1000 * s, backlog: [10, from5(s, records)] }), { stepSeconds: 2 });
    expect('hold' in until(100)).toBe(holds);
    expect(until(620)).not.toHaveProperty('hold');
  });

  test('for a counter that never had one makes the reading partial', () => {
    expect(watch((s) => ({ processed: [1000 * s, 1000 * s], backlog: [10] }))(1).partial).toBe(true);
  });
});

describe('one odd counter among many', () => {
  const among = (oddAt) => (s) => ({ processed: [...Array(29).fill(100 * s + 1e6), oddAt(s)] });

  test.for([
    ['is reset', (s) => (s < 5 ? 1e6 + 100 * s : 100 * (s - 5)), 0],
    ['leaps', (s) => (s < 5 ? 0 : 1e12) + 100 * s, 1],
    ['is 0 once', (s) => (s === 5 ? 0 : 1e6 + 100 * s), 1],
    ['comes', (s) => (s < 5 ? undefined : 1e6 + 100 * s), 0],
    ['goes', (s) => (s < 5 ? 100 * s : undefined), 0],
    ['is NaN', () => NaN, 0],
  ])('that %s gives no false throughput', ([, oddAt, held]) => {
    const until = watch(among(oddAt));
    until(10);
    for (const { throughput } of until.readings) expectWithin(throughput, 3000, 0.034);
    expect(until.readings.filter(({ hold }) => hold)).toHaveLength(held);
  });

  test('is believed if it goes on that fast', () => {
    expect(watch((s) => ({ processed: 100 * s + 1e6 * since(s, 5) }))(6).throughput).toBe(1_000_100);
  });

  test('that is new is read although the old ones stand', () => {
    const counters = new PolledCounters({ job: 'clicks', intervalMs: 1000, cpuBusy: () => 0.5 }, 15_000);
    const look = (s) => snapshotOf({ processed: [1000 * Math.min(s, 5), s < 6 ? undefined : 700 * s] });
    const results = Array.from({ length: 12 }, (_, s) => counters.observe(look(s), s * 1000));
    expect(readingOf(results.at(-1)).throughput).toBe(700);
  });
});

describe('busy time', () => {
  const busyAfter = (busyAt, more = { backlog: 0 }) => {
    const until = watch((s) => ({ processed: 1000 * s, busy: busyAt(s), ...more }));
    return { ...until(10), all: until.readings.map(({ busy }) => busy) };
  };

  test.for([
    ['wavers', (s) => 0.95 + 0.01 * Math.sin(2 * s), 0.95],
    ['is saturated', () => 1, 1],
    ['is steady', () => 0.6, 0.6],
  ])('from a gauge that %s is its level, and never that of an idle job', ([, busyAt, level]) => {
    const { busy, hold, all } = busyAfter(busyAt);
    expectWithin(busy, level, 0.02);
    expect(hold).toBeUndefined();
    expect(all.filter((each) => each !== null && each < 0.5)).toEqual([]);
  });

  test('from a young counter is its gain', () => expectWithin(busyAfter((s) => 0.2 * s).busy, 0.2, 1e-9));

  test('from a gauge holds the caps if nothing else would warn', () => {
    expect(busyAfter(() => 0.6, {})).toMatchObject({ busy: 0.6, hold: expect.stringMatching(/`busy` is a gauge/) });
  });

  test('from a gauge in the wrong unit is unknown, with the remedy', () => {
    const reading = busyAfter((s) => 950 + 10 * Math.sin(2 * s));
    expect(reading).toMatchObject({ busy: null, hold: expect.stringMatching(/timeUnit/) });
  });

  test('holds the caps for maxAge if one of its series vanishes', () => {
    const until = watch((s) => ({ processed: 1000 * s, busy: [9 + s / 2, s < 5 ? 9 + s : undefined] }));
    expect([until(19).hold, until(21).hold]).toEqual(['`busy` {partition="1"} has vanished', undefined]);
  });

  test('a little back pressure long ago is none now', () => {
    expect(watch((s) => ({ processed: 1000 * s, backPressure: 0.4 }))(10).backPressure).toBe(0);
  });
});
