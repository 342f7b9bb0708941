import { describe, expect, it } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { DirectedStrategy } from '../../node/control/published/directed-strategy.ts';
import { UNBOUND } from '../../node/model/bounds.ts';
import { DrivenHost, reading, ScriptedHost } from './support.ts';

/** The seconds until the cap goes, while `step` runs each second. */
function secondsCapped(host, step) {
  const startMs = host.nowMs;
  while (host.cap !== null && host.nowMs - startMs < 60_000) step();
  return (host.nowMs - startMs) / 1000;
}

describe('lowering and raising', () => {
  it('lowers only with a token', () => {
    const host = new ScriptedHost();
    const report = host.tick();
    expect(report.lower).toEqual({ capWatts: 70, gain: 10, cost: 1 });
    expect(host.answer(report, { token: false }).cap).toBeNull();
    expect(host.answer(report).cap).toBe(70);
  });

  it('raises without asking', () => {
    const host = new ScriptedHost().capped();
    host.wanted = 90;
    expect(host.tick().lower).toBeNull();
    expect(host.cap).toBe(90);
  });

  it('sees for itself that a latency is past its objective', () => {
    const host = new ScriptedHost().capped();
    const intent = { priority: 1, maxDelaySeconds: null, maxLatencySeconds: 0.2, minJuice: null };
    host.read((nowMs) => [{ reading: reading(nowMs, { latencySeconds: 0.3 }), maxDelaySeconds: 0.2, intent }]);
    expect(host.observations.map(({ health }) => health)).toEqual(['healthy', 'late']);
  });

  it('lifts a directed cap when its job is late and the leader is silent', () => {
    const host = new DrivenHost(
      {},
      { strategy: { name: 'linear', forHost: (memory) => new DirectedStrategy(memory) } },
    );
    const read = (backlog) => host.read((nowMs) => [{ reading: reading(nowMs, { backlog }), maxDelaySeconds: 2 }]);
    const directive = { capWatts: 70, reason: 'settled', provenThroughput: 100 };
    host.answer(read(0), { directive }).answer(read(0), { directive });
    read(0);
    read(0);
    expect(host.cap).toBe(70);
    read(150);
    expect(host.cap).toBeNull();
  });

  it('lifts a directed cap when its job is past its objective, whatever the leader says', () => {
    const host = new DrivenHost(
      {},
      { strategy: { name: 'linear', forHost: (memory) => new DirectedStrategy(memory) } },
    );
    const directive = { capWatts: 70, reason: 'trying', provenThroughput: null };
    const capAt = (backlog) => {
      const report = host.read((nowMs) => [{ reading: reading(nowMs, { backlog }), maxDelaySeconds: 2 }]);
      return host.answer(report, { directive }).cap;
    };
    expect([0, 0, 150, 250].map(capAt)).toEqual([null, 70, 70, null]);
    expect(host.sample.decision).toBe('past-objective');
  });

  it('does not spend an old token on a newer proposal', () => {
    const host = new ScriptedHost();
    const old = host.tick();
    host.wanted = 50;
    host.tick();
    expect(host.answer(old).cap).toBeNull();
  });

  it('does not spend a token on a proposal that no report has carried yet', () => {
    const host = new ScriptedHost();
    const report = host.tick();
    host.wanted = 50;
    // As when the gate throws: the order gets no answer, so no report goes out.
    const power = { watts: 80, cpuBusy: 0.5, throttled: false, capWatts: null };
    const sources = { kind: 'good', jobs: [{ reading: reading((host.nowMs += 1000)), maxDelaySeconds: 2 }] };
    host.host.step(host.nowMs, { kind: 'readings', readings: { power, sources, obstacle: null } });
    expect(host.answer(report).cap).toBeNull();
    expect(host.capped().cap).toBe(50);
  });

  it('does not spend a token on what it proposed before the cache came', () => {
    const host = new ScriptedHost();
    const report = host.tick();
    host.follow({ ...host.state, cache: [{ host: 'b', jobs: ['other'], strategy: 'curve', points: [] }] });
    expect(host.answer(report).cap).toBeNull();
    expect(host.capped().cap).toBe(70);
  });

  it('lifts a cap that rests on what it is told to forget', () => {
    const host = new ScriptedHost();
    host.follow({ ...host.state, cache: [{ host: 'a', jobs: ['other'], strategy: 'curve', points: [] }] }).capped();
    expect([host.cap, host.follow({ ...host.state, cache: [] }).cap]).toEqual([70, null]);
  });

  it('spends a token once', () => {
    const host = new ScriptedHost();
    const report = host.tick();
    host.answer(report).commit({ type: 'pause', paused: true }).commit({ type: 'pause', paused: false });
    expect(host.answer(report).cap).toBeNull();
  });

  it('in observe mode advises, asks for nothing and takes no token', () => {
    const host = new ScriptedHost({ mode: 'observe' });
    const report = host.tick();
    expect(report).toMatchObject({ lower: null, sample: { proposedWatts: 70, capWatts: null } });
    expect(host.answer(report).cap).toBeNull();
  });

  it('asks for nothing while the gate cannot cap, and says why', () => {
    const host = new ScriptedHost();
    expect(host.tick({ obstacle: 'locked by the BIOS' })).toMatchObject({
      lower: null,
      sample: { reason: 'locked by the BIOS' },
    });
  });

  it('needs a new token after the guardian has restored the limits', () => {
    const host = new ScriptedHost().capped();
    expect(host.tick({ power: { capWatts: null } }).lower).toMatchObject({ capWatts: 70 });
    expect(host.cap).toBeNull();
  });
});

describe('the lease', () => {
  it('is kept alive by renewals that carry no token', () => {
    const host = new ScriptedHost().capped();
    expect(secondsCapped(host, () => host.answer(host.tick(), { token: false }))).toBe(60);
  });

  it('ends ten seconds after the last renewal', () => {
    const host = new ScriptedHost().capped();
    expect(secondsCapped(host, () => host.tick())).toBe(10);
    expect(host.reason).toMatch(/no leader/);
  });

  it('ends ten seconds after the last good reading, however often it is renewed', () => {
    const host = new ScriptedHost().capped();
    expect(secondsCapped(host, () => host.answer(host.tick({ blind: true })))).toBe(10);
    expect(host.reason).toBe('metrics are unknown: no answer');
  });

  it('is given up by a blind host whose strategy has started anew since its last step', () => {
    const host = new ScriptedHost().capped();
    const [control, strategy] = [controlSchema.parse({ mode: 'enforce' }), { name: 'other' }];
    host.dispatch({ kind: 'settings', changes: { control, strategy, floorWatts: null } });
    host.tick({ blind: true });
    expect(host.cap).toBeNull();
  });

  it('is given up early by a blind host whose CPU is saturated', () => {
    const host = new ScriptedHost().capped();
    host.tick({ blind: true, power: { cpuBusy: 1 } });
    expect(host.cap).toBeNull();
  });

  it("runs from the report, less the age of the leader's quorum, however late the grant comes", () => {
    const host = new ScriptedHost();
    const report = host.tick();
    host.nowMs += 4000;
    host.answer(report, { quorumAgeMs: 1500 });
    expect(host.order.lease).toMatchObject({ untilMs: 1000 - 1500 + 10_000 });
  });

  it('does not bring a cap back by renewal once it has ended', () => {
    const host = new ScriptedHost().capped();
    host.nowMs += 8000;
    const report = host.tick();
    host.nowMs += 2000;
    expect(host.answer(report, { token: false }).cap).toBeNull();
  });

  it('ignores a deposed leader, and a grant for a report that was never sent', () => {
    const host = new ScriptedHost();
    host.follow(host.state, 2);
    const report = host.tick();
    expect(host.answer(report, { term: 1 }).cap).toBeNull();
    expect(host.answer({ serial: report.serial + 1 }, { term: 2 }).cap).toBeNull();
    expect(host.answer(report, { term: 2 }).cap).toBe(70);
  });
});

describe('a pause', () => {
  it('lifts the cap whether Raft or the leader tells of it first', () => {
    const [byRaft, byLeader] = [new ScriptedHost().capped(), new ScriptedHost().capped()];
    byRaft.commit({ type: 'pause', paused: true });
    byLeader.answer(byLeader.tick(), { paused: true });
    expect([byRaft.cap, byLeader.cap]).toEqual([null, null]);
    expect(byRaft.capped().cap).toBeNull();
  });
});

describe('withoutLeader: regulate', () => {
  it('goes on alone, tells the strategy so, and still needs its metrics', () => {
    const host = new ScriptedHost({ withoutLeader: 'regulate' }).capped();
    expect(secondsCapped(host, () => host.tick())).toBe(60);
    host.wanted = 60;
    host.tick();
    expect([host.cap, host.observations.at(-1).alone]).toEqual([60, true]);
    expect(secondsCapped(host, () => host.tick({ blind: true }))).toBe(10);
  });

  it('lets its lease end once it has been removed', () => {
    const host = new ScriptedHost({ withoutLeader: 'regulate' }).capped();
    host.dispatch({ kind: 'cluster', cluster: { term: 1, leaderId: null, state: host.state, hosts: 0 } });
    expect(secondsCapped(host, () => host.tick())).toBe(10);
  });

  it('still needs tokens while there is a leader', () => {
    const host = new ScriptedHost({ withoutLeader: 'regulate' }).capped();
    host.wanted = 60;
    expect(host.answer(host.tick(), { token: false }).cap).toBe(70);
  });
});

describe('the floor', () => {
  it('is power.floorWatts where that is set', () => {
    expect(new ScriptedHost({}, { floorWatts: 75 }).capped().cap).toBe(75);
  });

  it('is just above the power measured at idle', () => {
    const host = new ScriptedHost();
    host.wanted = 10;
    for (let second = 0; second < 3; second++) host.tick({ power: { watts: 45, cpuBusy: 0 } });
    expect(host.capped().cap).toBe(45.5);
  });

  it('is half of the least power seen while idle power is unknown', () => {
    const host = new ScriptedHost();
    host.wanted = 10;
    expect(host.capped().cap).toBe(40);
  });
});

describe('the cache', () => {
  const run = (host, seconds) => {
    const startMs = host.nowMs;
    for (let second = 1; second <= seconds; second++) host.capped();
    return host.effects.propose.map(({ atMs }) => (atMs - startMs) / 1000).filter((second) => second > 0);
  };

  it('is first written within ten intervals, and again only on a material change', () => {
    const host = new ScriptedHost();
    expect(run(host, 100)).toEqual([7]);
    host.wanted = 69;
    expect(run(host, 100)).toEqual([]);
    host.wanted = 60;
    expect(run(host, 100)).toHaveLength(1);
  });

  it('is written again if the write was lost', () => {
    const host = new ScriptedHost();
    host.commits = false;
    expect(run(host, 10).length).toBeGreaterThan(1);
  });
});

describe('a report', () => {
  it('goes to a new leader at once', () => {
    const host = new ScriptedHost().capped();
    expect(host.follow(host.state, 2, 'heir').effects.report.at(-1)).toMatchObject({ toId: 'heir', atMs: host.nowMs });
    expect(host.cap).toBe(70);
  });

  it('acknowledges a lower allowance at once, but only after the gate has answered', () => {
    const driven = new ScriptedHost({ budgetWatts: 200 });
    const grant = { term: 1, serial: driven.tick().serial, quorumAgeMs: 0, allowance: { version: 1, watts: 60 } };
    const kinds = (event) => driven.host.step(driven.nowMs, event).map(({ kind }) => kind);
    expect(kinds({ kind: 'grant', fromId: 'leader', grant })).toEqual(['order']);
    const enforcement = { capWatts: null, refusal: null, standing: { ...UNBOUND, limitWatts: 60, boundWatts: 60 } };
    expect(kinds({ kind: 'enforced', enforcement })).toEqual(['change', 'report']);
  });
});

describe('a grant', () => {
  it('counts only from the leader that the host knows, and not after a stop', () => {
    const host = new ScriptedHost();
    expect(host.answer(host.tick(), {}, 'stranger').cap).toBeNull();
    expect(host.capped().dispatch({ kind: 'stop' }).capped().cap).toBeNull();
    expect(host.effects.change.map(({ change }) => change.kind)).toEqual(['cap', 'stop']);
  });
});
