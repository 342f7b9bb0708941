import { expect, test } from 'vitest';
import { DemandEstimator, wattsFor } from '../../node/control/budget/demand-estimate.ts';
import { claimSchema } from '../../node/model/bounds.ts';

function read(estimator, { throughput, watts, capWatts = watts, busy = 1 }, times = 1) {
  const load = { throughput, arrival: throughput, busy, delaySeconds: 0, lateness: 0, hold: null };
  for (let i = 0; i < times; i++)
    estimator.update(load, { watts, neededWatts: watts, capWatts, cpuBusy: busy, throttled: false });
  return estimator.estimate;
}

test('a host that its allowance saturates claims its curve, in as few points as the wire takes', () => {
  const estimator = new DemandEstimator();
  const watts = (throughput) => 40 + throughput ** 2 / 10_000;
  for (let throughput = 100; throughput <= 1000; throughput += 20)
    read(estimator, { throughput, watts: watts(throughput) });
  const { estimate } = estimator;
  expect(claimSchema.shape.appetite.parse(estimate).pinned).toBe('by-watts');
  expect(wattsFor(estimate, 800) / watts(800)).toBeCloseTo(1, 1);
});

test('with no cap, idle time counts for some more throughput', () => {
  const estimate = read(new DemandEstimator(), { throughput: 400, watts: 90, capWatts: null, busy: 0.4 });
  expect(estimate).toEqual({ points: [[500, 90]], arrival: 400, pinned: 'no' });
});

test('work that has come to cost more is claimed at its new cost', () => {
  const estimator = new DemandEstimator();
  read(estimator, { throughput: 800, watts: 80 });
  expect(wattsFor(read(estimator, { throughput: 400, watts: 80 }, 3), 400)).toBeCloseTo(80);
});

test('one low reading of the meter does not make the work look cheap', () => {
  const estimator = new DemandEstimator();
  read(estimator, { throughput: 800, watts: 80 });
  expect(read(estimator, { throughput: 800, watts: 20, capWatts: 80 }).points).toEqual([[800, 80]]);
});

test('a host that is flat out far below its cap asks for no more watts', () => {
  expect(read(new DemandEstimator(), { throughput: 300, watts: 60, capWatts: 100 }, 4).pinned).toBe('otherwise');
});

test('a host that its watts hold back near idle is thought to need more, though its points lie level', () => {
  const points = [
    [32, 46.8],
    [39, 46.875],
  ];
  expect(wattsFor({ points, arrival: 39, pinned: 'by-watts' }, 39 * 1.25)).toBeGreaterThan(48);
  expect(wattsFor({ points, arrival: 39, pinned: 'no' }, 39 * 1.25)).toBeLessThan(47.1);
});
