import fs from 'node:fs';
import { expect, test } from 'vitest';
import { rig, wattmesh } from '../../support/cluster.ts';
import { until } from '../../support/helpers.ts';

const RATE = 550;

test('under a budget no lifted window exceeds it, and the report outlives a restart of all', async () => {
  const budgetWatts = 300;
  const cluster = await rig({
    hosts: 3,
    rate: () => RATE,
    control: { budgetWatts },
    verification: { share: 0.5, window: '3s' },
  });
  const agent = await cluster.start();
  await until(async () => (await agent.status())?.budget?.breach === null, 60_000);
  let mostWatts = 0;
  await until(async () => {
    mostWatts = Math.max(
      mostWatts,
      cluster.hosts.reduce((sum, { model }) => sum + model.capWatts, 0),
    );
    return (await agent.get('/v1/savings'))?.verdict === 'saved';
  }, 120_000);
  expect(mostWatts).toBeLessThanOrEqual(budgetWatts);

  await Promise.all(cluster.agents.map((each) => each.stop()));
  await cluster.start();
  const page = `${cluster.dir}/report.html`;
  const { stdout } = await wattmesh('report', '--json', '--price', '2', '--html', page, '--config', agent.configFile);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    verdict: 'saved',
    saving: { baseline: 'allowance' },
    missing: [],
    hosts: { length: 3 },
  });
  expect(report.savedCost.value).toBeCloseTo(report.saving.savedKwh.value * 2, 9);
  expect(fs.readFileSync(page, 'utf8')).toContain('A budget or a ceiling stayed in force');
});
