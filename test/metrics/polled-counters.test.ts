import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PolledCounters } from '../../node/metrics/polled-counters.ts';
import { seededRandom } from '../../node/model/random.ts';
import { expectWithin, readingOf, unknownFor } from './support.ts';

const one = (value) => new Map([['', value]]);

/** Looks once a second. `valuesAt(ms)` gives each series' value. */
function watch(valuesAt, { cpuBusyAt = undefined, maxAgeMs = 15_000, jitterMs = () => 0 } = {}) {
  let [tickMs, nowMs] = [0, 0];
  const cpuBusy = cpuBusyAt && (() => cpuBusyAt(nowMs));
  const counters = new PolledCounters({ job: 'clicks', intervalMs: 1000, cpuBusy }, maxAgeMs);
  const results = [];
  return {
    results,
    readings: () => results.flatMap((result) => result.readings ?? []),
    skip: (seconds) => (tickMs += seconds * 1000),
    until(seconds) {
      for (; tickMs <= seconds * 1000; tickMs += 1000) {
        nowMs = tickMs + jitterMs();
        const series = Object.entries(valuesAt(nowMs)).map(([key, value]) => [key, one(value)]);
        results.push(counters.observe(Object.fromEntries(series), nowMs));
      }
      return results.at(-1);
    },
  };
}

const stepped = (ms, periodMs, phaseMs = 0) => Math.floor((ms + phaseMs) / periodMs) * periodMs;

describe('values that refresh at every look', () => {
  test('one slow answer is no surge, and answers that are all slow still count', () => {
    const counters = new PolledCounters({ job: 'clicks', intervalMs: 1000 }, 15_000);
    const look = (trueMs, atMs = trueMs, slackMs = 0) =>
      counters.observe({ processed: one(trueMs) }, atMs, slackMs).readings?.[0];
    for (const ms of [1000, 2000, 3000, 4000]) look(ms);
    expect(look(5600, 5300, 300)).toMatchObject({ toMs: 4000, throughput: 1000 });
    expect(look(6100)).toMatchObject({ fromMs: 4000, toMs: 6100, throughput: 1000 });
    expect([7000, 8000, 9000].map((ms) => look(ms, ms, 300).toMs)).toEqual([6100, 8000, 9000]);
  });

  test('windows join up, and each is as long as it really was', () => {
    const random = seededRandom(1);
    const watcher = watch((ms) => ({ processed: ms }), { jitterMs: () => 300 * random() });
    watcher.until(30);
    const readings = watcher.readings();
    expect(readings).toHaveLength(29);
    readings.slice(1).forEach(({ fromMs }, i) => expect(fromMs).toBe(readings[i].toMs));
    for (const { throughput } of readings) expectWithin(throughput, 1000, 1e-9);
  });

  test('one look without a change is not taken for a period', () => {
    const watcher = watch((ms) => ({ processed: ms === 10_000 ? 9000 : ms }));
    watcher.until(30);
    for (const reading of watcher.readings()) expect(reading).toMatchObject({ throughput: 1000 });
    expect(watcher.readings().some(({ hold }) => hold)).toBe(false);
  });

  test('missed looks make one longer window', () => {
    const watcher = watch((ms) => ({ processed: ms }));
    watcher.until(5);
    watcher.skip(4);
    expect(readingOf(watcher.until(10))).toMatchObject({ fromMs: 5000, toMs: 10_000, throughput: 1000 });
  });
});

describe('values that refresh every several seconds', () => {
  const rhythms = fc.record({
    periodMs: fc.integer({ min: 1400, max: 10_000 }),
    phaseMs: fc.nat(10_000),
    seed: fc.nat(),
  });

  function watchRhythm({ periodMs, phaseMs, seed }) {
    const random = seededRandom(seed);
    const valuesAt = (ms) => ({ processed: stepped(ms, periodMs, phaseMs) });
    return watch(valuesAt, { cpuBusyAt: () => 0.5, jitterMs: () => 20 * random() });
  }

  test('never read as zero, and are within 2% after a minute', () => {
    const property = fc.property(rhythms, (rhythm) => {
      const watcher = watchRhythm(rhythm);
      const { throughput, toMs, hold } = readingOf(watcher.until(60));
      expectWithin(throughput, 1000, 0.02);
      expect(hold).toBeUndefined();
      const offBeatMs = (toMs + rhythm.phaseMs) % rhythm.periodMs;
      expect(Math.min(offBeatMs, rhythm.periodMs - offBeatMs)).toBeLessThan(550);
      for (const reading of watcher.readings()) expect(reading.throughput).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test('hold the caps for as long as the rate may be more than 5% off', () => {
    const property = fc.property(
      rhythms.filter(({ periodMs }) => periodMs > 2050),
      (rhythm) => {
        const watcher = watchRhythm(rhythm);
        watcher.until(60);
        for (const { throughput, hold } of watcher.readings()) if (!hold) expectWithin(throughput, 1000, 0.055);
      },
    );
    fc.assert(property, { seed: 2, numRuns: 150 });
  });

  test('are not read as zero between refreshes on a host whose CPU looks idle', () => {
    const watcher = watch((ms) => ({ processed: stepped(ms, 10_000, 9500) }), { cpuBusyAt: () => 0.01 });
    watcher.until(60);
    for (const { throughput } of watcher.readings()) expectWithin(throughput, 1000, 0.02);
  });

  test('at no steady pace are taken over a longer window', () => {
    const random = seededRandom(4);
    const refreshesMs = [0];
    while (refreshesMs.length < 100) refreshesMs.push(refreshesMs.at(-1) + 2000 + 2000 * random());
    const watcher = watch((ms) => ({ processed: refreshesMs.findLast((atMs) => atMs <= ms) }), {
      cpuBusyAt: () => 0.5,
    });
    watcher.until(200);
    for (const { throughput, hold } of watcher.readings().slice(40)) {
      expectWithin(throughput, 1000, 0.05);
      expect(hold).toBeUndefined();
    }
  });

  test('repeat the last reading, with its old time, in between', () => {
    const watcher = watch((ms) => ({ processed: stepped(ms, 5000, 500) }));
    expect(watcher.until(40)).toEqual(watcher.until(44));
  });

  test('come back from a stop without a burst', () => {
    const workedMs = (ms) => Math.min(ms, 40_000) + Math.max(0, ms - 80_000);
    const watcher = watch((ms) => ({ processed: workedMs(stepped(ms, 5000)), heartbeat: stepped(ms, 5000) }));
    expect(readingOf(watcher.until(70)).throughput).toBe(0);
    expectWithin(readingOf(watcher.until(120)).throughput, 1000, 0.02);
    for (const { throughput } of watcher.readings()) expect(throughput).toBeLessThan(1050);
  });
});

describe('a counter that stands still', () => {
  const stopsAt10 = (ms) => Math.min(ms, 10_000);

  test('is a stall, shown within two looks, if the backlog grows', () => {
    const watcher = watch((ms) => ({ processed: stopsAt10(ms), backlog: ms - stopsAt10(ms) }), { cpuBusyAt: () => 1 });
    expect(readingOf(watcher.until(12))).toMatchObject({ throughput: 0, backlog: 2000, backlogGrowth: 1000 });
  });

  test('is idle for as long as the heartbeat goes on, however busy the host', () => {
    const watcher = watch((ms) => ({ processed: stopsAt10(ms), heartbeat: ms }), { cpuBusyAt: () => 0.9 });
    const reading = readingOf(watcher.until(100));
    expect(reading).toMatchObject({ throughput: 0, toMs: 100_000 });
    expect(reading.hold).toBeUndefined();
  });

  test('is idle, but lowers no cap, if only a quiet CPU says so; and is frozen once the CPU is busy again', () => {
    const cpuBusyAt = (ms) => (ms > 10_000 && ms <= 100_000 ? 0.1 : 0.6);
    const watcher = watch((ms) => ({ processed: stopsAt10(ms) }), { cpuBusyAt });
    expect(readingOf(watcher.until(100))).toMatchObject({ throughput: 0, hold: expect.stringMatching(/heartbeat/) });
    expect(watcher.until(116)).toEqual(unknownFor(/stopped moving/));
  });

  test('is frozen, and never zero, if the CPU goes on working', () => {
    const watcher = watch((ms) => ({ processed: stopsAt10(ms) }), { cpuBusyAt: () => 0.6 });
    expect(readingOf(watcher.until(25))).toMatchObject({ throughput: 1000, toMs: 10_000 });
    expect(watcher.until(26)).toEqual(unknownFor(/stopped moving/));
  });

  test('gives no burst when it thaws', () => {
    const watcher = watch((ms) => ({ processed: ms < 20_000 ? stopsAt10(ms) : ms }), { cpuBusyAt: () => 0.6 });
    watcher.until(30);
    for (const { throughput } of watcher.readings()) expect(throughput).toBe(1000);
  });

  test('gives no burst when it thaws after it was taken for idle', () => {
    const watcher = watch((ms) => ({ processed: ms < 20_000 ? stopsAt10(ms) : ms }), { cpuBusyAt: () => 0.01 });
    watcher.until(30);
    for (const { throughput } of watcher.readings()) expect(throughput).toBeLessThanOrEqual(1000);
  });

  test('is zero until maxAge and then unknown, with no witness at all', () => {
    const watcher = watch((ms) => ({ processed: stopsAt10(ms) }));
    expect(readingOf(watcher.until(25)).throughput).toBe(0);
    expect(watcher.until(26)).toEqual(unknownFor(/stopped moving/));
  });

  test('from the start is idle once a slow refresh is ruled out', () => {
    const watcher = watch((ms) => ({ processed: 0, heartbeat: ms }));
    expect(watcher.until(5).kind).toBe('unknown');
    expect(readingOf(watcher.until(16)).throughput).toBe(0);
  });
});

test('a trickle of records gives no burst and holds no cap', () => {
  const random = seededRandom(3);
  let records = 0;
  const watcher = watch((ms) => ({ processed: (records += random() < 0.3 ? 1 : 0), heartbeat: ms }));
  watcher.until(600);
  const readings = watcher.readings();
  for (const { throughput } of readings) expect(throughput).toBeLessThanOrEqual(1);
  expect(readings.length).toBeGreaterThan(550);
  expect(readings.filter(({ hold }) => hold)).toEqual([]);
});
