import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { cacheSize, capped, children, outlastLease, records, restored, startSite, keepLeases } from './site.ts';

test('a frozen leader loses its cap and its leadership, and on waking changes nothing', async () => {
  const { leader, followers, leaderOf, whole, term } = await startSite(3);
  leader.agent.signal('SIGSTOP');
  await keepLeases(followers, async () => {
    const [heir] = await Promise.all([leaderOf(followers), restored([leader]), outlastLease()]);
    const heirsTerm = await term(heir);
    leader.agent.signal('SIGCONT');
    expect((await whole()).name).toBe(heir.name);
    expect(await term(heir)).toBe(heirsTerm);
  });
});

test('a killed guardian is replaced, and its successor restores the limits', async () => {
  const [host] = (await startSite(3)).followers;
  const [first] = children(host);
  process.kill(first, 'SIGKILL');
  await waitFor('another guardian', () => children(host).some((pid) => pid !== first));
  await keepLeases([host], outlastLease);
  host.agent.signal('SIGKILL');
  await restored([host]);
});

test('a leader whose disk fills up makes way, stays up, and comes back when there is room', async () => {
  const { hosts, leader, followers, leaderOf, whole, post } = await startSite(3, (site) => {
    for (const { agent } of site.hosts) {
      fs.mkdirSync(agent.dataDir, { recursive: true });
      execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', agent.dataDir]);
    }
  });
  try {
    const cached = await cacheSize(leader);
    const ballast = path.join(leader.agent.dataDir, 'ballast');
    expect(() => fs.writeFileSync(ballast, Buffer.alloc(8 << 20))).toThrow(/ENOSPC/);

    // The log's last page still has room for some entries.
    let writes = 0;
    const complained = () => records(leader).some(({ level, msg }) => level === 'error' && /dataDir/.test(msg));
    const write = () => post(followers[0], writes++ % 2 === 0 ? '/v1/pause' : '/v1/resume');
    await waitFor('a write to fail', () => write().then(complained), { everyMs: 1 });
    await leaderOf(followers);
    await waitFor('a resume', async () => (await post(followers[0], '/v1/resume')) === 200);
    await Promise.all([capped(followers), restored([leader])]);
    expect((await leader.agent.get('/v1/members')).problem).toMatch(/make room/);

    fs.rmSync(ballast);
    await whole(cached);
  } finally {
    for (const { agent } of hosts) execFileSync('umount', ['--lazy', agent.dataDir]);
  }
});

test('a corrupt store is set aside and refilled from peers, and its host does not vote as its old self', async () => {
  const { leader, followers, leaderOf, whole } = await startSite(3);
  const [victim, other] = followers;
  const cached = await cacheSize(victim);
  await victim.agent.stop('SIGKILL');
  const store = path.join(victim.agent.dataDir, 'raft');
  for (const name of fs.readdirSync(store).filter((file) => /\.(log|ldb)$/.test(file))) {
    const bytes = fs.readFileSync(path.join(store, name));
    fs.writeFileSync(path.join(store, name), bytes.fill(0x5a, bytes.length >> 1, (bytes.length >> 1) + 64));
  }

  // It has forgotten what it promised, so it and one other must not make a majority.
  await leader.agent.stop('SIGKILL');
  victim.agent.start();
  await waitFor('the damaged host to start', () => victim.agent.status());
  expect(fs.existsSync(`${store}.set-aside`)).toBe(true);
  await outlastLease();
  for (const { agent } of [victim, other]) expect((await agent.status()).leader).toBeNull();

  leader.agent.start();
  await leaderOf();
  await whole(cached);
});

test('the secret is changed by restarting one host after another, and the cluster is kept', async () => {
  const { cluster, hosts, whole, term } = await startSite(3);
  const [cached, termBefore] = [await cacheSize(hosts[0]), await term()];
  fs.writeFileSync(cluster.secretFile, randomBytes(32).toString('hex'));
  for (const { agent } of hosts) {
    await agent.stop();
    agent.start();
    if (agent === hosts[0].agent) await waitFor('a refusal', () => /has another secret/.test(hosts[1].agent.log()));
  }
  expect(await term(await whole(cached))).toBeGreaterThan(termBefore);
});
