// The replica's order of effects, against a store that the test holds up or breaks.
import { expect, onTestFinished, test } from 'vitest';
import { blankStored } from '../../node/consensus/core/stored.ts';
import { MeshReplica } from '../../node/consensus/mesh-replica.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { recordingLog, until } from '../support/helpers.ts';
import { listMachine, patience } from './agents.ts';

function start(expected) {
  const [sent, writes] = [[], []];
  const store = { write: async (write) => void writes.push(write), close: async () => {} };
  const peers = {};
  const mesh = {
    self: { id: 'a', name: 'a', address: 'a:1' },
    seeds: () => [],
    keepConnected: () => {},
    watch: (listener) => Object.assign(peers, listener),
    channel(_name, _schema, receive) {
      peers.say = receive;
      return { send: (_id, { body }) => body.type === 'raft' && sent.push(body.message) };
    },
  };
  const { log, lines } = recordingLog();
  const stored = blankStored(Math.random);
  const replica = new MeshReplica(
    { expect: expected, mesh, machine: listMachine, clock: monotonicMs, log },
    store,
    stored,
  );
  onTestFinished(() => replica.stop());
  replica.start();
  return { replica, store, sent, writes, peers, lines, incarnation: stored.head.incarnation };
}

test('a vote is not sent until it is synced', async () => {
  const { store, sent, peers, incarnation } = start(3);
  let pending;
  store.write = (write) => new Promise((resolve) => (pending = { write, resolve }));
  const b = { id: 'b', name: 'b', address: 'b:1' };
  const message = { type: 'vote', term: 4, lastIndex: 1, lastTerm: 0, handover: false };
  peers.up(b);
  peers.say(b, { from: 'b'.repeat(12), cluster: null, body: { type: 'raft', to: incarnation, message } });

  await until(() => pending);
  const early = [...sent];
  pending.resolve();
  expect(early).toEqual([]);
  expect(pending.write).toMatchObject({ sync: true, head: { term: 4, vote: `b/${'b'.repeat(12)}` } });
  await until(() => sent.length > 0);
  expect(sent).toEqual([{ type: 'voted', term: 4, granted: true }]);
});

test('on a full disk a leader promises nothing, says why, and carries on once there is room', async () => {
  const { replica, store, lines } = start(1);
  await replica.propose('before', patience());
  const working = store.write;
  store.write = () => Promise.reject(new Error('No space left on device'));

  const proposed = replica.propose('during', patience());
  await until(() => replica.problem);
  expect([replica.state, replica.leadership.leader, replica.quorumAgeMs()]).toEqual([['before'], null, null]);
  expect(lines.at(-1).msg).toMatch(/No space left/);

  store.write = working;
  await proposed;
  expect([replica.state, replica.problem, replica.leadership.leader.name]).toEqual([['before', 'during'], null, 'a']);
});

test('stopping ends the wait for a full disk, and fails what was proposed', async () => {
  const { replica, store } = start(1);
  await replica.propose('before', patience());
  store.write = () => Promise.reject(new Error('No space left on device'));
  const proposed = expect(replica.propose('during', patience())).rejects.toThrow(/the agent stopped/);
  await until(() => replica.problem);
  await replica.stop();
  await proposed;
});

test('proposals that are made together share a sync', async () => {
  const { replica, writes } = start(1);
  await replica.propose('first', patience());
  writes.length = 0;
  await Promise.all([...'abcdef'].map((item) => replica.propose(item, patience())));
  expect([writes.length, replica.state.join('')]).toEqual([1, 'firstabcdef']);
});
