import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_CACHE_POINTS } from '../../node/control/cache.ts';
import { Hull } from '../../node/control/curve/hull.ts';
import { Floor } from '../../node/control/floor.ts';
import { combine } from '../../node/control/load.ts';
import { PowerHistory } from '../../node/control/power-history.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { reading } from './support.ts';

const power = (watts, more = {}) => ({ watts, cpuBusy: 0.5, throttled: false, capWatts: null, ...more });

describe('the hull', () => {
  it('never promises less than the true curve, and stays convex and small', () => {
    const readings = fc.array(fc.tuple(fc.integer({ min: 1, max: 1000 }), fc.nat(20)), {
      minLength: 1,
      maxLength: 200,
    });
    const truth = (rate) => 20 + rate / 20 + (rate / 100) ** 2;
    const property = fc.property(readings, fc.integer({ min: 1, max: 1000 }), (points, asked) => {
      const hull = new Hull();
      for (const [throughput, waste] of points) hull.prove({ throughput, watts: truth(throughput) + waste });
      expect(hull.wattsFor(asked) ?? Infinity).toBeGreaterThanOrEqual(truth(asked) - 1e-9);
      expect(hull.points.length).toBeLessThanOrEqual(MAX_CACHE_POINTS);
      const slopes = hull.points
        .slice(1)
        .map((p, i) => (p.watts - hull.points[i].watts) / (p.throughput - hull.points[i].throughput));
      expect(slopes).toEqual(slopes.toSorted((a, b) => a - b));
    });
    fc.assert(property, { seed: 1 });
  });

  it('knows nothing past its highest throughput', () => {
    const hull = new Hull([
      { throughput: 100, watts: 50 },
      { throughput: 200, watts: 70 },
    ]);
    expect([50, 150, 201].map((rate) => hull.wattsFor(rate))).toEqual([50, 60, null]);
  });
});

describe('the power history', () => {
  it('gives a late reading the power and cap of its own time', () => {
    const history = new PowerHistory();
    history.capChanged(0, 60);
    history.record(0, power(null));
    history.record(1000, power(60));
    history.capChanged(1500, 80);
    history.record(2000, power(70));
    history.capChanged(2000, null);
    history.record(3000, power(100, { throttled: true }));
    expect(history.over(0, 2000)).toEqual({ watts: 65, capWatts: 65, cpuBusy: 0.5, throttled: false });
    expect(history.over(1000, 3000)).toMatchObject({ watts: 85, capWatts: null, throttled: true });
    expect(history.over(-5000, 1000)).toBeNull();
  });
});

describe('the floor', () => {
  it('finds the idle power of a host that never idles', () => {
    const floor = new Floor();
    for (const speed of [0.35, 0.25]) {
      floor.meter(power(wattsAtSpeed(XEON_4316, speed)));
      floor.saturatedAt({ throughput: speed * 1000, watts: wattsAtSpeed(XEON_4316, speed) });
    }
    expect(floor.idleWatts).toBeCloseTo(45.5);
    expect(floor.watts).toBeGreaterThan(45.5);
  });
});

describe('jobs that share a host', () => {
  it('add their rates, and take the delay of the one nearest its objective', () => {
    const relaxed = { reading: reading(1000, { backlog: 1000 }), maxDelaySeconds: 60 };
    const urgent = { reading: reading(1000, { backlog: 150, backlogGrowth: 50, busy: 0.9 }), maxDelaySeconds: 2 };
    expect(combine([relaxed, urgent])).toMatchObject({ throughput: 200, arrival: 250, lateness: 0.5, busy: 0.9 });
  });
});

describe('the shared state', () => {
  it('keeps the last four workloads of a host, and forgets a removed host', () => {
    const learn = (host, job) => ({ type: 'learn', entry: { host, jobs: [job], strategy: 'curve' } });
    const commands = [learn('a', '1'), learn('b', '1'), ...[...'23425'].map((job) => learn('a', job))];
    const state = commands.reduce(sharedStateMachine.apply, sharedStateMachine.initial);
    expect(state.cache.map(({ host, jobs }) => host + jobs[0])).toEqual(['b1', 'a3', 'a4', 'a2', 'a5']);
    expect(sharedStateMachine.apply(state, { type: 'forget', host: 'a' }).cache).toHaveLength(1);
  });
});
