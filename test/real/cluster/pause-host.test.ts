import { expect, test } from 'vitest';
import { rig, wattmesh } from '../../support/cluster.ts';
import { until } from '../../support/helpers.ts';

const PATIENCE_MS = 60_000;

test('one host stays paused through a failover and a restart, until it is resumed or removed', async () => {
  const cluster = await rig({ hosts: 3 });
  const leader = await cluster.start();
  const [held, other] = cluster.hosts.filter(({ agent }) => agent !== leader);
  const run = (...args) => wattmesh(...args, '--agent', other.agent.url, '--token-file', cluster.tokenFile);
  const reasonOf = async ({ agent, name }) => (await agent.status())?.nodes.find((node) => node.name === name).reason;
  const capped = ({ tree }) => until(() => !tree.isRestored(), PATIENCE_MS);
  const paused = () =>
    until(async () => (await reasonOf(held)) === 'this host is paused' && held.tree.isRestored(), PATIENCE_MS);

  await capped(held);
  for (const name of ['', '..', 'host']) expect((await run('pause', '--host', name)).stderr).toContain('No member');
  expect((await run('pause', '--host', held.name)).stdout).toContain(`Paused: ${held.name} goes back`);
  await paused();
  expect((await run('resume')).stdout).toContain(`Paused by name: ${held.name}.`);

  await leader.stop('SIGKILL');
  await held.agent.stop();
  await cluster.start();
  await paused();
  await capped(other);
  expect(await other.agent.status()).toMatchObject({ paused: false, pausedHosts: [held.name] });

  expect((await run('budget', '270')).code).toBe(0);
  await until(async () => (await other.agent.status())?.budget?.breach === null, PATIENCE_MS);
  expect(await reasonOf(held)).toBe('at its allowance; this host is paused');
  await run('budget', 'off');
  await paused();

  await run('resume', '--host', held.name);
  await capped(held);
  await run('pause', '--host', held.name);
  await run('remove', held.name);
  await until(async () => (await other.agent.status())?.pausedHosts.length === 0, PATIENCE_MS);
});
