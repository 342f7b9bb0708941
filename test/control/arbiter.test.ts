import { describe, expect, it } from 'vitest';
import { Arbiter } from '../../node/control/arbiter.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { jobSample, sample } from './support.ts';

const at = (nowMs, paused = false) => ({ nowMs, quorumAgeMs: 120, state: { ...sharedStateMachine.initial, paused } });
const report = ({ gain = 5, cost = 1, asks = true, stalled = false, jobs = [{}] } = {}) => ({
  serial: 7,
  sample: sample({ stalled, jobs: jobs.map(jobSample) }),
  lower: asks ? { capWatts: 60, gain, cost } : null,
});

describe('the arbiter', () => {
  it('renews every report under its term', () => {
    expect(new Arbiter(3, 1000).answer('a', report({ asks: false }), at(0))).toMatchObject({
      term: 3,
      serial: 7,
      quorumAgeMs: 120,
      token: false,
    });
  });

  it.each([3, 300])('has a token an interval for each of %i healthy hosts, from its first moment', (hosts) => {
    const arbiter = new Arbiter(1, 1000);
    const round = (nowMs) => Array.from({ length: hosts }, (_, i) => arbiter.answer(`h${i}`, report(), at(nowMs)));
    expect(round(0).filter(({ token }) => token)).toHaveLength(hosts);
    expect(round(1).filter(({ token }) => token)).toHaveLength(0);
    for (const nowMs of [1000, 2000]) arbiter.tick(at(nowMs));
    expect([...round(2000), ...round(2001)].filter(({ token }) => token)).toHaveLength(hosts);
  });

  it('does not starve a healthy host whose reports cross each tick on their way', () => {
    const arbiter = new Arbiter(1, 1000);
    expect([0, 1].map((nowMs) => arbiter.answer('a', report(), at(nowMs)).token)).toEqual([true, false]);
    expect(arbiter.tick(at(1000)).size).toBe(0);
    expect(arbiter.answer('a', report(), at(1001)).token).toBe(true);
  });

  it('gives the few tokens of a strained job to the most gain for the cost', () => {
    const arbiter = new Arbiter(1, 1000);
    const jobs = [{ delaySeconds: 0.8 }];
    const asks = { small: { gain: 1 }, risky: { gain: 9, cost: 5 }, best: { gain: 8 }, next: { gain: 3 } };
    for (const [host, ask] of Object.entries(asks)) {
      expect(arbiter.answer(host, report({ ...ask, jobs }), at(0))).toMatchObject({ token: false, health: 'strained' });
    }
    expect([...arbiter.tick(at(500)).keys()]).toEqual(['best', 'next']);
  });

  it.each([
    ['late', { jobs: [{ delaySeconds: 1.5 }] }],
    ['stalled', { stalled: true }],
    ['held', { jobs: [{ held: true }] }],
  ])('grants nothing to any host of a job that one host finds %s', (health, trouble) => {
    const arbiter = new Arbiter(1, 1000);
    arbiter.answer('b', report({ asks: false }), at(0));
    arbiter.answer('a', report({ ...trouble, asks: false }), at(0));
    expect(arbiter.answer('b', report(), at(1))).toMatchObject({ token: false, health });
    expect(arbiter.answer('c', report({ jobs: [{ name: 'other' }] }), at(1)).token).toBe(true);
    expect(arbiter.answer('d', report({ jobs: [{ name: 'other' }, {}] }), at(1)).token).toBe(false);
    expect(arbiter.tick(at(1000)).size).toBe(0);
  });

  it('forgets the trouble of a host that has fallen silent', () => {
    const arbiter = new Arbiter(1, 1000);
    arbiter.answer('a', report({ stalled: true }), at(0));
    arbiter.answer('b', report({ asks: false }), at(3500));
    arbiter.tick(at(4000));
    expect(arbiter.answer('b', report(), at(4500))).toMatchObject({ token: true, health: 'healthy' });
  });

  it('grants nothing while paused', () => {
    const arbiter = new Arbiter(1, 1000);
    expect(arbiter.answer('a', report(), at(0, true))).toMatchObject({ token: false, paused: true });
    expect(arbiter.tick(at(1000, true)).size).toBe(0);
  });
});
