// Tail latency and pressure: one host driven by hand, and then the modelled plant.
import { describe, expect, it } from 'vitest';
import { CONDITIONS, CONTROL, outcomeOf } from '../../bench/control/conditions.ts';
import { outcomeOfRuleTable } from '../../bench/control/rule-table.ts';
import { jobInputOf } from '../../node/control/load.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { TokenBuckets } from '../../node/control/tokens.ts';
import { FLINK_Q1, XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { traceOf } from './plant.ts';
import { DrivenHost, reading, sample } from './support.ts';

const INTENT = { priority: 1, maxDelaySeconds: null, maxLatencySeconds: 0.2, minJuice: null };

/** One interval of a host that draws what its cap allows, up to 80 W. `led` says whether a leader answers. */
function tick(host, { jobs = [], pressures, cpuBusy = 0.5, led = true }) {
  host.nowMs += 1000;
  const power = { watts: Math.min(80, host.cap ?? 80), cpuBusy, throttled: false, capWatts: host.cap };
  host.dispatch({ kind: 'readings', readings: { power, sources: { kind: 'good', jobs }, pressures, obstacle: null } });
  if (led) host.answer(host.effects.report.at(-1).report);
  return host;
}

function serve(host, counts, { edges = [0.05, 0.2, Infinity], ...more } = {}) {
  const latencyHistogram = edges.map((leSeconds, index) => ({ leSeconds, count: counts[index] }));
  const figures = { throughput: counts.at(-1), backlog: null, backlogGrowth: null, busy: null, latencyHistogram };
  return tick(host, { jobs: [jobInputOf(reading(host.nowMs + 1000, figures), INTENT)], ...more });
}

const waiting = (waitedSeconds) => ({
  kind: 'good',
  readings: [{ cgroup: 'db', maxPressure: 0.1, seconds: 1, waitedSeconds }],
});
const newHost = () => new DrivenHost({}, { strategy: strategyKind(CONTROL) });

function after(times, step) {
  const host = newHost();
  for (let i = 0; i < times; i++) step(host);
  return host;
}

describe('a service', () => {
  const fast = (host) => serve(host, [1000, 1000, 1000]);

  it('lifts its own cap with no leader when requests are slow, and keeps it off until they are made up for', () => {
    const host = after(10, fast);
    expect(host.cap).toBeLessThan(80);
    expect(serve(host, [500, 800, 1000], { led: false }).cap).toBeNull();
    // Each interval earns 8 slow requests, so 200 take 25 intervals: 10 before, this one, and 14 more.
    const caps = Array.from({ length: 18 }, () => fast(host).cap);
    expect(caps.findIndex((cap) => cap !== null)).toBe(13);
  });

  it('says so when it has too few requests to judge, and pools them over a minute', () => {
    const host = after(20, (each) => serve(each, [10, 10, 10]));
    expect([host.cap, host.reason]).toEqual([null, expect.stringMatching(/too few requests.*300/)]);
    for (let i = 0; i < 20; i++) serve(host, [10, 10, 10]);
    expect(host.cap).not.toBeNull();
  });

  it('says so when no bucket would warn of the objective', () => {
    const host = after(6, (each) => serve(each, [1000, 1000, 1000], { edges: [0.2, 1, Infinity] }));
    expect([host.cap, host.reason]).toEqual([null, expect.stringMatching(/too few buckets.*0\.1 s/)]);
  });

  it('counts a request in the bucket around the objective as slow', () => {
    const host = after(6, (each) => serve(each, [900, 950, 1000, 1000], { edges: [0.05, 0.1, 0.25, Infinity] }));
    expect(host.cap).toBeNull();
  });
});

describe('a host with no job', () => {
  const calm = (host) => tick(host, { pressures: waiting(0.001) });

  it('caps by pressure alone, and raises its cap with no leader', () => {
    const host = after(10, calm);
    const lowWatts = host.cap;
    expect(lowWatts).toBeLessThan(80);
    expect(tick(host, { pressures: waiting(0.15), led: false }).cap).toBeGreaterThan(lowWatts);
  });

  it.each([
    [{ pressures: { kind: 'unknown', reason: 'gone' } }, /pressure .* unknown: gone/],
    [{ pressures: waiting(0.9) }, /db has lately been slower/],
    [{ pressures: waiting(0), cpuBusy: 0.01 }, /idle/],
    [{}, /no job/],
  ])('has no cap after %j', (signs, reason) => {
    const host = tick(after(5, calm), signs);
    expect([host.cap, host.reason]).toEqual([null, expect.stringMatching(reason)]);
  });

  it('gets a token, unless its jobs are only unknown', () => {
    const take = (more) => new TokenBuckets().take(sample({ jobs: [], ...more }));
    expect([take({}), take({ unknownJobs: [] })]).toEqual([true, false]);
  });
});

describe.each([
  ['a stream job', FLINK_Q1, 0.3],
  ['a Xeon 4316', XEON_4316, 0.6],
  ['a Xeon E3', XEON_E3_1240L, 0.4],
])('on the curve of %s', (_, cpu, leastShare) => {
  const trace = traceOf(600, (seconds) => 0.7 + 0.25 * Math.sin(seconds / 80));
  const study = (condition) => ({ cpu, trace, raplWindowSeconds: 1, ...condition });

  it.each([[[]], [['backlog', 'busy', 'backPressure']]])('a service that lacks %j keeps its tail', (missing) => {
    const { slowShare, shareOfIdeal } = outcomeOf(study({ ...CONDITIONS.tail, instruments: { missing } }));
    expect(slowShare).toBeLessThan(0.01);
    expect(shareOfIdeal).toBeGreaterThan(leastShare);
  });

  it('a neighbour keeps its bound, which it would miss unprotected', () => {
    const { otherPressure, shareOfIdeal } = outcomeOf(study(CONDITIONS.neighbour));
    expect(otherPressure).toBeLessThan(0.1);
    expect(shareOfIdeal).toBeGreaterThan(leastShare);
    const unprotected = { ...CONDITIONS.neighbour, neighbour: { load: 0.15, maxPressure: 0.99 } };
    expect(outcomeOf(study(unprotected)).otherPressure).toBeGreaterThan(0.1);
  });

  it('the rule table that we compare with does cap', () => {
    expect(outcomeOfRuleTable(study(CONDITIONS.tail), 1).savedPercent).toBeGreaterThan(0.1);
  });
});
