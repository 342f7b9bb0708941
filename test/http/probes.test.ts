import { describe, expect, it } from 'vitest';
import { probeRoutes } from '../../node/http/probe-routes.ts';
import { Script } from '../consensus/script.ts';

/** The answers of an agent that started at 0 s, asked at `atMs`. */
function probe({ atMs = 100_000, turnedAtMs = atMs, interval = 1000, ...replica } = {}) {
  let nowMs = 0;
  const well = { members: [{ id: 'a' }], leadership: { leader: { name: 'b' } }, problem: null, caughtUp: true };
  const routes = probeRoutes({
    config: { control: { interval } },
    loops: { turnedAtMs },
    replica: { self: { id: 'a' }, ...well, ...replica },
    clock: () => nowMs,
  });
  nowMs = atMs;
  const [health, readiness] = routes.map((route) => route.handle());
  return { health: health.status, readiness: readiness.status, reason: readiness.json.reason };
}

describe('the probes', () => {
  it('pass on a member that follows its leader', () => {
    expect(probe()).toEqual({ health: 200, readiness: 200, reason: null });
  });

  it.each([
    [{ members: [] }, /not been admitted/],
    [{ members: [{ id: 'b' }] }, /not been admitted/],
    [{ members: [], problem: 'host-3 has not answered' }, /host-3/],
    [{ leadership: { leader: null } }, /no leader/],
    [{ caughtUp: false }, /catching up with the log of b/],
    [{ atMs: 500, turnedAtMs: null }, /starting/],
  ])('are alive but not ready with %j', (state, reason) => {
    expect(probe(state)).toEqual({ health: 200, readiness: 503, reason: expect.stringMatching(reason) });
  });

  it('fail once the loop has stood for 30 s and three intervals, or never began', () => {
    expect(probe({ turnedAtMs: 71_000 }).health).toBe(200);
    expect(probe({ turnedAtMs: 69_000 })).toMatchObject({ health: 503, readiness: 503 });
    expect(probe({ turnedAtMs: 0, interval: 60_000 }).health).toBe(200);
    expect(probe({ turnedAtMs: null }).reason).toBe('the control loop has not turned for 100 s');
  });
});

describe('a member has caught up', () => {
  it('only while it has all that its leader has committed', () => {
    const script = Script.led('abc');
    expect(script.ids.map((id) => script[id].caughtUp)).toEqual([true, true, true]);

    script.isolate('c').propose('a', 'missed').restart('c');
    expect(script.c.caughtUp).toBe(false);
    script.loses = ({ to, message }) => to === 'c' && message.entries?.length > 0;
    script.pass(600, 'c');
    expect([script.c.leaderId, script.c.caughtUp]).toEqual(['a', false]);
    script.heal().pass(3000, 'c');
    expect(script.c.caughtUp).toBe(true);
  });

  it('not before a new leader has committed in its own term', () => {
    const script = new Script('abc');
    script.loses = ({ message }) => message.type === 'appended';
    script.campaign('a');
    expect([script.leaders, script.a.caughtUp, script.b.caughtUp]).toEqual(['a', false, false]);
  });
});
