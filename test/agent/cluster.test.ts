// Three real agents. The tests tell one story, in order, to save starting them again.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { averageWatts } from '../../node/model/cpu-curve.ts';
import { Cluster } from '../../node/sim/rig/cluster.ts';
import { waitFor as waitWith } from '../../node/sim/rig/wait.ts';
import { wattmesh } from '../support/cluster.ts';
import { PATIENCE } from '../support/helpers.ts';

const RATE = 550;
let cluster;

const waitFor = (what, condition) => waitWith(what, condition, PATIENCE);
const leaderOfRunning = () => cluster.leader(cluster.runningAgents, PATIENCE);
const saves = ({ model }) => model.capWatts < averageWatts(model.spec.cpu, RATE / model.spec.peakRate, 1) * 0.95;
const allSave = (hosts = cluster.hosts) => waitFor('caps below the uncapped power', () => hosts.every(saves));
const allRestored = (hosts = cluster.hosts) =>
  waitFor('original limits', () => hosts.every(({ tree }) => tree.isRestored()));
const cachedHosts = async (agent) => (await agent.get('/v1/cache'))?.entries.map(({ host }) => host).sort() ?? [];

beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 3, rate: () => RATE });
  await cluster.start(PATIENCE);
});
afterAll(() => cluster.close());

test('every host is capped, the job keeps up, and any peer shows it', async () => {
  await allSave();
  await waitFor('a short backlog', () => cluster.hosts.every(saves) && cluster.job.delaySeconds < 2);
  for (const agent of cluster.agents) {
    const shown = async () => (await agent.status())?.nodes.filter((node) => node.alive && node.capWatts && node.watts);
    await waitFor(`${agent.name} to show three capped hosts`, async () => (await shown())?.length === 3);
  }
});

test('pause needs the token, and lifts every cap until resume', async () => {
  const leader = await leaderOfRunning();
  const follower = cluster.agents.find((agent) => agent !== leader);
  expect((await follower.request('POST', '/v1/pause', { token: 'wrong', ...PATIENCE })).status).toBe(401);
  expect(await wattmesh('pause', '--config', follower.configFile)).toMatchObject({ code: 0 });
  await allRestored();
  expect(await wattmesh('resume', '--config', follower.configFile)).toMatchObject({ code: 0 });
  await allSave();
});

test("a killed leader's limits come back; the others elect one of them, and keep the cache", async () => {
  const names = cluster.agents.map(({ name }) => name);
  const old = await leaderOfRunning();
  await waitFor('a cache entry for each host', async () => (await cachedHosts(old)).length === names.length);
  const survivors = cluster.hosts.filter(({ agent }) => agent !== old);

  await old.stop('SIGKILL');
  const leader = await leaderOfRunning();
  await allRestored(cluster.hosts.filter(({ agent }) => agent === old));
  await waitFor('the whole cache', async () => (await cachedHosts(leader)).join() === names.join());
  await allSave(survivors);

  await cluster.start(PATIENCE);
  await allSave();
});

test('a host that loses its metrics gives up its cap, and takes it again when they return', async () => {
  const [blind] = cluster.hosts;
  blind.exporter.failing = true;
  await allRestored([blind]);
  blind.exporter.failing = false;
  await allSave();
});

test('SIGTERM ends every agent with status 0 and its original limits', async () => {
  const exits = await Promise.all(cluster.agents.map((agent) => agent.stop()));
  expect(exits.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(cluster.hosts.map(({ tree }) => tree.isRestored())).toEqual([true, true, true]);
});
