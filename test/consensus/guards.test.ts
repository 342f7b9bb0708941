import fc from 'fast-check';
import { expect, test } from 'vitest';
import { envelopeSchema } from '../../node/consensus/core/envelope.ts';
import { incarnationOf } from '../../node/consensus/core/members.ts';
import { settledFleet } from './fleet.ts';

const small = fc.nat(12);
const bytes = fc.uint8Array({ maxLength: 8 });
const member = fc.record({
  id: fc.string(),
  name: fc.string(),
  address: fc.string(),
  role: fc.constantFrom('voter', 'learner'),
});
const payload = fc.record({
  kind: fc.constantFrom('noop', 'command', 'members'),
  proposal: fc.string(),
  command: bytes,
  put: fc.array(member, { maxLength: 2 }),
  drop: fc.constant([]),
});
const types = [
  'poll',
  'polled',
  'vote',
  'voted',
  'append',
  'appended',
  'piece',
  'pieced',
  'forward',
  'take-over',
  'resign',
];
const numbers = [
  'term',
  'lastIndex',
  'lastTerm',
  'prevIndex',
  'prevTerm',
  'commit',
  'index',
  'offset',
  'totalBytes',
  'sentMs',
];
const message = fc.record({
  type: fc.constantFrom(...types),
  ...Object.fromEntries(numbers.map((name) => [name, name === 'term' ? fc.nat(3) : small])),
  ...Object.fromEntries(['granted', 'handover', 'ok'].map((name) => [name, fc.boolean()])),
  entries: fc.array(fc.record({ index: small, term: small, payload }), { maxLength: 2 }),
  bytes,
  command: bytes,
  proposal: fc.string(),
});

/** Gives `target` a message from `sender`, as the mesh would after checking it. */
function say(sender, target, message, from = incarnationOf(sender.participant.raft.id)) {
  const { cluster, raft } = target.participant;
  const envelope = envelopeSchema.parse({ from, cluster, body: { type: 'raft', to: incarnationOf(raft.id), message } });
  target.participant.receive(sender.self, envelope, target.nowMs);
  return target.participant.drain(target.nowMs);
}

test('no run of well-formed nonsense makes a participant throw, or commit beyond its log', () => {
  const property = fc.property(
    fc.boolean(),
    fc.array(message, { maxLength: 40, size: 'max' }),
    (toLeader, messages) => {
      const fleet = settledFleet(2);
      const pair = [fleet.leader, fleet.running.find((each) => each !== fleet.leader)];
      const [sender, target] = toLeader ? pair.reverse() : pair;
      for (const each of messages) say(sender, target, each);
      const { log } = target.participant.raft;
      expect(log.commit).toBeLessThanOrEqual(log.lastIndex);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a peer cannot answer for another member', () => {
  const fleet = settledFleet(5);
  const { leader } = fleet;
  const [liar, ...others] = fleet.running.filter((each) => each !== leader);
  leader.propose(null);
  fleet.world.runFor(0);
  const { term, log } = leader.participant.raft;
  const answer = { type: 'appended', term, sentMs: leader.nowMs, ok: true, index: log.lastIndex };
  for (const { participant } of others) say(liar, leader, answer, incarnationOf(participant.raft.id));
  expect(log.commit).toBe(log.lastIndex - 1);
  for (const other of others) say(other, leader, answer);
  expect(log.commit).toBe(log.lastIndex);
});
