import { describe, expect, test } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { sum } from '../../node/model/numbers.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { averageWatts } from '../../node/model/cpu-curve.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';

const WAIT = 20;
const PEAKS = [1000, 1250, 1600];
const RATE = 600;
const uncappedWatts = PEAKS.map((peak) => averageWatts(XEON_4316, RATE / peak, 1));
const wattsFor = (rate) => PEAKS.map((peak) => wattsAtSpeed(XEON_4316, rate / peak));

/** Without noise, and by default with an objective so lax that tokens never run short, as in the thesis. */
function run(strategy, { seconds, search, during, ...scenario }) {
  const job = new ModelledJob({ lanes: [PEAKS.map((peakRate) => new ModelledHost({ cpu: XEON_4316, peakRate }))] });
  const changes = [];
  const outcome = simulate({
    job,
    rateAt: () => RATE,
    durationSeconds: seconds,
    control: controlSchema.parse({ mode: 'enforce', strategy, search: { wait: `${WAIT}s`, ...search } }),
    maxDelaySeconds: 1e6,
    seed: 1,
    loadNoise: 0,
    instruments: { meterNoise: 0 },
    eachInterval(moment) {
      during?.(moment);
      const caps = job.hosts.map((host) => host.capWatts);
      if (caps.join() !== changes.at(-1)?.caps.join()) changes.push({ seconds: moment.seconds, caps });
    },
    ...scenario,
  });
  const [first, last] = [changes[1], changes.at(-1)];
  const lifts = changes.slice(1).filter(({ caps }) => caps.every((cap) => cap === Infinity));
  const savings = last.caps.map((cap, i) => uncappedWatts[i] - (cap - (search?.marginWatts ?? 3)));
  return { ...outcome, changes, lifts, savings, caps: last.caps, waits: (last.seconds - first?.seconds) / WAIT };
}

describe.each(['linear', 'parallel', 'binary'])('%s', (strategy) => {
  test('ends within a step of the lowest cap that loses 5%, plus the margin, and stays', () => {
    const { caps, lifts, changes } = run(strategy, { seconds: 3000 });
    wattsFor(RATE * 0.95).forEach((watts, i) => {
      expect(caps[i] - 3).toBeGreaterThan(watts - 0.125);
      expect(caps[i] - 3).toBeLessThan(watts + 1.125);
    });
    expect(lifts).toEqual([]);
    expect(changes.at(-1).seconds).toBeLessThan(2000);
  });

  test('gets through on tokens when the objective is tight and the readings are noisy', () => {
    const noisy = { seconds: 4000, maxDelaySeconds: 2, loadNoise: 0.02, instruments: { meterNoise: 0.01 } };
    const { caps, processedShare } = run(strategy, noisy);
    wattsFor(RATE).forEach((watts, i) => expect(Math.abs(caps[i] - 3 - watts)).toBeLessThan(2));
    expect(processedShare).toBeGreaterThan(0.9999);
  });

  test('writes nothing in observe mode', () => {
    const control = controlSchema.parse({ strategy, search: { wait: '4s' } });
    expect(run(strategy, { seconds: 100, control }).changes).toHaveLength(1);
  });
});

describe('settling time', () => {
  test.each([1, 2])('linear takes wait x (sum of the savings) / step, at %d W a step', (stepWatts) => {
    const { waits, savings } = run('linear', { seconds: 3000, search: { stepWatts, marginWatts: 4 } });
    const failedSteps = PEAKS.length;
    expect(waits).toBeCloseTo(sum(savings) / stepWatts + failedSteps, 0);
  });

  test.each([1, 2])('parallel takes at most wait x (largest saving / step + N(N+1)/2), at %d W', (stepWatts) => {
    const { waits, savings } = run('parallel', { seconds: 3000, search: { stepWatts, marginWatts: 4 } });
    const [descent, n] = [Math.max(...savings) / stepWatts, PEAKS.length];
    expect(waits).toBeGreaterThanOrEqual(descent + n);
    expect(waits).toBeLessThanOrEqual(descent + (n * (n + 1)) / 2 + n);
  });

  test('binary starts at half the power and takes log2(power / step) waits a host', () => {
    const { waits, changes } = run('binary', { seconds: 3000 });
    expect(changes[1].caps[0]).toBeCloseTo(uncappedWatts[0] / 2, 0);
    expect(waits).toBeLessThanOrEqual(sum(uncappedWatts.map((watts) => Math.ceil(Math.log2(watts)))) + 0.5);
  });
});

describe('a change of workload', () => {
  const stepTo = (rate) => ({
    seconds: 2400,
    search: { marginWatts: 5 },
    rateAt: (seconds) => (seconds < 1200 ? RATE : rate),
  });

  test.each([
    ['a rise', 800],
    ['a fall', 450],
  ])('%s lifts all caps and starts a new search', (_, rate) => {
    const { lifts, caps } = run('parallel', stepTo(rate));
    expect(lifts).toHaveLength(1);
    expect(lifts[0].seconds - 1200).toBeGreaterThan(0);
    expect(lifts[0].seconds - 1200).toBeLessThan(WAIT);
    wattsFor(rate * 0.95).forEach((watts, i) => expect(Math.abs(caps[i] - 5.5 - watts)).toBeLessThan(1));
  });

  test('lasting back pressure lifts caps whose margin does not make up for the tolerated loss', () => {
    expect(run('parallel', { seconds: 1500, search: { marginWatts: 0 } }).lifts.length).toBeGreaterThan(0);
  });

  test('within the threshold moves nothing', () => {
    expect(run('parallel', stepTo(RATE * 0.93)).changes.at(-1).seconds).toBeLessThan(1200);
  });
});

describe('the cache', () => {
  test('starts a search at the nearest entry at or above the throughput, and never at one below', () => {
    const { cache, caps } = run('parallel', { seconds: 1200 });
    const firstCaps = (rate) => run('linear', { seconds: 60, rateAt: () => rate, cache: asLinear }).changes.at(-1).caps;
    const asLinear = cache.map((entry) => ({ ...entry, strategy: 'linear' }));
    expect(firstCaps(RATE * 0.9).slice(1)).toEqual(caps.slice(1));
    expect(firstCaps(RATE * 1.1).slice(1)).toEqual([Infinity, Infinity]);
  });
});

describe('a new leader', () => {
  const failOverAt = (at) => (moment) => moment.seconds === at && moment.failOver();

  test('moves no settled cap', () => {
    const { changes } = run('parallel', { seconds: 1500, during: failOverAt(1200) });
    expect(changes.at(-1).seconds).toBeLessThan(1200);
  });

  test('goes on with a search from where it stood', () => {
    const { lifts, caps } = run('parallel', { seconds: 1200, during: failOverAt(200) });
    expect(lifts).toEqual([]);
    wattsFor(RATE * 0.95).forEach((watts, i) => expect(Math.abs(caps[i] - 3.5 - watts)).toBeLessThan(1));
  });
});

test('a search ends at the floor under a load that no cap can slow', () => {
  const { changes } = run('linear', { seconds: 2500, rateAt: () => 20 });
  expect(Math.min(...changes.flatMap((change) => change.caps))).toBeGreaterThan(XEON_4316[0].watts / 2 - 1);
  expect(changes.at(-1).seconds).toBeLessThan(2000);
});

test('without input nothing can be judged, so nothing is capped', () => {
  expect(run('linear', { seconds: 200, rateAt: () => 0 }).changes).toHaveLength(1);
});
