// A cap rests on evidence, and one that does harm is undone. The plant is the judge, not the controller's own figures.
import { describe, expect, it } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { wattsAt } from '../../node/control/cache.ts';
import { HarmWatch } from '../../node/control/guard/harm-watch.ts';
import { jobSampleOf } from '../../node/control/load.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { ADVICE } from '../../node/metrics/advice.ts';
import { wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { during, MAX_DELAY_SECONDS, run } from './plant.ts';
import { DrivenHost, reading, ScriptedHost } from './support.ts';

const CPUS = [
  ['Xeon 4316', XEON_4316],
  ['Xeon E3', XEON_E3_1240L],
];
const isCapped = (caps) => caps.some((watts) => watts < Infinity);

/** A host under the real default strategy, whose leader grants everything. */
class CurveHost extends DrivenHost {
  constructor(cache = [], settings = {}) {
    const strategy = strategyKind(controlSchema.parse({}));
    super({}, { cpu: 'x', wattsOrigin: 'measured', floorWatts: 10, strategy, ...settings });
    this.follow({ ...this.state, cache });
  }

  /** Null figures are silence. Returns the cap for the next second. */
  tick(figures = {}, job = {}, others = []) {
    const own = (nowMs) => ({ reading: reading(nowMs, { throughput: 600, ...figures }), maxDelaySeconds: 2, ...job });
    const report = this.read((nowMs) => figures && [own(nowMs), ...others], { watts: this.cap ?? 126 });
    return this.answer(report, this.grant).cap;
  }

  ticks(count, figures) {
    return Array.from({ length: count }, () => this.tick(figures));
  }
}

const entry = (points, more) => ({
  host: 'a',
  jobs: ['clicks'],
  strategy: 'curve',
  cpu: 'x',
  wattsOrigin: 'measured',
  idleWatts: null,
  peakThroughput: 1200,
  points,
  ...more,
});
const FALSE_POINT = { throughput: 757, watts: 48 };

describe.each(CPUS)('a job that shows only its rate, with few threads, on a %s', (_, cpu) => {
  const missing = ['backlog', 'busy', 'backPressure'];
  const blind = { cpu, host: { coreShare: 0.3 }, instruments: { missing }, rateAt: () => 450, durationSeconds: 1250 };

  it.each([
    ['its records come to cost more', { each: ({ job, seconds }) => (job.recordCost = 1 + seconds / 1500) }],
    ['its input surges by half', { rateAt: (seconds) => (during(seconds, 200, 60) ? 700 : 450) }],
    ['it runs on 30 hosts, which must all lift their caps at once', { hosts: 30, durationSeconds: 400 }],
    ['its figures come every 10 s', { instruments: { missing, refreshSeconds: 10 }, maxDelaySeconds: 30 }],
  ])('keeps its objective and still saves when %s', (_, hardship) => {
    const { worstDelaySeconds, shareOfIdeal } = run({ ...blind, ...hardship });
    expect(worstDelaySeconds).toBeLessThan(hardship.maxDelaySeconds ?? MAX_DELAY_SECONDS);
    expect(shareOfIdeal).toBeGreaterThan(0.25);
  });

  it('loses under 0.5% of an input that does not wait', () => {
    let lost = 0;
    const shed = ({ job }) => {
      lost += job.offered - job.processed;
      job.offered = job.processed;
    };
    expect(run({ ...blind, each: shed }).shareOfIdeal).toBeGreaterThan(0.25);
    expect(lost / (450 * blind.durationSeconds)).toBeLessThan(0.005);
  });

  it('never goes for long without an interval in which no host has a cap', () => {
    const spells = run(blind)
      .caps.map((caps) => (isCapped(caps) ? 'x' : ' '))
      .join('')
      .split(' ');
    expect(Math.max(...spells.map(({ length }) => length))).toBeLessThanOrEqual(31);
  });
});

describe('figures that are old', () => {
  const old = { cpu: XEON_4316, rateAt: () => 500, durationSeconds: 200 };

  it.each([{ refreshSeconds: 10 }, { staleSeconds: 10 }])('allow no cap for an objective of 2 s: %o', (instruments) => {
    expect(run({ ...old, instruments }).caps.some(isCapped)).toBe(false);
    expect(run({ ...old, instruments, maxDelaySeconds: 30 }).shareOfIdeal).toBeGreaterThan(0.4);
  });

  it('make the first step smaller, the nearer their age is to the objective', () => {
    // The very first cap is about what the package draws, and only shows what a cap yields.
    const firstCap = (maxDelaySeconds) => {
      const { caps } = run({ ...old, instruments: { refreshSeconds: 10 }, maxDelaySeconds });
      return [...new Set(caps.map(([watts]) => watts).filter((watts) => watts < Infinity))][1];
    };
    expect(firstCap(12)).toBeGreaterThan(firstCap(30) + 3);
    expect(firstCap(30)).toBeGreaterThan(firstCap(600) + 2);
  });

  it('are named with the setting that would help, in observe too', () => {
    const host = new CurveHost([], { control: controlSchema.parse({ mode: 'observe' }) });
    host.nowMs = 20_000;
    host.tick({ fromMs: 11_000 }, { advice: ADVICE.flink });
    expect(host.sample).toMatchObject({
      proposedWatts: null,
      caveat: expect.stringMatching(/10 s old.*flink-reporter/),
    });
  });

  it("do not hold back a host for another job's short objective", () => {
    const host = new CurveHost();
    const caps = Array.from({ length: 60 }, (_, second) => {
      const slowMs = 10_000 * Math.floor((second + 1) / 10);
      const slow = { reading: reading(slowMs, { job: 'slow', fromMs: slowMs - 10_000 }), maxDelaySeconds: 60 };
      return host.tick({}, {}, [slow]);
    });
    expect(caps.at(-1)).toBeGreaterThan(0);
    expect(caps.at(-1)).toBeLessThan(126);
  });
});

describe('a job of which one part shows no delay', () => {
  const partial = (delaySeconds) => ({ reading: reading(0, { delaySeconds, partial: true }), maxDelaySeconds: 2 });

  it('has an unknown delay, unless another part is behind', () => {
    expect([0, 5].map((seconds) => jobSampleOf(partial(seconds)).delaySeconds)).toEqual([null, 5]);
  });

  it.each([{ partial: true }, { backlog: null, latencySeconds: 0.05 }])(
    'is tested like one that shows none: %o',
    (figures) => {
      const host = new CurveHost();
      const samples = Array.from({ length: 40 }, () => (host.tick(figures), host.sample));
      expect(samples.filter(({ capWatts }) => capWatts !== null).length).toBeGreaterThan(25);
      expect(samples.filter(({ liftTest }) => liftTest)).toMatchObject(Array(3).fill({ capWatts: null }));
    },
  );
});

describe("another host's lift test", () => {
  it('is not drawn out by a host that has no cap', () => {
    const host = new CurveHost([], { control: controlSchema.parse({ mode: 'observe' }) });
    host.ticks(5, { backlog: null });
    host.grant = { liftTest: true };
    const asks = Array.from({ length: 5 }, () => (host.tick({ backlog: null }), host.sample.liftTest));
    expect(asks.filter(Boolean)).toEqual([]);
  });

  it('lifts the cap at once, and for as long as the leader says', () => {
    const host = new ScriptedHost().capped();
    expect(host.answer(host.tick(), { liftTest: true }).cap).toBeNull();
    expect(host.answer(host.tick(), { liftTest: true }).cap).toBeNull();
    expect(host.capped().cap).toBe(70);
  });
});

describe('silence', () => {
  it.each(CPUS)('below some cap is rare, and costs little of the saving above it, on a %s', (_, cpu) => {
    const silentBelow = wattsAtSpeed(cpu, 0.55) * 1.15;
    const instruments = { silent: (host) => host.spec.peakRate === 1000 && host.capWatts < silentBelow };
    const caps = run({ cpu, rateAt: () => 550, durationSeconds: 1250, instruments }).caps.map(([watts]) => watts);
    const silent = caps.flatMap((watts, second) => (watts < silentBelow ? second : []));
    expect(silent.length).toBeGreaterThan(0);
    expect(silent.length).toBeLessThan(8);
    expect(silent.filter((second) => silent.includes(second + 1))).toEqual([]);
    expect(caps.at(-1)).toBeLessThan(silentBelow * 1.08);
  });

  it('after a step undoes it in the next interval, and then lifts the cap', () => {
    const host = new CurveHost();
    const caps = host.ticks(12);
    expect(caps.at(-1)).toBeLessThan(caps.at(-2));
    expect(host.tick(null)).toBeGreaterThanOrEqual(caps.at(-2));
    expect(host.tick(null)).toBeNull();
  });

  it('is blamed on the last step even if a fault lifts the cap in the same interval', () => {
    const host = new CurveHost();
    const stepWatts = host.ticks(12).at(-1);
    host.read(() => null, { watts: stepWatts }, 'the guardian has gone');
    expect(host.cap).toBeNull();
    expect(Math.min(...host.ticks(8).map((watts) => watts ?? Infinity))).toBeGreaterThan(stepWatts);
  });

  it('is remembered for the load that really came, where more was still expected', () => {
    const watch = new HarmWatch(() => undefined);
    watch.see({
      nowMs: 0,
      capWatts: null,
      drawnWatts: 63,
      rate: 400,
      arrival: 200,
      feedbackMs: 1000,
      safeUntilMs: 9e9,
    });
    expect(watch.unseen(1000, 58)).toBeNull();
    expect(watch.backoff.boundWatts(2000, 200)).toBe(63);
  });

  it('with no step before it leaves the cap only while the job cannot be late', () => {
    const host = new CurveHost([], { floorWatts: 110 });
    for (let second = 0; second < 20; second++) host.tick({}, { maxDelaySeconds: 6 });
    expect(host.ticks(5, null)).toEqual([110, 110, 110, null, null]);
    expect(host.sample.unknownJobs).toEqual(['clicks']);
  });

  it('includes figures that keep coming and are no longer new', () => {
    const host = new CurveHost();
    host.ticks(12);
    const frozen = { fromMs: host.nowMs - 1000, toMs: host.nowMs };
    expect(host.ticks(3, frozen).at(-1)).toBeNull();
    expect(host.sample).toMatchObject({ reason: expect.stringMatching(/overdue/), jobs: [{ partial: true }] });
  });

  it.each([
    ['the other job is late', { frozen: 'slow', figures: { backlog: 6000 } }],
    ['it is the job with the shorter objective', { frozen: 'clicks' }],
  ])("of one of a host's jobs lifts the cap soon if %s", (_, { frozen, figures }) => {
    const host = new CurveHost([], { floorWatts: 110 });
    const caps = Array.from({ length: 24 }, (_, second) => {
      const at = (job) => (job === frozen ? Math.min(20, second + 1) : second + 1) * 1000;
      const slow = { reading: reading(at('slow'), { job: 'slow', backlog: 10 }), maxDelaySeconds: 60 };
      const own = { fromMs: at('clicks') - 1000, toMs: at('clicks'), ...(second > 21 && figures) };
      return host.tick(own, {}, [slow]);
    });
    expect([caps[20], caps[22]]).toEqual([110, null]);
  });
});

describe('the cache', () => {
  it.each([
    ['silent', null],
    ['late', { backlog: 3000, throughput: 400, backlogGrowth: 200 }],
  ])('drops a false point under which the job goes %s', (_, harm) => {
    const host = new CurveHost([entry([FALSE_POINT])]);
    const caps = [null];
    while (caps.length < 300) caps.push(host.tick((caps.at(-1) ?? Infinity) < 90 ? harm : {}));
    expect(caps.filter((watts) => watts !== null && watts < 90).length).toBeLessThanOrEqual(5);
    expect(wattsAt(host.state.cache[0].points, 590)).toBeGreaterThan(85);
    expect(caps.at(-1)).toBeLessThan(110);
  });

  it.each([
    ['a burst', [{ throughput: 1500 }]],
    ['a reading across a silence', [null, { throughput: 650, fromMs: 11_500 }]],
  ])('takes %s for no proof', (_, oddities) => {
    const host = new CurveHost([], { floorWatts: 100 });
    host.ticks(12);
    for (const figures of oddities) host.tick(figures);
    host.ticks(700);
    expect(Math.max(...host.state.cache[0].points.map(({ throughput }) => throughput))).toBe(600);
  });

  it('lends no curve from another kind of meter', () => {
    const settled = (cache) => new CurveHost(cache).ticks(4);
    const points = [{ throughput: 100, watts: 20 }, FALSE_POINT];
    for (const host of ['a', 'b']) {
      expect(settled([entry(points, { host, wattsOrigin: 'estimated' })])).toEqual(settled([]));
      expect(settled([entry(points, { host })])).not.toEqual(settled([]));
    }
  });

  it("is forgotten in the host's memory too", () => {
    const host = new CurveHost([entry([FALSE_POINT])], { floorWatts: 48 });
    expect(host.ticks(10).at(-1)).toBe(48);
    host.commit({ type: 'forget-cache', host: 'a', job: null });
    host.tick(null);
    host.ticks(10, null);
    expect(host.state.cache).toEqual([]);
    expect(host.ticks(2).at(-1)).toBeGreaterThan(80);
  });
});
