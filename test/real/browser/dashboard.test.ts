// Chromium on three real agents. The tests are one story.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { expectUsable, open, shows, useBrowser } from './support.ts';

const JOB = '<img src=x onerror=alert(1)> & "co" #1';
const HOST = '<b>host</b>/2?&';

let cluster;
const post = (route, json) => cluster.runningAgents[0].request('POST', route, { token: cluster.token, json });

useBrowser();
beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 3, verification: { share: 0.5, window: '3s' } });
  for (const { settings } of cluster.agents) settings.jobs[0].name = JOB;
  cluster.agents[1].settings.name = HOST;
  await cluster.start();
});
afterAll(() => cluster.close());

test('it opens on the answer, with every part filled, and names stay text', async () => {
  const page = await open(cluster.agents[0].url);
  await shows(page, '#power', /\d+ W against \d+ W uncapped.*\d+% less/);
  await shows(page, '#power', 'modelled');
  await shows(page, '#jobs', `1 of 1 job within objective${JOB}`);
  await shows(page, '#mesh', `${(await cluster.leader()).name} leads`);
  await shows(page, '#hosts tbody tr', HOST);
  await shows(page, '#history', /used \d+ W/);
  await shows(page, '#curves figcaption', HOST);
  await shows(page, '#budget tbody tr', /healthy13\d+0$/);
  await shows(page, '#decisions tbody tr', '→');
  expect(await page.locator('img, td b').count()).toBe(0);
});

test('a host can be chosen by keyboard, and its view has an address', async () => {
  const page = await open(cluster.agents[0].url);
  await shows(page, '#hosts tbody tr', HOST);
  const focused = () => page.evaluate('document.activeElement.textContent');
  for (let presses = 0; presses < 10 && (await focused()) !== HOST; presses++) await page.keyboard.press('Tab');
  expect(await page.evaluate('getComputedStyle(document.activeElement).outlineStyle')).toBe('solid');
  await page.keyboard.press('Enter');
  await shows(page, '#history .why', `${HOST} is capped at`);
  await shows(await open(page.url()), '#decisions h2', `Recent decisions on ${HOST}`);
});

test.each([
  [1280, 'light'],
  [1280, 'dark'],
  [360, 'light'],
])('it is usable at %d px in %s', async (width, colorScheme) => {
  const page = await open(cluster.agents[0].url, { width, colorScheme });
  await shows(page, '#decisions tbody tr', '→');
  await expectUsable(page);
  const background = await page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(Number(/\d+/.exec(background)[0]) < 128).toBe(colorScheme === 'dark');
});

test('the saving becomes verified, and a pause and a budget show without a reload', async () => {
  const page = await open(cluster.agents[0].url);
  page.setDefaultTimeout(90_000);
  await shows(page, '#energy', /verified[\d.]+ Wh.*95% interval/);
  await post('/v1/pause');
  await shows(page, '[role=alert]', 'The cluster is paused');
  await post('/v1/resume');
  await post('/v1/budget', { watts: 400 });
  await shows(page, '#budget', '400 W budget, kept');
});

test('it follows a failover, says when its own agent is gone, and comes back', async () => {
  const leader = await cluster.leader();
  const [own, other] = [await open(leader.url), await open(cluster.agents.find((agent) => agent !== leader).url)];
  await shows(own, 'header', 'Live');
  await leader.stop('SIGKILL');
  await shows(own, '[role=alert]', `The agent on ${leader.name} is not answering`);
  await expectUsable(own);
  await shows(other, '#mesh', `${(await cluster.leader()).name} leads`);
  await shows(other, '#mesh', '1 silent');
  await cluster.start();
  await shows(own, 'header', 'Live');
});
