import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readCpuCurve } from '../../node/config/csv/cpu-curve-file.ts';
import { speedAtWatts, wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { curveCsv, mostEfficient, pointsOf } from '../../node/tools/sweep/findings.ts';
import { sweep } from '../../node/tools/sweep/sweep.ts';
import { burnWorkload } from '../../node/tools/sweep/workloads.ts';
import { scratchDir, until } from '../support/helpers.ts';

/** A host at full load on a virtual clock. `power` and `work` amend its readings, by the time. */
async function swept(cpu, { plan, staleMs = 0, power, work, abortMs = Infinity } = {}) {
  const controller = new AbortController();
  const history = [];
  let [nowMs, capWatts] = [0, null];
  const wattsOf = (cap) => Math.min(cap ?? Infinity, wattsAtSpeed(cpu, 1));
  const gate = {
    obstacle: null,
    bounds: { allowanceWatts: null },
    enforce: ({ lease }) => ({ refusal: null, capWatts: (capWatts = lease?.capWatts ?? null) }),
    read: () => ({ watts: wattsOf(capWatts), cpuBusy: 1, throttled: false, capWatts, ...power?.(nowMs) }),
  };
  const read = async () => {
    const toMs = nowMs - staleMs;
    const throughput = 1000 * speedAtWatts(cpu, wattsOf(history[toMs / 1000 - 1]));
    return { kind: 'good', fromMs: toMs - 1000, toMs, throughput, flatOut: true, ...work?.(nowMs) };
  };
  const pause = async () => {
    history.push(capWatts);
    if ((nowMs += 1000) >= abortMs) controller.abort();
  };
  const result = await sweep(
    { stepShare: 0.05, leastSpeed: 0.25, settleMs: 2000, measureMs: 3000, leaseMs: 10_000, ...plan },
    { gate, workload: { read }, clock: () => nowMs, pause, signal: controller.signal, onStep() {} },
  );
  expect(capWatts).toBeNull();
  return { ...result, points: pointsOf(result.steps), lowestCap: Math.min(...history.map((cap) => cap ?? Infinity)) };
}

test.each([
  ['a Xeon 4316', XEON_4316, 0, 0.834],
  ['a Xeon E3', XEON_E3_1240L, 0, 0.617],
  ['a Xeon 4316 through metrics that are 10 s old', XEON_4316, 10_000, 0.834],
])('recovers the curve of %s, and stops before its cliff', async (_, cpu, staleMs, bestSpeed) => {
  const { points, ending, lowestCap } = await swept(cpu, { staleMs });
  expect(ending.kind).toBe('complete');
  expect(Math.abs(mostEfficient(points).speed - bestSpeed)).toBeLessThan(0.05);
  expect(speedAtWatts(cpu, lowestCap)).toBeGreaterThan(0.2);

  const file = path.join(scratchDir(), 'curve.csv');
  fs.writeFileSync(file, curveCsv(points, 'modelled'));
  const found = readCpuCurve(file);
  for (const speed of [0.3, 0.5, 0.7, 0.9])
    expect(wattsAtSpeed(found, speed) / wattsAtSpeed(cpu, speed)).toBeCloseTo(1, 1);
});

test('keeps above power.floorWatts', async () => {
  const { lowestCap, ending } = await swept(XEON_4316, { plan: { floorWatts: 100 } });
  expect(lowestCap).toBeGreaterThanOrEqual(100);
  expect(ending.reason).toMatch(/floor/);
});

test.each([
  [/not at full load/, { work: () => ({ flatOut: false }) }],
  [/unknown: gone/, { work: (ms) => ms > 20_000 && { kind: 'unknown', reason: 'gone' } }],
  [/nothing new/, { power: () => ({ watts: null }) }],
  [/heat/, { power: (ms) => ({ throttled: ms > 20_000 }) }],
  [/interrupted/, { abortMs: 20_000 }],
])('ends early with the limits back: %s', async (reason, trouble) => {
  expect((await swept(XEON_4316, trouble)).ending).toEqual({ kind: 'cut', reason: expect.stringMatching(reason) });
});

test('the built-in load does work', async () => {
  const workload = burnWorkload(monotonicMs);
  onTestFinished(() => workload.close());
  await until(async () => (await workload.read()).throughput > 0);
});
