import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import {
  cacheSize,
  capped,
  children,
  outlastLease,
  lapses,
  records,
  restored,
  startSite,
  keepLeases,
  without,
} from './site.ts';

test('a partition: the minority lifts its caps, the majority keeps its own, and healing deposes nobody', async () => {
  const { network, hosts, leader, followers, leaderOf, whole, term } = await startSite(5);
  const minority = [leader, followers[0]];
  const majority = without(hosts, ...minority);
  const cached = await cacheSize(majority[0]);

  network.partition(minority.map(({ index }) => index));
  await keepLeases(majority, async () => {
    await Promise.all([leaderOf(majority), restored(minority), outlastLease()]);
    const gaveUp = () => records(leader).some(({ reason }) => reason === 'the peer stopped answering');
    await waitFor('the dead links to be closed', gaveUp);
  });
  expect((await leader.agent.status()).leader).toBeNull();
  for (const host of minority) expect(lapses(host)).toBeGreaterThan(0);
  const heir = await leaderOf(majority);
  const heirsTerm = await term(heir);

  network.heal();
  expect((await whole(cached)).name).toBe(heir.name);
  expect(await term(heir)).toBe(heirsTerm);
});

test('a leader that can send but not hear is replaced', async () => {
  const { network, leader, followers, leaderOf, whole } = await startSite(3);
  network.deafen(
    leader.index,
    followers.map(({ index }) => index),
  );
  await Promise.all([leaderOf(followers), restored([leader])]);
  await capped(followers);
  network.heal();
  await whole();
});

test('with 20% of all packets lost, a pause and a resume reach every host, and the job keeps its objective', async () => {
  const { network, cluster, hosts, followers, whole, post } = await startSite(3);
  const patience = { timeoutMs: 90_000 };
  const order = (route) =>
    waitFor(route, async () => (await post(followers[0], route).catch(() => 0)) === 200, patience);
  network.lose(20);
  await sleep(8000);
  await order('/v1/pause');
  await waitFor('the pause', () => hosts.every(({ tree }) => tree.isRestored()), patience);
  await order('/v1/resume');
  await capped(hosts, patience);
  for (const { index } of hosts) expect(network.droppedPackets(index)).toBeGreaterThan(0);
  expect(cluster.worstDelaySeconds).toBeLessThan(2);
  network.heal();
  await whole();
});

test('with 100 ms of delay each way, a cluster forms, keeps its leader, and outlives it', async () => {
  const { network, hosts, leader, followers, leaderOf, term } = await startSite(3, (site) => site.network.delay(100));
  expect(network.roundTripMs(0, 1)).toBeGreaterThanOrEqual(195);
  const before = await term();
  await keepLeases(hosts, outlastLease);
  expect(await term()).toBe(before);

  leader.agent.signal('SIGKILL');
  await keepLeases(followers, () => Promise.all([leaderOf(followers), outlastLease()]));
});

test.each([
  ['the same address', undefined],
  ['another address', '198.18.1.99'],
])('after a power loss a host comes back at %s, and its gossip flows both ways', async (_, address) => {
  const { network, followers, whole } = await startSite(3);
  const [victim] = followers;
  const cached = await cacheSize(victim);

  network.powerOff(victim.index);
  victim.agent.signal('SIGSTOP');
  for (const pid of children(victim)) process.kill(pid, 'SIGKILL');
  await victim.agent.stop('SIGKILL');
  network.powerOn(victim.index, address);
  if (address) victim.agent.settings.mesh.listen = `${address}:7400`;
  victim.agent.start();
  await whole(cached);

  // Three hosts need no digests, so what one follower knows of the other has come by gossip.
  const sinceMs = performance.now();
  for (const [asked, about] of [followers, followers.toReversed()]) {
    await waitFor(`a new sample of ${about.name} on ${asked.name}`, async () => {
      const node = (await asked.agent.status()).nodes.find(({ name }) => name === about.name);
      return node.alive && node.sampleAgeSeconds * 1000 < performance.now() - sinceMs - 200;
    });
  }
  await victim.agent.stop();
  expect(victim.tree.isRestored()).toBe(true);
});
