// Follows Ongaro and Ousterhout, "In Search of an Understandable Consensus Algorithm" (2014), then Ongaro's thesis.
import { describe, expect, test } from 'vitest';
import { command, member, Script } from './script.ts';

const ask = (script, from, to, message) => {
  script[to].receive(from, message, script.nowMs);
  return script.queue.pop()?.message;
};
const vote = (term, lastTerm = 0, lastIndex = 1) => ({ type: 'vote', term, lastTerm, lastIndex, handover: false });
const append = (fields) => ({
  type: 'append',
  sentMs: 0,
  prevIndex: 1,
  prevTerm: 0,
  entries: [],
  commit: 1,
  ...fields,
});
const entry = (index, term) => ({ index, term, payload: { kind: 'noop' } });

describe('5.1 terms', () => {
  test('a leader that sees a later term adopts it and follows', () => {
    const script = Script.led('abc');
    ask(script, 'b', 'a', append({ term: 5 }));
    expect(script.a).toMatchObject({ term: 5, leader: null, leaderId: 'b', vote: null });
  });

  test('a request from an earlier term is refused with the current one', () => {
    const script = new Script('abc', { logs: { a: [3] } });
    expect(ask(script, 'b', 'a', append({ term: 2, entries: [entry(2, 2)] }))).toMatchObject({ term: 3 });
    expect([script.a.leaderId, script.terms('a')]).toEqual([null, [3]]);
  });
});

describe('5.2 elections', () => {
  test.each([
    ['a', '', 'a'],
    ['abc', 'c', 'a'],
    ['abc', 'bc', ''],
    ['abcd', 'cd', ''],
    ['abcde', 'de', 'a'],
    ['abcde', 'cde', ''],
  ])('winning takes a majority: of %s without "%s", "%s" leads', (voters, away, leaders) => {
    expect(new Script(voters).isolate(away).campaign('a').leaders).toBe(leaders);
  });

  test('a server votes for one candidate a term, also across a restart', () => {
    const script = new Script('abc');
    expect(ask(script, 'b', 'a', vote(1)).granted).toBe(true);
    script.restart('a');
    expect(ask(script, 'c', 'a', vote(1)).granted).toBe(false);
    expect(ask(script, 'b', 'a', vote(1)).granted).toBe(true);
    expect(ask(script, 'c', 'a', vote(2)).granted).toBe(true);
  });

  test('a candidate follows a leader of its own term', () => {
    const script = new Script('abc');
    script.loses = ({ message }) => message.type === 'vote';
    ask(script.campaign('a'), 'b', 'a', append({ term: 1 }));
    ask(script, 'c', 'a', { type: 'voted', term: 1, granted: true });
    expect(script.a).toMatchObject({ leaderId: 'b', leader: null });
  });

  test('a split vote is settled in the next term', () => {
    const script = new Script('ab');
    for (const id of 'ab') script[id].tick(1000);
    script.nowMs = 1000;
    for (const [from, to] of ['ab', 'ba']) script[to].receive(from, { type: 'polled', term: 1, granted: true }, 1000);
    expect(script.deliver().leaders).toBe('');
    expect([script.pass(150).leaders, script.b.term]).toEqual(['a', 2]);
  });
});

describe('5.3 replication', () => {
  test('an entry commits once a majority holds it', () => {
    const script = Script.led('abcde').isolate('cde').propose('a', 'x');
    expect(script.a.log.commit).toBe(2);
    expect(script.isolate('de').pass(500).b.log.commit).toBe(3);
  });

  test('a follower refuses entries unless it holds the one before them', () => {
    const script = new Script('ab', { logs: { a: [1, 1] } });
    expect(ask(script, 'b', 'a', append({ term: 2, prevIndex: 3, prevTerm: 2 })).ok).toBe(false);
    expect(ask(script, 'b', 'a', append({ term: 2, prevIndex: 4, prevTerm: 1 })).ok).toBe(false);
    expect(ask(script, 'b', 'a', append({ term: 2, prevIndex: 3, prevTerm: 1 })).ok).toBe(true);
  });

  test('a conflict cuts the log, and a late repeat does not', () => {
    const script = new Script('ab', { logs: { a: [1, 1, 1] } });
    ask(script, 'b', 'a', append({ term: 2, entries: [entry(2, 1)] }));
    expect(script.terms('a')).toEqual([1, 1, 1]);
    ask(script, 'b', 'a', append({ term: 2, entries: [entry(2, 1), entry(3, 2)] }));
    expect(script.terms('a')).toEqual([1, 2]);
  });

  test('a follower commits no further than it is known to match', () => {
    const script = new Script('ab', { logs: { a: [1, 1, 1] } });
    ask(script, 'b', 'a', append({ term: 2, prevIndex: 2, prevTerm: 1, commit: 4 }));
    expect(script.a.log.commit).toBe(2);
  });

  test('figure 7: missing and surplus entries all give way to the leader', () => {
    const common = [1, 1, 1, 4, 4, 5, 5, 6, 6];
    const logs = {
      a: [...common, 6],
      b: common,
      c: [1, 1, 1, 4],
      d: [...common, 6, 6],
      e: [...common, 6, 7, 7],
      f: [1, 1, 1, 4, 4, 4, 4],
      g: [1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3],
    };
    const script = Script.led('abcdefg', { logs });
    for (const id of script.ids) expect(script.terms(id)).toEqual([...common, 6, 8]);
  });
});

describe('5.4 safety', () => {
  test.each([
    [1, 9, false],
    [2, 2, false],
    [2, 3, true],
    [3, 2, true],
  ])(
    'a voter whose log ends in term 2 at 3 judges one that ends in term %d at %d: %s',
    (lastTerm, lastIndex, granted) => {
      const script = new Script('ab', { logs: { a: [1, 2] } });
      expect(ask(script, 'b', 'a', vote(4, lastTerm, lastIndex)).granted).toBe(granted);
    },
  );

  test('figure 8: a majority commits an earlier term’s entry only beneath one of this term', () => {
    const script = new Script('abc', { logs: { a: [2], b: [2] } });
    script.loses = ({ message }) => message.type === 'append';
    const acknowledge = (index) => ask(script, 'b', 'a', { type: 'appended', term: 3, sentMs: 0, ok: true, index });
    script.campaign('a');
    acknowledge(2);
    expect(script.a.log.commit).toBe(1);
    acknowledge(3);
    expect(script.a.log.commit).toBe(3);
  });
});

describe('7 snapshots', () => {
  const snapshot = (term) => ({ index: 3, term, members: [member('a')], state: new Uint8Array() });

  test.each([
    ['continue it stay', 1, 5],
    ['conflict with it go', 2, 3],
  ])('entries that %s', (_, term, lastIndex) => {
    const { log } = new Script('ab', { logs: { a: [1, 1, 1, 1] } }).a;
    log.adopt(snapshot(term));
    expect(log).toMatchObject({ lastIndex, commit: 3, voters: ['a'] });
  });
});

describe('8 clients', () => {
  test('a leader knows what is committed only after an entry of its own term', () => {
    const script = new Script('abc');
    script.loses = ({ message }) => message.type === 'append';
    expect(script.campaign('a').a.leader.established).toBe(false);
    expect(script.heal().pass(500).a.leader.established).toBe(true);
  });

  test('a command that arrives twice is appended once', () => {
    const script = Script.led('ab');
    const forward = { type: 'forward', term: 1, ...command('x') };
    script.queue.push({ from: 'b', to: 'a', message: forward }, { from: 'b', to: 'a', message: forward });
    expect(script.deliver().b.log.lastIndex).toBe(3);
  });
});

describe('thesis 4: membership', () => {
  const change = (script, ...put) => script.a.leader.change({ put, drop: [] }, script.nowMs);

  test('one voter changes at a time, and the next waits for it to commit', () => {
    const script = Script.led('abc', { learners: 'de' });
    expect(change(script, member('d'), member('e'))).toBe(false);
    expect(change(script, member('d'))).toBe(true);
    expect(change(script, member('e'))).toBe(false);
    expect(change(script.deliver(), member('e'))).toBe(true);
  });

  test('no change comes before the leader has committed in its own term', () => {
    const script = new Script('abc', { learners: 'd' });
    script.loses = ({ message }) => message.type === 'append';
    expect(change(script.campaign('a'), member('d'))).toBe(false);
  });

  test('a change counts from when it is appended, and is undone if it is cut', () => {
    const script = Script.led('abc', { learners: 'd' }).isolate('a');
    change(script, member('d'));
    expect(script.a.log.voters).toHaveLength(4);
    expect(script.pass(4000).heal().pass(500).a.log.voters).toEqual([...'abc']);
  });

  test('learners neither stand nor count', () => {
    const script = Script.led('abc', { learners: 'de' }).isolate('bc').propose('a', 'x');
    expect(script.a.log.commit).toBe(2);
    expect(script.isolate('de').pass(60_000).d.term).toBe(1);
  });

  test('a request for votes is ignored while the leader is heard', () => {
    const script = Script.led('abc');
    expect(ask(script, 'c', 'b', vote(9, 9, 9))).toBeUndefined();
    expect(script.b.term).toBe(1);
  });
});

describe('thesis 6.2 and 9.6: partitions', () => {
  test('a leader without a quorum steps down', () => {
    expect(Script.led('abc').isolate('a').pass(3000).a.leader).toBeNull();
  });

  test('a server that was cut off returns without raising the term', () => {
    const script = Script.led('abc').isolate('c').pass(60_000).heal().pass(1000);
    expect(script.c).toMatchObject({ term: 1, leaderId: 'a' });
  });
});
