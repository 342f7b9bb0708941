import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir, until } from '../support/helpers.ts';
import { leaderOf, patience, roles, startAgent, startCluster } from './agents.ts';

test('a lone agent leads itself and remembers what it committed', async () => {
  const first = await startAgent({ name: 'a' });
  await first.replica.propose('kept', patience());
  await first.stop();

  const { replica } = await startAgent(first.settings);
  expect(replica.state).toEqual(['kept']);
  await until(() => replica.quorumAgeMs() !== null);
  expect(replica.leadership.term).toBe(2);
});

test('three agents commit through a follower, outlive their leader, and all come back after a restart', async () => {
  const { agents, leader, followers } = await startCluster(3);
  await followers[0].replica.propose('one', patience());
  expect(followers[0].replica.state).toEqual(['one']);
  expect(followers[0].replica.quorumAgeMs()).toBeNull();

  await leader.kill();
  await leaderOf(followers);
  await followers[1].replica.propose('two', patience());
  await Promise.all(followers.map((agent) => agent.kill()));

  const again = await Promise.all(agents.map(({ settings }) => startAgent(settings)));
  await until(() => again.every(({ replica }) => replica.state.join() === 'one,two'));
});

test('a leader that is stopped hands over first', async () => {
  // One of two could not be elected without the other's vote.
  const { leader, followers } = await startCluster(2);
  const named = [];
  followers[0].replica.watch(() => named.push(followers[0].replica.leadership.leader?.name));
  await leader.stop();
  await until(() => named.includes(followers[0].name));
});

test('a second host with a name that is taken is told why it stays out', async () => {
  const first = await startAgent({ name: 'twin' });
  const second = await startAgent({ name: 'twin', join: [first.settings.listen] });
  await until(() => second.said(/the name twin belongs to the member at 127/));
  expect([roles(first), second.replica.members]).toEqual(['twin voter', []]);
  expect(second.replica.problem).toMatch(/give each host its own name/);
});

test('a copy of a data folder, under another name, joins as a new member', async () => {
  const original = await startAgent({ name: 'a' });
  await original.replica.propose('kept', patience());
  const dataDir = scratchDir();
  fs.cpSync(original.settings.dataDir, dataDir, { recursive: true });
  const copy = await startAgent({ name: 'b', dataDir, join: [original.settings.listen] });
  await until(() => roles(copy) === 'a voter, b voter');
  expect(copy.replica.state).toEqual(['kept']);
});

test('a newcomer that knows one follower gets a snapshot of several messages, then a vote', async () => {
  const { leader, followers } = await startCluster(2);
  for (let i = 0; i < 8; i++) await leader.replica.propose(String(i).repeat(200_000), patience());
  const newcomer = await startAgent({ name: 'new', join: [followers[0].settings.listen] });
  await until(() => roles(newcomer) === 'a voter, b voter, new voter');
  expect(newcomer.replica.state).toEqual(leader.replica.state);
  expect(newcomer.replica.state).toHaveLength(8);
});

test.each([
  ['a wiped disk', () => ({ dataDir: scratchDir() })],
  ['a corrupt store', ({ dataDir }) => fs.writeFileSync(path.join(dataDir, 'raft', 'CURRENT'), 'nonsense')],
])('a founder with %s is refilled as a new member', async (_, damage) => {
  const { leader, followers } = await startCluster(3);
  await leader.replica.propose('kept', patience());
  const [victim] = followers;
  const oldId = victim.replica.participant.raft.id;
  await victim.kill();

  const reborn = await startAgent({ ...victim.settings, ...damage(victim.settings) });
  await until(() => reborn.replica.state.join() === 'kept' && roles(reborn) === 'a voter, b voter, c voter');
  expect(reborn.replica.participant.raft.log.voters).not.toContain(oldId);
});

test('a proposal without a quorum waits for its signal, and one too large is refused at once', async () => {
  const { leader, followers } = await startCluster(2);
  await followers[0].kill();
  await until(() => leader.replica.quorumAgeMs() === null);
  await expect(leader.replica.propose('late', AbortSignal.timeout(50))).rejects.toThrow(/abort/);
  await expect(leader.replica.propose('x'.repeat(300_000), patience())).rejects.toThrow(/over the limit/);
  expect(leader.replica.state).toEqual([]);
});
