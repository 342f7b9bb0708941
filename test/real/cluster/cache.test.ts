import path from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { rig, wattmesh } from '../../support/cluster.ts';

const owners = async (agent) => (await agent.get('/v1/cache'))?.entries.map(({ host }) => host) ?? [];

test("a host's entries are exported, forgotten, imported and removed through another peer", async () => {
  const cluster = await rig({ hosts: 3 });
  await cluster.start({ timeoutMs: 60_000 });
  const [{ agent, exporter, tree }, { agent: other }] = cluster.hosts;
  const file = path.join(cluster.dir, 'cache.json');
  const run = async (...args) => (await wattmesh(...args, '--config', other.configFile)).stdout;
  await waitFor('an entry for each host', async () => (await owners(other)).length === 3);
  exporter.failing = true;
  await waitFor('the host to stop learning', () => tree.isRestored());

  expect(await run('cache', 'export', file)).toContain('Wrote 3 entries');
  expect(await run('cache', 'forget', '--host', agent.name)).toContain('Forgot 1 entry');
  await waitFor('the host to forget', async () => (await owners(agent)).length === 2);
  expect(await run('cache', 'import', file, '--host', agent.name)).toContain('Imported 1 entry');
  expect(await run('cache')).toContain(agent.name);

  await agent.stop();
  expect(await run('remove', agent.name)).toContain('Removed');
  expect((await owners(other)).sort()).toEqual(['host-2', 'host-3']);
}, 120_000);
