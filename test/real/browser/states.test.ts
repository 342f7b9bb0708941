// What three agents cannot show. The page comes from a real agent, and so does the status that is then multiplied.
import fs from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { reportHtml } from '../../../node/tools/report/html.ts';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { scratchDir } from '../../support/helpers.ts';
import { sampleReport } from '../../tools/report/sample-report.ts';
import { expectUsable, open, shows, useBrowser } from './support.ts';

let cluster, agent;

useBrowser();
beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 1, control: { mode: 'observe' } });
  agent = await cluster.start();
});
afterAll(() => cluster.close());

test('a cluster that observes claims no saving', async () => {
  const page = await open(agent.url);
  await shows(page, '#energy', /not enough data– Observing claims no saving/);
  await shows(page, '#curves', 'Nothing is learned yet');
  await expectUsable(page);
});

test.each([1280, 360])(
  '200 hosts and 20 jobs at %d px: trouble comes first, and any host can be found',
  async (width) => {
    const status = await agent.status();
    const name = (index) => `worker-${index}.rack-${index % 9}.example.internal`;
    const nodes = Array.from({ length: 200 }, (_, index) => ({
      ...status.nodes[0],
      name: name(index),
      mode: 'enforce',
      capWatts: index % 7 ? 90 : null,
      ...(index === 137 && { alive: false, watts: null, capWatts: null }),
    }));
    const jobs = Array.from({ length: 20 }, (_, index) => ({
      ...status.jobs[0],
      name: `job-${index}`,
      meetsObjective: index !== 17,
    }));
    const json = { ...status, leader: name(3), nodes, jobs };
    const page = await open(agent.url, {
      width,
      prepare: (each) => each.route('**/v1/status', (route) => route.fulfill({ json })),
    });
    const rows = page.locator('#hosts tbody tr');

    await shows(page, '#jobs', /19 of 20 jobs within objectivejob-17.*missed/);
    expect(await page.locator('#mesh .tiles i').count()).toBe(200);
    expect((await rows.allTextContents()).slice(0, 2)).toEqual([
      expect.stringContaining('leader'),
      expect.stringMatching(/worker-137.*silent/),
    ]);
    await expectUsable(page);
    if (process.env.SCREENSHOT_DIR)
      await page.screenshot({ path: `${process.env.SCREENSHOT_DIR}/many-${width}.png`, fullPage: true });
    await page.getByRole('button', { name: 'Show all 200' }).click();
    await expect.poll(() => rows.count()).toBe(200);
    await page.getByRole('searchbox').fill('WORKER-199');
    await expect.poll(() => rows.count()).toBe(1);
  },
);

test.each([1280, 360])("the report's page stands alone at %d px", async (width) => {
  const [file, name] = [`${scratchDir()}/report.html`, '<script>throw 1</script>'];
  fs.writeFileSync(
    file,
    reportHtml(sampleReport({ name, factors: { pricePerKwh: 0.2, currency: 'EUR', co2GramsPerKwh: 300 } })),
  );
  const page = await open(`file://${file}`, { width });
  await shows(page, 'h1', 'Saved 0.00900 kWh');
  await shows(page, 'tbody th', name);
  await expectUsable(page);
  if (process.env.SCREENSHOT_DIR)
    await page.screenshot({ path: `${process.env.SCREENSHOT_DIR}/report-${width}.png`, fullPage: true });
});
