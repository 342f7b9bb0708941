// One real agent has one thing after another done to it, and must say each time why its limit changed.
import fs from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { launch, wattmesh } from '../../support/cluster.ts';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

let cluster, agent, tree, exporter;
const post = (route, json) => agent.request('POST', route, { token: cluster.token, json });
const cli = (...args) => wattmesh(...args, '--config', agent.configFile);
const why = () => agent.get('/v1/explain/host-1');
const capped = () => waitFor('a cap', async () => (await why())?.state === 'capped');
const newest = (kind) =>
  waitFor(`an event of kind ${kind}`, async () => (await agent.get(`/v1/events?kind=${kind}`))?.events.at(-1));

beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 1, control: { lease: '2s' } });
  [{ agent, tree, exporter }] = cluster.hosts;
  await cluster.start();
});
afterAll(() => cluster.close());

test('the first cap has its values, its inputs, its leader and its term', async () => {
  expect(await newest('cap')).toMatchObject({
    host: 'host-1',
    oldWatts: null,
    newWatts: expect.any(Number),
    leader: 'host-1',
    term: (await agent.status()).term,
    inputs: { wattsOrigin: 'modelled', maxDelaySeconds: 2, throughput: expect.any(Number), tokenSpent: true },
  });
  await capped();
  expect((await cli('explain')).stdout).toMatch(
    /^host-1 is capped at [\d.]+ W because .*\(modelled\).* of the 2 s allowed\.\n/,
  );
});

test('a pause, and a ceiling during it', async () => {
  await post('/v1/pause-host', { host: 'host-1' });
  expect(await newest('pause')).toMatchObject({ newWatts: null, reason: 'this host is paused' });
  expect(await why()).toMatchObject({ state: 'paused', lastChange: { kind: 'pause' } });
  await post('/v1/ceiling', { watts: 120 });
  expect(await newest('ceiling')).toMatchObject({ oldWatts: null, newWatts: 120 });
  expect((await why()).sentence).toContain('held only by its ceiling, 120 W');
  await post('/v1/ceiling', { watts: null });
  await post('/v1/resume-host', { host: 'host-1' });
  await capped();
});

test('metrics that fail', async () => {
  exporter.failing = true;
  expect(await newest('metrics')).toMatchObject({ newWatts: null, reason: expect.stringContaining('503') });
  exporter.failing = false;
  await capped();
});

test('a freeze and a kill, which the agent learns of afterwards, while `events` and `status --watch` go on', async () => {
  const follower = launch(['events', '--follow', '--json', '--kind', 'notable', '--config', agent.configFile]);
  const watcher = launch(['status', '--watch', '--config', agent.configFile]);
  await waitFor('the first lines', () => follower.stdout && watcher.stdout);
  agent.signal('SIGSTOP');
  await waitFor('the guardian', () => tree.isRestored());
  agent.signal('SIGCONT');
  expect(await newest('restore')).toMatchObject({ learnedLater: true, reason: expect.stringContaining('stood still') });

  await capped();
  // As while an operator edits it. The next start writes it again.
  fs.rmSync(agent.configFile);
  await agent.stop('SIGKILL');
  await waitFor('both to say so', () =>
    [follower.stderr, watcher.stdout].every((text) => text.includes('No agent answers')),
  );
  await cluster.start();
  await waitFor('the follower', () => follower.stdout.includes('went down'));
  for (const { child } of [follower, watcher]) child.kill('SIGINT');
  expect([(await follower.ended).code, (await watcher.ended).code]).toEqual([0, 0]);
  const ids = follower.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).id);
  expect(ids).toEqual([...new Set(ids)]);
});

test('a stop; and over all of that, each event starts where the one before ended', async () => {
  await capped();
  await agent.stop();
  await cluster.start();
  expect(await newest('stop')).toMatchObject({ newWatts: null });
  const { events } = JSON.parse((await cli('events', '--json', '--limit', '1000')).stdout);
  expect(events.slice(1).map(({ oldWatts }) => oldWatts)).toEqual(events.slice(0, -1).map(({ newWatts }) => newWatts));
  expect(events.filter(({ kind }) => kind === 'fault')).toEqual([]);
});

test.each([
  [['events', '--kind', 'lowr'], 'kind must be some of lower'],
  [['events', '--since', '01/02/2026'], 'may start with the day or the month'],
  [['explain', 'host1'], 'Did you mean host-1?'],
])('%j is refused', async (args, message) => {
  expect(await cli(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
