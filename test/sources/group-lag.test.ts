import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GroupLag } from '../../node/engines/kafka/group-lag.ts';
import { withLag } from '../../node/engines/kafka/kafka-source.ts';
import { expectWithin } from './support.ts';

/** Looks once a second, except where `offsetsAt(ms)` gives no partitions. Gives all that came of it. */
function watch(seconds, offsetsAt) {
  const group = new GroupLag(1000, 180_000);
  return Array.from({ length: seconds + 1 }, (_, second) => {
    const partitions = offsetsAt(second * 1000);
    return partitions && group.observe(new Map(Object.entries(partitions)), second * 1000);
  }).filter(Boolean);
}

const lastCommitMs = (ms, periodMs, phaseMs = 0) => Math.floor((ms + phaseMs) / periodMs) * periodMs - phaseMs;

test('consumers that keep up show no lag, whenever each of them commits', () => {
  const rhythms = fc.tuple(
    fc.integer({ min: 200, max: 60_000 }),
    fc.array(fc.nat(60_000), { minLength: 1, maxLength: 4 }),
  );
  const property = fc.property(rhythms, ([periodMs, phasesMs]) => {
    const windows = watch(300, (ms) =>
      phasesMs.map((phaseMs) => ({ end: 1e6 + ms, committed: 1e6 + lastCommitMs(ms, periodMs, phaseMs) })),
    );
    expect(windows.length).toBeGreaterThan(2);
    expect(
      windows.filter(({ consumed, lag, stalled }) => consumed !== 1000 * phasesMs.length || lag || stalled),
    ).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a consumer that falls behind shows its own speed, not that of the input', () => {
  const last = watch(100, (ms) => [{ end: ms, committed: 0.8 * lastCommitMs(ms, 10_000, 500) }]).at(-1);
  expectWithin(last.consumed, 800, 1e-9);
  expectWithin(last.lagGrowth, 200, 1e-9);
  expectWithin(last.lag, 20_000, 0.05);
});

test('one stalled partition shows soon after its commit was due, and its late commit is no burst', () => {
  const windows = watch(120, (ms) => [
    { end: ms, committed: lastCommitMs(ms, 5000, 500) },
    { end: ms, committed: lastCommitMs(ms > 50_000 && ms < 90_000 ? 50_000 : ms, 5000, 500) },
  ]);
  expect(windows.find(({ stalled }) => stalled)).toMatchObject({ toMs: 59_000, lag: 9500 });
  expect(windows.at(-1)).toMatchObject({ stalled: false, lag: 0 });
  for (const { consumed } of windows) expect(consumed).toBeLessThanOrEqual(2000);
});

test('a group that never commits again is found stalled', () => {
  expect(watch(100, (ms) => [{ end: ms, committed: 0 }]).at(-1)).toMatchObject({ consumed: 0, lag: 100_000 });
});

test("a transaction's marker on an idle topic is no lag, and nor is the first record after a long silence", () => {
  const windows = watch(400, (ms) => [ms < 395_000 ? { end: 101, committed: 100 } : { end: 150, committed: 100 }]);
  expect(windows.length).toBeGreaterThan(300);
  for (const window of windows) expect(window).toMatchObject({ lag: 0, stalled: false });
});

test('a commit that came during an outage is not trusted to show the lag', () => {
  const offsetsAt = (ms) =>
    ms > 40_000 && ms < 62_000 ? null : [{ end: ms, committed: lastCommitMs(ms, 5000) - 9000 }];
  for (const { lag } of watch(100, offsetsAt)) expect(lag).toBe(8000);
});

test.for([
  ['rewound', [{ end: 100, committed: 0 }]],
  ['on a new topic of the same name', [{ end: 5, committed: null }]],
  ['given another partition', [100, 0].map((end) => ({ end, committed: end }))],
])('a group that is %s starts afresh', ([, later]) => {
  expect(watch(3, (ms) => (ms < 3000 ? [{ end: 100, committed: 100 }] : later)).at(-1)).toBe('reset');
});

test("another source's reading takes the lag in its own unit, and all of it when nothing moves", () => {
  const group = { throughput: 1000, backlog: 3000, backlogGrowth: 100 };
  expect(withLag({ throughput: 250, backlog: 1 }, group)).toEqual({ throughput: 250, backlog: 750, backlogGrowth: 25 });
  expect(withLag({ throughput: 0 }, { ...group, hold: 'late' })).toMatchObject({ backlog: 3000, hold: 'late' });
});
