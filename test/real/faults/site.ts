import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { Network } from './network.ts';

export const LEASE_MS = 5000;
/** The lease, and room for a busy machine. */
export const WITHIN_LEASE = { timeoutMs: LEASE_MS + 3000 };

export const without = (hosts, ...gone) => hosts.filter((host) => !gone.includes(host));

export const records = ({ agent }) =>
  agent
    .log()
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));

export const children = ({ agent: { pid } }) =>
  fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

export const capped = (hosts, patience) =>
  waitFor(`caps on ${hosts.map(({ name }) => name)}`, () => hosts.every(({ tree }) => !tree.isRestored()), patience);

export const restored = (hosts) =>
  waitFor('the original limits', () => hosts.every(({ tree }) => tree.isRestored()), WITHIN_LEASE);

export const cacheSize = async ({ agent }) => (await agent.get('/v1/cache'))?.entries.length ?? 0;

/** How often the host has lifted its cap for want of a leader. A controller may also lift it by choice. */
export const lapses = (host) =>
  records(host).filter(({ reason }) => /no leader .* renews the lease/.test(reason)).length;

/** Fails if the lease of any of the hosts ends before `work` does. */
export async function keepLeases(hosts, work) {
  const before = hosts.map(lapses);
  await work();
  expect(hosts.map(lapses), 'lapsed leases').toEqual(before);
  await capped(hosts);
}

export const outlastLease = () => sleep(LEASE_MS + 1000);

/** A capped cluster of voters, each in a namespace. Whatever the test does to it, no term may have had two leaders. */
export async function startSite(count, prepare) {
  const network = new Network(count);
  const cluster = await Cluster.create({ hosts: count, place: network.place, control: { lease: `${LEASE_MS}ms` } });
  const hosts = cluster.hosts.map((host, index) => ({ ...host, index }));
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail') for (const { name, agent } of hosts) console.log(`${name}:\n${agent.log()}`);
    const elections = hosts.flatMap(records).filter(({ msg }) => /^new leader/i.test(msg));
    await cluster.close();
    const reigns = new Map(elections.map(({ term, leader }) => [`${term} ${leader}`, term]));
    expect(reigns.size).toBeGreaterThan(0);
    expect(new Set(reigns.values()).size, `reigns: ${[...reigns.keys()]}`).toBe(reigns.size);
  });

  async function leaderOf(group = hosts) {
    const agent = await cluster.leader(group.map((host) => host.agent));
    return hosts.find((host) => host.agent === agent);
  }

  /** One leader, every host a voter, alive in every view and capped, and one cache on all. */
  async function whole(cachedAtLeast = 1) {
    const seesAll = async ({ agent }) => {
      const [status, roll] = [await agent.status(), await agent.get('/v1/members')];
      const voters = roll?.members.filter(({ role, connected }) => role === 'voter' && connected);
      const alive = status?.nodes.filter((node) => node.alive);
      return [voters, roll?.members, alive].every((list) => list?.length === count);
    };
    await waitFor('all to see all', async () => (await Promise.all(hosts.map(seesAll))).every(Boolean), {
      timeoutMs: 60_000,
    });
    await capped(hosts);
    await waitFor('one cache on all hosts', async () => {
      const sizes = await Promise.all(hosts.map(cacheSize));
      return sizes.every((size) => size === sizes[0] && size >= cachedAtLeast);
    });
    return leaderOf();
  }

  await prepare?.({ network, hosts });
  await cluster.start({ timeoutMs: 60_000 });
  const leader = await whole();
  const term = async (host = leader) => (await host.agent.status()).term;
  const post = async ({ agent }, route) =>
    (await agent.request('POST', route, { token: cluster.token, timeoutMs: 10_000 })).status;
  return { network, cluster, hosts, leader, followers: without(hosts, leader), leaderOf, whole, term, post };
}
