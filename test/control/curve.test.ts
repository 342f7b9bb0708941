// The default strategy against the modelled plant, through the same controller, tokens and cache as in production.
import { describe, expect, it } from 'vitest';
import { sum } from '../../node/model/numbers.ts';
import { gaussian, seededRandom } from '../../node/model/random.ts';
import { XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { during, MAX_DELAY_SECONDS, moving, run } from './plant.ts';

describe.each([
  ['Xeon 4316', XEON_4316],
  ['Xeon E3', XEON_E3_1240L],
])('curve on a %s', (_, cpu) => {
  it('follows a moving load with nine tenths of the ideal saving, and writes the cache seldom', () => {
    const { shareOfIdeal, p99DelaySeconds, cacheWrites } = run({ cpu, rateAt: moving, durationSeconds: 3600 });
    expect(shareOfIdeal).toBeGreaterThan(0.9);
    expect(p99DelaySeconds).toBeLessThan(MAX_DELAY_SECONDS / 2);
    expect(cacheWrites).toBeLessThan(3 * 15);
  });

  it.each([3, 300])('has 85% of the ideal saving twelve intervals after a cold start of %i hosts', (hosts) => {
    const { share, worstDelaySeconds } = run({ cpu, hosts, rateAt: () => 550, durationSeconds: 32 });
    expect(share(12, 32)).toBeGreaterThan(0.85);
    expect(worstDelaySeconds).toBeLessThan(MAX_DELAY_SECONDS);
  });

  it('returns to a known load within two intervals, under a new leader', () => {
    const rateAt = (seconds) => (seconds > 60 && seconds <= 120 ? 800 : 400);
    const { share } = run({ cpu, rateAt, durationSeconds: 130, each: (now) => now.seconds === 120 && now.failOver() });
    expect(share(122, 127)).toBeGreaterThan(0.85);
  });

  it('starts from its own cache after a restart, and cautiously from its peers when it is new', () => {
    const { cache } = run({ cpu, rateAt: (seconds) => 420 + 340 * Math.sin(seconds / 95), durationSeconds: 1200 });
    const strangers = cache.map((entry) => ({ ...entry, host: `old-${entry.host}` }));
    const [cold, own, borrowed] = [[], cache, strangers].map((known) => {
      const runs = [150, 300, 450, 600].map((rate) =>
        run({ cpu, rateAt: () => rate, durationSeconds: 8, cache: known }),
      );
      for (const { worstDelaySeconds } of runs) expect(worstDelaySeconds).toBeLessThan(MAX_DELAY_SECONDS / 2);
      return sum(runs.map(({ share }) => share(1, 8))) / runs.length;
    });
    expect(own).toBeGreaterThan(cold + 0.03);
    expect(borrowed).toBeGreaterThan(cold);
  });

  it('holds its caps within 3% at a steady load', () => {
    const { caps } = run({ cpu, rateAt: () => 650, loadNoise: 0, durationSeconds: 600 });
    for (const host of [0, 1, 2]) {
      const settled = caps.slice(60).map((each) => each[host]);
      expect(
        (Math.max(...settled) - Math.min(...settled)) / (Math.max(...settled) + Math.min(...settled)),
      ).toBeLessThan(0.03);
    }
  });

  const noise = seededRandom(3);
  const twoLanes = { lanes: ([first, ...rest]) => [[first], rest], spec: { joinRecords: 500 } };
  it.each([
    ['metrics are 10 s old, of 30 s allowed', 0.55, { instruments: { staleSeconds: 10 }, maxDelaySeconds: 30 }],
    ['the source has no backlog', 0.5, { instruments: { missing: ['backlog'] } }],
    ['the source has no busy time', 0.8, { instruments: { missing: ['busy'] } }],
    [
      'the source has no busy time and the job few threads',
      0.8,
      { instruments: { missing: ['busy'] }, host: { coreShare: 0.5 } },
    ],
    ['the source counts only records', 0.2, { instruments: { missing: ['backlog', 'busy', 'backPressure'] } }],
    ['buffers hide six seconds of input', 0.6, { job: { spec: { bufferRecords: 3000 } } }],
    ['the job has two lanes', 0.85, { job: twoLanes }],
    ['the job is windowed', 0.5, { job: { spec: { window: { seconds: 10, costShare: 0.1 } } } }],
    ['the governor is schedutil', 0.6, { host: { governor: 'schedutil' } }],
    ['the cost of a record wavers', 0.7, { each: ({ job }) => (job.recordCost = 1 + gaussian(noise) * 0.06) }],
    [
      'another process takes the CPU',
      0.6,
      { each: ({ job, seconds }) => (job.hosts[0].otherLoad = during(seconds, 200, 100) ? 0.2 : 0) },
    ],
    [
      'a database is slow',
      0.6,
      { each: ({ job, seconds }) => (job.externalRate = during(seconds, 300, 20) ? 200 : Infinity) },
    ],
    ['input stops and returns', 0.8, { rateAt: (seconds) => (during(seconds, 100, 30) ? 0 : moving(seconds)) }],
    [
      'heat throttles a CPU',
      0.6,
      {
        each: ({ job, seconds }) => (job.hosts[1].heatLimitWatts = during(seconds, 300, 20) ? cpu[1].watts : Infinity),
      },
    ],
  ])('stays within maxDelay of the uncapped run when %s', (_, leastShare, hardship) => {
    const scenario = { cpu, rateAt: moving, durationSeconds: 1250, ...hardship };
    const [capped, uncapped] = [run(scenario), run({ ...scenario, mode: 'observe' })];
    expect(capped.p99DelaySeconds).toBeLessThan(uncapped.p99DelaySeconds + MAX_DELAY_SECONDS);
    expect(capped.processedShare).toBeGreaterThan(0.998);
    expect(capped.shareOfIdeal).toBeGreaterThan(leastShare);
  });

  it('unlearns its cache when a new version doubles the cost of a record', () => {
    const rateAt = (seconds) => moving(seconds) * 0.55;
    const before = run({ cpu, rateAt, durationSeconds: 600 });
    const after = run({
      cpu,
      rateAt,
      durationSeconds: 600,
      cache: before.cache,
      each: ({ job, seconds }) => (job.recordCost = seconds < 30 ? 1 : 2),
    });
    expect(after.p99DelaySeconds).toBeLessThan(MAX_DELAY_SECONDS);
    expect(after.share(90, 600)).toBeGreaterThan(0.85);
    // At the old cost, these points promised about twice what the host can do now.
    for (const { throughput, watts } of after.cache.find(({ host }) => host === 'host-1').points) {
      const host = Object.assign(new ModelledHost({ cpu, peakRate: 500 }), { capWatts: watts });
      expect(throughput * 3).toBeLessThan(host.capacity(1) * 1.5);
    }
  });

  it('lets a spike queue and works it off cheaply when the objective allows', () => {
    const spiky = { cpu, rateAt: (seconds) => (during(seconds, 120, 20) ? 950 : 500), durationSeconds: 1250 };
    const [urgent, relaxed] = [run(spiky), run({ ...spiky, maxDelaySeconds: 60 })];
    expect(relaxed.savedPercent).toBeGreaterThan(urgent.savedPercent + 2);
    expect(relaxed.worstDelaySeconds).toBeLessThan(60);
    expect(relaxed.processedShare).toBeGreaterThan(0.99);
  });

  it('learns nothing while heat throttles it', () => {
    const { cache } = run({ cpu, rateAt: () => 600, durationSeconds: 200 });
    const heat = ({ job }) => job.hosts.forEach((host) => (host.heatLimitWatts = cpu[0].watts * 1.1));
    const hot = run({ cpu, cache, rateAt: (seconds) => (seconds < 1 ? 0 : 600), durationSeconds: 200, each: heat });
    expect(hot.cache).toEqual(cache);
  });
});
