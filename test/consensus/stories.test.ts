import { expect, test } from 'vitest';
import { member, Script } from './script.ts';

test('an election: pre-vote, vote, and an empty entry', () => {
  const script = new Script('ab').campaign('a');
  expect(script.trace()).toEqual([
    'a>b poll t1',
    'b>a polled t1 yes',
    'a>b vote t1',
    'b>a voted t1 yes',
    'a>b append t1 after 1 [2] commit 1',
    'b>a appended t1 up to 2',
    'a>b append t1 after 2 [] commit 2',
    'b>a appended t1 up to 2',
  ]);
});

test('a learner gets an entry once, when it is committed', () => {
  const script = Script.led('ab', { learners: 'c' }).propose('a', 'x');
  expect(script.trace().filter((line) => line.includes('>c'))).toEqual(['a>c append t1 after 2 [3] commit 3']);
});

test('an idle cluster sends only heartbeats, a tenth as many to a learner, and stores nothing', () => {
  const script = Script.led('abc', { learners: 'd' });
  for (const id of script.ids) script[id].log.takeChanges();
  const routes = script
    .pass(10_000)
    .trace()
    .map((line) => line.slice(0, 3));
  const counts = Object.fromEntries(routes.map((route) => [route, routes.filter((each) => each === route).length]));
  expect(counts).toEqual({ 'a>b': 20, 'b>a': 20, 'a>c': 20, 'c>a': 20, 'a>d': 2, 'd>a': 2 });
  expect(script.ids.map((id) => script[id].log.takeChanges())).toEqual([null, null, null, null]);
});

test.each(['bcde', 'edcb', 'cebd'])(
  'a disconnect, noticed in the order %s, elects the next in rank at once',
  (order) => {
    const script = Script.led('abcde').disconnect('a', [...order]);
    expect([...'bcde'].map((id) => [script[id].leaderId, script[id].term])).toEqual(Array(4).fill(['b', 2]));
  },
);

test('if the first in rank lacks an entry, the second is elected a moment later', () => {
  const script = Script.led('abc').isolate('b').propose('a', 'x').disconnect('a').pass(60);
  expect([script.b.leaderId, script.b.term]).toEqual(['c', 2]);
});

test('a frozen leader is replaced after two seconds, and learns so when it wakes', () => {
  const script = Script.led('abc').isolate('a').pass(1999, 'a');
  expect(script.b.leaderId).toBe('a');
  expect(script.pass(1, 'a').c.leaderId).toBe('b');
  script.heal().trace();
  expect(script.campaign('a').trace()).toContain('b>a voted t2 no');
  expect(script.leaders).toBe('b');
});

test('a follower that was frozen listens before it doubts its leader', () => {
  const script = Script.led('abc').isolate('c').pass(10_000, 'c').heal();
  script.trace();
  expect(script.campaign('c').trace()).toEqual([]);
  expect(script.pass(5000).c).toMatchObject({ leaderId: 'a', term: 1 });
});

test('a pause of the whole machine causes no election', () => {
  const script = Script.led('abc');
  script.nowMs += 20_000;
  script.campaign('b').campaign('c').campaign('a').pass(5000);
  expect([script.leaders, script.a.term]).toEqual(['a', 1]);
});

test('a follower that alone loses its link is refused, and the term stays', () => {
  const script = Script.led('abc');
  script.b.unlinked('a', script.nowMs);
  expect(script.deliver().trace()).toEqual(['b>a poll t2', 'b>c poll t2', 'a>b polled t1 no', 'c>b polled t1 no']);
});

test('a leader that can speak but not hear resigns, and the others carry on', () => {
  const script = Script.led('abc');
  script.loses = ({ to }) => to === 'a';
  expect(script.pass(3000).trace()).toContain('a>b resign t1');
  expect(script.leaders).toBe('b');
});

test('a voter that asks for ever and hears nothing keeps nobody from being elected', () => {
  const script = new Script('abc');
  script.loses = ({ to }) => to === 'a';
  expect(script.pass(1000).leaders).toMatch(/^[bc]$/);
});

test('a newcomer hears nothing until its admission is committed', () => {
  const script = Script.led('abc', { learners: 'd' });
  script.a.leader.change({ put: [], drop: ['d'] }, script.nowMs);
  script.deliver().isolate('bc');
  script.a.leader.change({ put: [member('d', 'learner')], drop: [] }, script.nowMs);
  const toNewcomer = () => script.trace().filter((line) => line.startsWith('a>d'));
  script.pass(500);
  expect(toNewcomer()).toEqual([]);
  script.heal().pass(500);
  expect(toNewcomer()).not.toEqual([]);
});

test('a follower whose disk was rolled back is filled again', () => {
  const script = Script.led('abc').propose('a', 'x');
  script.c = new Script('abc').c;
  script.c.send = (to, message) => script.queue.push({ from: 'c', to, message });
  script.c.deadlineMs = Infinity;
  expect(script.pass(500).c.log.commit).toBe(3);
});

test('a handover brings the heir up to date, then skips the pre-vote', () => {
  const script = Script.led('ab');
  script.isolate('b').propose('a', 'x').heal().trace();
  expect(script.a.leader.handOver(script.nowMs)).toBe('b');
  expect(script.deliver().trace().slice(0, 7)).toEqual([
    'a>b append t1 after 2 [] commit 2',
    'b>a appended t1 up to 2',
    'a>b append t1 after 2 [3] commit 2',
    'b>a appended t1 up to 3',
    'a>b append t1 after 3 [] commit 3',
    'a>b take-over t1',
    'b>a appended t1 up to 3',
  ]);
  expect(script.leaders).toBe('b');
});

test('a handover that gets no answer is given up, and the leader takes entries again', () => {
  const script = Script.led('abc').isolate('b');
  script.a.leader.handOver(script.nowMs, 'b');
  expect(script.propose('a', 'refused').a.log.lastIndex).toBe(2);
  expect(script.pass(1000).propose('a', 'taken').a.log.commit).toBe(3);
});

test('a large snapshot travels in chunks, and a lost chunk is sent again', () => {
  const script = Script.led('abc').isolate('c');
  for (let i = 0; i < 40; i++) script.propose('a', `x${i}`);
  const state = new Uint8Array(600_000).map((_, i) => i % 251);
  script.a.log.adopt({ index: 42, term: 1, members: [...'abc'].map((id) => member(id)), state });
  let lost = 0;
  script.loses = ({ message }) => message.type === 'piece' && message.offset > 0 && lost++ === 0;
  script.trace();

  expect(
    script
      .pass(1000)
      .trace()
      .filter((line) => line.startsWith('a>c piece')),
  ).toEqual([
    'a>c piece t1 0+0',
    'a>c piece t1 0+262144',
    'a>c piece t1 262144+0',
    'a>c piece t1 262144+262144',
    expect.stringMatching(/^a>c piece t1 524288\+\d+$/),
  ]);
  expect(Buffer.compare(script.c.log.snapshot.state, state)).toBe(0);
  expect(script.propose('a', 'next').c.log.commit).toBe(43);
});
