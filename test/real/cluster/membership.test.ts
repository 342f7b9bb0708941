import { execFile } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { programFile } from '../../../node/sim/rig/agent-process.ts';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';

const PATIENCE = { timeoutMs: 60_000, everyMs: 200 };

async function startCluster(hosts) {
  const cluster = await Cluster.create({ hosts });
  onTestFinished(() => cluster.close());
  for (const { settings } of cluster.agents)
    settings.mesh = { ...settings.mesh, join: settings.mesh.join.slice(0, 3), expect: 3 };
  await cluster.start(PATIENCE);
  await livingVoters(cluster, Math.min(5, hosts));
  return cluster;
}

/** Waits until every running agent lists `count` voters, all of them running. */
function livingVoters(cluster, count) {
  const running = cluster.runningAgents.map(({ name }) => name);
  const agrees = async (agent) => {
    const voters = (await agent.get('/v1/members'))?.members.filter(({ role }) => role === 'voter') ?? [];
    return voters.length === count && voters.every(({ name }) => running.includes(name));
  };
  return waitFor(
    `${count} living voters`,
    async () => (await Promise.all(cluster.runningAgents.map(agrees))).every(Boolean),
    PATIENCE,
  );
}

function wattmesh(agent, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [programFile(), ...args, '--config', agent.configFile], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const refusal = (pattern) => ({ code: 1, stdout: '', stderr: expect.stringMatching(pattern) });
const cachedHosts = async (agent) => (await agent.get('/v1/cache'))?.entries.map(({ host }) => host) ?? [];

test('seven agents survive five leaders killed one after another', async () => {
  const cluster = await startCluster(7);
  await waitFor('a cache entry', async () => (await cachedHosts(cluster.agents[0])).length > 0, PATIENCE);
  const learned = await cachedHosts(cluster.agents[0]);

  for (const voters of [5, 5, 4, 3, null]) {
    await (await cluster.leader()).stop('SIGKILL');
    await cluster.leader();
    if (voters !== null) await livingVoters(cluster, voters);
  }

  const [one, other] = cluster.runningAgents;
  expect((await one.request('POST', '/v1/pause', { token: cluster.token, timeoutMs: 10_000 })).status).toBe(200);
  await waitFor('the pause to spread', async () => (await other.status())?.paused);
  expect(await cachedHosts(other)).toEqual(expect.arrayContaining(learned));
  expect((await other.get('/v1/members')).members).toHaveLength(7);
});

test('an operator lists, hands over, removes and recovers', async () => {
  const cluster = await startCluster(4);
  const first = await cluster.leader();
  const [second, third, fourth] = cluster.agents.filter((agent) => agent !== first);
  expect((await wattmesh(second, 'members')).stdout).toMatch(
    new RegExp(`^${first.name} +leader +127[.\\d:]+ +yes$`, 'm'),
  );

  expect(await wattmesh(third, 'step-down', '--to', 'nobody')).toEqual(refusal(/No member is named nobody/));
  expect((await wattmesh(third, 'step-down', '--to', second.name)).stdout).toContain(`${second.name} leads`);
  expect((await third.request('POST', '/v1/step-down')).status).toBe(401);

  // The leader itself, asked through itself.
  expect((await wattmesh(second, 'remove', second.name)).stdout).toContain(`Removed ${second.name}`);
  expect((await wattmesh(second, 'members')).stdout).toContain('was removed from the cluster');
  const { tree } = cluster.hosts.find(({ agent }) => agent === second);
  await waitFor('the removed host to lift its cap', () => tree.isRestored());
  await second.stop();
  await livingVoters(cluster, 3);

  expect(await wattmesh(first, 'recover', '--yes')).toEqual(refusal(/the cluster has a leader/));
  await Promise.all([third.stop('SIGKILL'), fourth.stop('SIGKILL')]);
  await waitFor('the loss of the leader', async () => (await first.status())?.leader === null);
  expect(await wattmesh(first, 'step-down')).toEqual(refusal(/no leader.*wattmesh recover/));
  expect(await wattmesh(first, 'recover')).toEqual(refusal(/--yes/));
  expect(JSON.parse((await wattmesh(first, 'recover', '--yes', '--json')).stdout).leader).toBe(first.name);

  expect((await wattmesh(first, 'remove', fourth.name)).code).toBe(0);
  third.start();
  await livingVoters(cluster, 2);
  expect((await third.get('/v1/members')).members).toHaveLength(2);
});
