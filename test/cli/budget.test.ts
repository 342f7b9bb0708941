import { expect, test } from 'vitest';
import { rig, wattmesh } from '../support/cluster.ts';
import { PATIENCE, until } from '../support/helpers.ts';

test('an operator steers real agents with budget, intent and ceiling', async () => {
  const cluster = await rig({ hosts: 2, control: { budgetWatts: 180 } });
  await cluster.start(PATIENCE);
  const [first, second] = cluster.hosts;
  const run = (...args) => wattmesh(...args, '--agent', first.agent.url, '--token-file', cluster.tokenFile);
  const limitsWatts = () => first.tree.limitWatts() + second.tree.limitWatts();
  const kept = (watts) =>
    until(async () => {
      const budget = (await first.agent.status())?.budget;
      return budget?.watts === watts && budget.breach === null;
    });

  await kept(180);
  expect(limitsWatts()).toBeLessThanOrEqual(180);
  expect((await run('budget', '20')).stderr).toMatch(/The least budget that would do is \d+ W/);
  expect((await run('budget', '0.16kW')).stdout).toContain("160 W, set while running. This host's file says 180 W");
  await kept(160);
  expect((await run('pause')).code).toBe(0);

  const intent = await run('intent', 'clicks', '--priority', '5', '--min-juice', '0.9');
  expect(intent.stdout).toMatch(/5 +delay 2s, juice 0.9\n.*file says priority 1/);
  await until(async () => (await second.agent.status())?.jobs[0].intent.priority === 5);

  await second.agent.stop('SIGKILL');
  expect((await run('ceiling', '70')).stdout).toContain('host-1 has a ceiling of 70 W');
  expect(first.tree.limitWatts()).toBeLessThanOrEqual(70);
  expect(limitsWatts()).toBeLessThanOrEqual(160);

  await cluster.start(PATIENCE);
  await run('ceiling', 'off');
  expect((await run('budget', 'off')).code).toBe(0);
  await until(() => cluster.hosts.every(({ tree }) => tree.isRestored()));
});
