import { describe, expect, it } from 'vitest';
import { Leader } from '../../node/control/leader.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { sample } from './support.ts';

const members = [{ id: 'key-a', name: 'a' }];
const report = (fromId) => ({ kind: 'report', fromId, report: { serial: 1, sample: sample(), lower: null } });

function leading(state = {}) {
  const leader = new Leader({ intervalMs: 1000, strategy: { name: 'curve' } }, Math.random);
  const mandate = { term: 2, state: { ...sharedStateMachine.initial, ...state }, members };
  return (event, quorumAgeMs = 0) => leader.step(0, { ...mandate, quorumAgeMs }, event);
}

describe('a leader', () => {
  it('answers members alone, under the name that Raft has for them', () => {
    const step = leading();
    expect(step(report('key-a'))).toMatchObject([{ host: 'a' }, { toId: 'key-a', grant: { term: 2 } }]);
    expect(step(report('key-b'))).toEqual([]);
  });

  it('keeps a report that comes before its quorum, for no longer than an interval', () => {
    const step = leading();
    expect(step(report('key-a'), null)).toEqual([]);
    expect(step({ kind: 'cluster' }).map(({ kind }) => kind)).toEqual(['heard', 'grant']);
    step(report('key-a'), null);
    step({ kind: 'tick' }, null);
    expect(step({ kind: 'cluster' })).toEqual([]);
  });

  it("clears away a removed member's entries, and tries again only once that has settled", () => {
    const step = leading({ cache: [{ host: 'a' }, { host: 'gone' }] });
    const [proposal] = step({ kind: 'cluster' });
    expect(proposal).toEqual({ kind: 'propose', command: { type: 'forget', host: 'gone' } });
    expect(step({ kind: 'tick' })).toEqual([]);
    step({ kind: 'settled', command: proposal.command });
    expect(step({ kind: 'tick' })).toEqual([proposal]);
  });
});
