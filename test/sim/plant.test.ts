import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';

const host = (spec = {}) => new ModelledHost({ cpu: XEON_4316, peakRate: 1000, ...spec });
const run = (job, rate, seconds) => {
  for (let step = 0; step < seconds * 4; step++) job.run(rate, 0.25);
};

describe('a modelled host', () => {
  it('follows its measured curve at full load', () => {
    const capped = Object.assign(host(), { capWatts: 74.9 });
    const job = new ModelledJob({ lanes: [[capped]] });
    run(job, 1000, 10);
    expect(job.processed).toBeCloseTo(6670);
    expect(capped.joules).toBeCloseTo(749);
    expect(capped.busySeconds).toBeCloseTo(10);
  });

  it('draws the lower of its cap and its uncapped power, for any cap that sustains the load', () => {
    const [cpus, shares] = [fc.constantFrom(XEON_4316, XEON_E3_1240L), fc.integer({ min: 1, max: 150 })];
    const property = fc.property(cpus, fc.integer({ min: 40, max: 990 }), shares, (cpu, rate, percent) => {
      const one = host({ cpu });
      one.account(rate, 1);
      one.capWatts = one.idealJoules + ((one.uncappedJoules - one.idealJoules) * percent) / 100;
      one.run(rate, 1);
      expect(one.joules).toBeCloseTo(Math.min(one.capWatts, one.uncappedJoules), 6);
    });
    fc.assert(property, { seed: 1 });
  });

  it('falls off a cliff below its idle power', () => {
    expect(Object.assign(host(), { capWatts: 45 }).capacity(1)).toBeCloseTo(30);
  });

  it('has less to save under schedutil', () => {
    const [eager, modern] = [host(), host({ governor: 'schedutil' })];
    for (const one of [eager, modern]) one.account(500, 1);
    expect(modern.uncappedJoules).toBeLessThan(eager.uncappedJoules);
    expect(modern.uncappedJoules).toBeGreaterThan(modern.idealJoules);
  });

  it('may exceed its cap until the running average has caught up', () => {
    const windowed = Object.assign(host({ windowSeconds: 2 }), { capWatts: 70 });
    const job = new ModelledJob({ lanes: [[windowed]] });
    run(job, 1000, 1);
    expect(windowed.joules).toBeGreaterThan(80);
    run(job, 1000, 20);
    const before = windowed.joules;
    run(job, 1000, 1);
    expect(windowed.joules - before).toBeCloseTo(70, 2);
  });
});

describe('a modelled job', () => {
  it('runs at the pace of its slowest host, and hides backlog in its buffers', () => {
    const [slow, fast] = [host({ peakRate: 400 }), host()];
    const job = new ModelledJob({ lanes: [[slow, fast]], bufferRecords: 500 });
    run(job, 500, 4);
    expect(job.delaySeconds).toBeCloseTo(0.8);
    expect(job.counters(fast)).toMatchObject({ processed: 800, backlog: 0, backPressuredSeconds: 0 });
    run(job, 500, 4);
    expect(job.counters(fast).backlog).toBeCloseTo(150);
  });

  it('lets one lane lead the other only as far as the join holds', () => {
    const [slow, fast] = [host({ peakRate: 400 }), host()];
    const job = new ModelledJob({ lanes: [[slow], [fast]], joinRecords: 100 });
    run(job, 500, 10);
    expect(job.counters(fast).processed * 2 - job.processed).toBeCloseTo(100);
  });

  it('stalls its input while a window closes, and loses no work', () => {
    const one = host();
    const job = new ModelledJob({ lanes: [[one]], window: { seconds: 10, costShare: 0.2 } });
    run(job, 500, 10.5);
    expect(job.delaySeconds).toBeGreaterThan(0.5);
    run(job, 500, 5);
    expect(job.delaySeconds).toBeCloseTo(0);
    expect(one.busySeconds).toBeCloseTo(15.5 * 0.4 + 9.75 * 0.1);
  });

  it('looks busy to the engine but not to the kernel behind a slow database', () => {
    const one = host();
    const job = Object.assign(new ModelledJob({ lanes: [[one]] }), { externalRate: 200 });
    run(job, 500, 10);
    expect([job.processed, one.busySeconds, one.cpuBusySeconds]).toEqual([2000, 10, expect.closeTo(2)]);
  });
});
