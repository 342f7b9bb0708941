import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GroupLag } from '../../../node/engines/kafka/group-lag.ts';
import { expectWithin } from '../../metrics/support.ts';

/** Looks once a second, except where `offsetsAt(ms)` gives no partitions, and gives the windows. */
function watch(seconds, offsetsAt, skipsAborted = false) {
  const group = new GroupLag({ intervalMs: 1000, maxAgeMs: 180_000, skipsAborted });
  return Array.from({ length: seconds + 1 }, (_, second) => {
    const entries = Object.entries(offsetsAt(second * 1000) ?? []).map(([name, offsets]) => {
      const isAsked = offsets && group.needsStart(name, offsets, second * 1000);
      return [name, offsets && { ...offsets, start: isAsked ? offsets.start : undefined }];
    });
    return entries.length > 0 && group.observe(new Map(entries), second * 1000);
  }).filter(Boolean);
}

const lastCommitMs = (ms, periodMs, phaseMs = 0) => Math.floor((ms + phaseMs) / periodMs) * periodMs - phaseMs;

/** A record each millisecond, read `behindMs` late, with a commit just before every fifth look. */
const steady = (ms, behindMs = 0) => ({ end: 1e7 + ms, committed: 1e7 + lastCommitMs(ms, 5000) - behindMs });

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
      windows.filter((it) => it.consumed !== 1000 * phasesMs.length || it.lag || it.delaySeconds || it.stalled.length),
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
  expect(windows.find(({ stalled }) => stalled.length > 0)).toMatchObject({
    toMs: 59_000,
    lag: 9500,
    stalled: ['1'],
    delaySeconds: expect.closeTo(9.5, 1),
  });
  expect(windows.at(-1)).toMatchObject({ stalled: [], lag: 0 });
  for (const { consumed } of windows) expect(consumed).toBeLessThanOrEqual(2000);
});

test('a group that never commits again is found stalled', () => {
  expect(watch(100, (ms) => [{ end: ms, committed: 0 }]).at(-1)).toMatchObject({ consumed: 0, lag: 100_000 });
});

test("a transaction's marker on an idle topic is no lag, and nor is the first record after a long silence", () => {
  const windows = watch(400, (ms) => [ms < 395_000 ? { end: 101, committed: 100 } : { end: 150, committed: 100 }]);
  expect(windows.length).toBeGreaterThan(300);
  for (const window of windows) expect(window).toMatchObject({ lag: 0, stalled: [] });
});

test('a commit that came during an outage is not trusted to show the lag', () => {
  const offsetsAt = (ms) =>
    ms > 40_000 && ms < 62_000 ? null : [{ end: ms, committed: lastCommitMs(ms, 5000) - 9000 }];
  for (const { lag } of watch(100, offsetsAt)) expect(lag).toBe(8000);
});

test('the latest partition gives the delay, however little it carries', () => {
  const thin = (ms) => ({ end: 1e4 + ms / 100, committed: 1e4 + lastCommitMs(ms, 5000) / 100 - 600 });
  const windows = watch(100, (ms) => [thin(ms), ...Array(47).fill(steady(ms))]);
  expect(windows.length).toBeGreaterThan(15);
  for (const { delaySeconds } of windows) expectWithin(delaySeconds, 59, 0.01);
});

test('records are dated by when they came, though the input has since changed its pace many times', () => {
  // Ten records a millisecond for 20 s of each minute, and a tenth of one otherwise.
  const end = (ms) => Math.floor(ms / 60_000) * 204_000 + Math.min(ms % 60_000, 20_000) * 9.9 + (ms % 60_000) / 10;
  const windows = watch(900, (ms) => [{ end: end(ms), committed: end(Math.max(0, lastCommitMs(ms, 5000) - 300_000)) }]);
  for (const { delaySeconds } of windows.slice(-100)) expectWithin(delaySeconds, 299, 0.01);
});

test('a few records on a quiet partition are as late as they have waited', () => {
  const windows = watch(130, (ms) => [steady(ms), { end: ms < 100_000 ? 7 : 10, committed: 7 }]);
  expect(windows.at(-1)).toMatchObject({ delaySeconds: expect.closeTo(30.3, 1), stalled: ['1'], consumed: 1000 });
});

test.for([
  ['set to the end', (ms) => steady(ms, ms < 50_000 ? 1_800_000 : 0), 0],
  ['set a minute on', (ms) => steady(ms, ms < 50_000 ? 61_000 : 0), 0],
  ['set back', (ms) => steady(ms, ms < 50_000 ? 0 : 601_000), 600],
  [
    'on a new topic',
    (ms) => (ms < 50_000 ? steady(ms) : { end: ms - 50_000, committed: lastCommitMs(ms - 50_000, 5000) || null }),
    0,
  ],
])(
  'a partition that is %s leaves the throughput true, and delays a reading by a commit at most',
  ([, odd, delaySeconds]) => {
    const windows = watch(100, (ms) => [steady(ms), odd(ms)]);
    for (const { consumed, fromMs, toMs } of windows) expect([consumed, toMs - fromMs <= 10_000]).toEqual([2000, true]);
    expect(windows.at(-1)).toMatchObject({ delaySeconds: expect.closeTo(delaySeconds, 1), unmeasured: [] });
  },
);

test('a catch-up at ten times the input is believed from its second window on', () => {
  const windows = watch(100, (ms) => [steady(ms, 1e6 - 9 * Math.max(0, lastCommitMs(ms, 5000) - 50_000))]);
  expect(windows.slice(-11, -8).map(({ consumed }) => consumed)).toEqual([1000, 1000, 10_000]);
});

test('records that retention removed are neither lag nor throughput', () => {
  const windows = watch(100, (ms) => [steady(ms), { end: 9e5, committed: 5, start: ms < 50_000 ? 0 : 9e5 }]);
  expect(windows.find(({ toMs }) => toMs > 40_000)).toMatchObject({ lag: 899_995, stalled: ['1'] });
  expect(windows.at(-1)).toMatchObject({ lag: 0, delaySeconds: 0, stalled: [] });
  for (const { consumed } of windows) expect(consumed).toBe(1000);
});

test.for([
  ['is empty', () => ({ end: 0 }), { delaySeconds: 0, partial: false }],
  ['has lost all to retention', () => ({ end: 500, start: 500 }), { delaySeconds: 0, partial: false }],
  ['has only old records', () => ({ end: 500, start: 0 }), { delaySeconds: 0, partial: true }],
  ['gets records', (ms) => ({ end: ms, start: 0 }), { delaySeconds: expect.closeTo(60, 1), lag: 60_000 }],
])('a partition that has no commit and %s', ([, offsetsAt, wanted]) => {
  const last = watch(60, (ms) => [steady(ms), { ...offsetsAt(ms), committed: null }]).at(-1);
  expect(last).toMatchObject({ ...wanted, consumed: 1000 });
});

test('under read_committed one uncommitted tail may be an aborted transaction, and a second is a stall', () => {
  const offsetsAt = (ms) => [steady(ms), { end: ms < 20_000 ? 100 : ms < 80_000 ? 151 : 202, committed: 99 }];
  const windows = watch(100, offsetsAt, true);
  const before = windows.filter(({ toMs }) => toMs < 80_000);
  for (const window of before) expect(window).toMatchObject({ delaySeconds: 0, stalled: [] });
  expect(before.at(-1).partial).toBe(true);
  expectWithin(windows.at(-1).delaySeconds, 21, 0.01);
  expectWithin(watch(70, offsetsAt).at(-1).delaySeconds, 51, 0.01);
});

test('a partition that does not answer keeps its figures, and the others go on showing theirs', () => {
  const isDown = (ms) => ms > 30_000 && ms < 70_000;
  const windows = watch(100, (ms) => [
    steady(ms, Math.max(0, lastCommitMs(ms, 5000) - 40_000) / 2),
    isDown(ms) ? null : steady(ms, 4000),
  ]);
  const at = (ms) => windows.find(({ toMs }) => toMs === ms);
  expect(at(35_000)).toMatchObject({ consumed: 2000, delaySeconds: expect.closeTo(3, 1), unmeasured: ['1'] });
  expect(at(65_000)).toMatchObject({ consumed: 1500, delaySeconds: expect.closeTo(11.5, 1), unmeasured: ['1'] });
  expect(windows.at(-1)).toMatchObject({ consumed: 1500, unmeasured: [] });
});

test('a new partition is unmeasured for one window, and blinds none', () => {
  const windows = watch(40, (ms) => (ms < 22_000 ? [steady(ms)] : [steady(ms), steady(ms)]));
  expect(windows.slice(-5, -2).map(({ consumed, unmeasured }) => [consumed, unmeasured])).toEqual([
    [1000, []],
    [1000, ['1']],
    [2000, []],
  ]);
});
