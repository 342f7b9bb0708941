import { describe, expect, it } from 'vitest';
import { controlSchema } from '../../../node/config/control.ts';
import { Arbiter } from '../../../node/control/arbiter.ts';
import { sharedStateMachine } from '../../../node/control/shared-state.ts';
import { strategyKind } from '../../../node/control/strategies.ts';
import { leaderDraw, WindowDraw } from '../../../node/control/verify/windows.ts';
import { seededRandom } from '../../../node/model/random.ts';
import { sample, ScriptedHost } from '../support.ts';

const LIFTED = { window: { id: 1, lift: 1, share: 0.1, settleMs: 0 } };

describe('the draw of windows', () => {
  it('lifts one in every run, at any place in it and at any phase of a minute', () => {
    const draw = new WindowDraw({ share: 0.1, windowSeconds: 60 }, 0, seededRandom(1));
    const starts = new Map();
    for (let second = 0; second < 300_000; second++) {
      const window = draw.at(second * 1000);
      if (!starts.has(window.id)) starts.set(window.id, { ...window, second });
    }
    const lifted = [...starts.values()].filter(({ lift }) => lift !== null);
    expect(Math.abs(lifted.length - starts.size / 10)).toBeLessThanOrEqual(1);
    expect(new Set(lifted.map(({ id }) => id % 10)).size).toBe(10);
    expect(new Set(lifted.map(({ second }) => second % 60)).size).toBe(60);
  });

  it("leaves a new leader's first window alone, and is off at a share of 0", () => {
    const draw = leaderDraw({ share: 0.5, window: 60_000 }, 1000, seededRandom(1));
    expect([draw.at(60_999), draw.at(61_000)]).toEqual([null, expect.any(Object)]);
    expect(leaderDraw({ share: 0, window: 60_000 }, 0, seededRandom(1))).toBeNull();
  });

  it("waits while a published strategy's search has a cap on trial", () => {
    const control = controlSchema.parse({ strategy: 'parallel', search: { wait: '6s' } });
    const arbiter = new Arbiter(1, 1000, strategyKind(control).forLeader());
    arbiter.windows = new WindowDraw({ share: 0.5, windowSeconds: 6 }, 0, seededRandom(1));
    const grants = Array.from({ length: 40 }, (_, second) => {
      const authority = { nowMs: second * 1000, quorumAgeMs: 0, state: sharedStateMachine.initial };
      arbiter.tick(authority);
      return arbiter.answer('a', { serial: second, sample: sample(), lower: null }, authority);
    });
    expect(
      new Set(grants.map(({ directive, window }) => `${Boolean(directive?.capWatts)} ${Boolean(window)}`)),
    ).toEqual(new Set(['false true', 'true false']));
  });
});

describe('a host in a lifted window', () => {
  it('drops its cap, asks for no token, and takes the cap again afterwards', () => {
    const host = new ScriptedHost().capped();
    expect(host.answer(host.tick(), LIFTED).cap).toBeNull();
    expect(host.effects.change.at(-1).change.kind).toBe('verify');
    const report = host.tick();
    expect(report).toMatchObject({ lower: null, sample: { lifted: true } });
    expect(host.answer(report, { token: false }).capped().cap).toBe(70);
  });

  it('keeps its allowance', () => {
    const host = new ScriptedHost({ budgetWatts: 200 });
    host.answer(host.tick(), { allowance: { version: 1, watts: 90 } }).answer(host.tick(), LIFTED);
    expect([host.cap, host.order.allowanceWatts]).toEqual([null, 90]);
  });

  it('does not stay lifted for ever when it regulates without a leader', () => {
    const host = new ScriptedHost({ withoutLeader: 'regulate' });
    host.answer(host.tick(), LIFTED);
    for (let second = 0; second < 11; second++) host.tick();
    expect(host.cap).toBe(70);
  });

  it.each([
    [{ mode: 'observe' }, {}],
    [{}, { paused: true }],
  ])('is no part of the comparison with %j %j', (control, grant) => {
    const host = new ScriptedHost(control);
    host.answer(host.tick(), { ...LIFTED, ...grant }).tick();
    expect(host.effects.account.at(-1).entry.window).toBeNull();
  });
});
