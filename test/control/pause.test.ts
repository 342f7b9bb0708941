import { describe, expect, it } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { Arbiter } from '../../node/control/arbiter.ts';
import { sharedStateMachine as machine } from '../../node/control/shared-state.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { memberNamed } from '../../node/api/member-named.ts';
import { sample, ScriptedHost } from './support.ts';

const after = (...commands) => commands.reduce((state, command) => machine.apply(state, command), machine.initial);
const host = (name, paused = true) => ({ type: 'pause-host', host: name, paused });
const at = (state, nowMs = 0) => ({ nowMs, quorumAgeMs: 0, state });
const report = { serial: 1, sample: sample(), lower: { capWatts: 60, gain: 5, cost: 1 } };

describe('the pause of one host', () => {
  it("is independent of the cluster's", () => {
    const state = after(
      host('b'),
      host('a'),
      host('b'),
      { type: 'pause', paused: true },
      { type: 'pause', paused: false },
    );
    expect(state).toMatchObject({ paused: false, pausedHosts: ['a', 'b'] });
  });

  it('leaves nothing in the state once it has ended', () => {
    expect(after(host('a'), host('a', false))).toStrictEqual(machine.initial);
  });

  it('reaches that host alone, as the pause that an older agent knows', () => {
    const [arbiter, authority] = [new Arbiter(1, 1000), at(after(host('a')))];
    expect(arbiter.answer('a', report, authority)).toMatchObject({ paused: true, token: false });
    expect(arbiter.answer('b', report, authority)).toMatchObject({ paused: false, token: true });
  });

  it('lifts the cap without a word from the leader, and says why', () => {
    const scripted = new ScriptedHost().capped();
    scripted.follow(after(host('b')));
    expect(scripted.cap).toBe(70);
    scripted.follow(after(host('a')));
    expect([scripted.capped().cap, scripted.reason]).toEqual([null, 'this host is paused']);
    scripted.follow(machine.initial);
    expect(scripted.capped().cap).toBe(70);
  });

  it("is left out of a published strategy's search, and joins it when resumed", () => {
    const control = controlSchema.parse({ strategy: 'parallel', search: { wait: '6s', stepWatts: 20 } });
    const arbiter = new Arbiter(1, 1000, strategyKind(control).forLeader());
    let nowMs = 0;
    const directed = (state) => {
      const caps = { a: null, b: null };
      for (let i = 0; i < 600 && !(caps.b && (caps.a || state.pausedHosts)); i++) {
        for (const name of ['a', 'b'])
          caps[name] = arbiter.answer(name, report, at(state, nowMs)).directive?.capWatts ?? null;
        arbiter.tick(at(state, (nowMs += 1000)));
      }
      return caps;
    };
    expect(directed(after(host('a')))).toEqual({ a: null, b: expect.any(Number) });
    expect(directed(machine.initial)).toEqual({ a: expect.any(Number), b: expect.any(Number) });
  });

  it('offers the nearest name for one that nobody has', () => {
    const members = [{ name: 'host-1' }, { name: 'db-7' }];
    expect(() => memberNamed(members, 'Host1')).toThrow('No member is named Host1. Did you mean host-1?');
    expect(() => memberNamed(members, 'elsewhere')).toThrow('`wattmesh members` lists them');
  });
});
