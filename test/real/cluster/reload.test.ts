// One real agent, which the tests reload in order.
import fs from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { launch, wattmesh } from '../../support/cluster.ts';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

let cluster, agent, tree, firstMesh;
const capped = () => waitFor('a cap', () => !tree.isRestored());
const restored = () => waitFor('the original limits', () => tree.isRestored());

async function reloaded(signal = () => agent.reload()) {
  const before = (await agent.status()).reload?.at;
  signal();
  return waitFor('the reload', async () => {
    const { reload } = await agent.status();
    return reload?.at !== before && reload;
  });
}

beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 1, control: { mode: 'observe' } });
  [{ agent, tree }] = cluster.hosts;
  firstMesh = { ...agent.settings.mesh };
  await cluster.start();
});
afterAll(() => cluster.close());

test('SIGHUP takes a host from observe to enforce', async () => {
  expect(tree.isRestored()).toBe(true);
  agent.settings.control.mode = 'enforce';
  expect(await reloaded()).toMatchObject({ ok: true, changed: ['control.mode'], pendingRestart: [] });
  await capped();
});

test('a new objective takes effect without a new term or a lifted cap', async () => {
  const { term } = await agent.status();
  const logged = agent.log().length;
  agent.settings.jobs[0].slo.maxDelay = '7s';
  expect(await reloaded()).toMatchObject({ ok: true, changed: ['jobs'] });
  await waitFor('the objective', async () => (await agent.status()).jobs[0].maxDelaySeconds === 7);
  expect((await agent.status()).term).toBe(term);
  expect(agent.log().slice(logged)).not.toMatch(/original limits are back|metrics are unknown/);
});

test('a mistyped key keeps all of the old settings, and is named with its line', async () => {
  const text = `control:\n  mode: observe\n  leese: 9s\nhttp: { listen: '${agent.settings.http.listen}' }`;
  const reload = await reloaded(() => {
    fs.writeFileSync(agent.configFile, text);
    agent.signal('SIGHUP');
  });
  expect(reload).toMatchObject({ ok: false, error: expect.stringMatching(/yaml:3: control.leese: .* mean lease/) });
  expect((await agent.status()).nodes[0].mode).toBe('enforce');
  expect(await wattmesh('agent', '--check', '--config', agent.configFile)).toMatchObject({ code: 1 });
  expect((await wattmesh('status', '--config', agent.configFile)).stdout).toContain('The last reload was refused');
});

test('an empty file is taken for one that is being written', async () => {
  fs.writeFileSync(agent.configFile, '');
  expect(await reloaded(() => agent.signal('SIGHUP'))).toMatchObject({
    ok: false,
    error: expect.stringContaining('is empty'),
  });
});

test('a source that cannot be opened keeps the other changes out too', async () => {
  const good = structuredClone(agent.settings);
  agent.settings.control.mode = 'observe';
  agent.settings.jobs[0].source.tokenFile = 'missing';
  expect(await reloaded()).toMatchObject({ ok: false, error: expect.stringContaining('jobs[0].source.tokenFile') });
  expect((await agent.status()).nodes[0].mode).toBe('enforce');
  agent.settings = good;
});

test('a new token replaces the old one; a new address waits for a restart', async () => {
  fs.writeFileSync(cluster.tokenFile, 'another-token');
  agent.settings.mesh.listen = '127.0.0.1:1';
  expect(await reloaded()).toMatchObject({ ok: true, changed: ['http.tokenFile'], pendingRestart: ['mesh.listen'] });
  expect((await agent.request('POST', '/v1/resume', { token: cluster.token })).status).toBe(401);
  expect((await agent.request('POST', '/v1/resume', { token: 'another-token' })).status).toBe(200);
});

test('a job that is added brings its route', async () => {
  fs.writeFileSync(`${agent.dir}/push`, 'sixteen-characters-or-more');
  agent.settings.jobs.push({ name: 'pushed', source: { type: 'push', tokenFile: 'push' } });
  await reloaded();
  const post = () =>
    agent.request('POST', '/v1/jobs/pushed/counters', { token: 'another-token', json: { processed: 1 } });
  expect((await post()).status).toBe(200);
  agent.settings.jobs.pop();
  await reloaded();
  expect((await post()).status).toBe(404);
});

test('a host with a share of a budget may not go back to observe', async () => {
  const budget = (watts) => agent.request('POST', '/v1/budget', { token: 'another-token', json: { watts } });
  await budget(140);
  await waitFor('the allowance', async () => (await agent.status()).budget.breach === null);
  agent.settings.control.mode = 'observe';
  expect(await reloaded()).toMatchObject({ ok: false, error: expect.stringContaining('wattmesh budget off') });
  agent.settings.control.mode = 'enforce';
  await budget(null);
  await waitFor('the end of the allowance', () => !fs.existsSync(`${agent.dataDir}/bounds.json`));
});

test('back in observe, the original limits return; enforcing again, the guardian still guards', async () => {
  await capped();
  agent.settings.control.mode = 'observe';
  await reloaded();
  expect(tree.isRestored()).toBe(true);
  agent.settings.control.mode = 'enforce';
  await reloaded();
  await capped();
  await agent.stop('SIGKILL');
  await restored();
});

test('a shorter interval does not wait for the longer one', async () => {
  const { control } = agent.settings;
  Object.assign(agent.settings, { control: { ...control, interval: '1m', lease: '3m' }, mesh: firstMesh });
  await cluster.start();
  await waitFor('the first tick', () => agent.get('/readyz'));
  agent.settings.control = control;
  await reloaded();
  await capped();
  await agent.stop();
});

test('`restore` needs only the data folder from a file that has mistakes', async () => {
  fs.writeFileSync(`${agent.dir}/bad.yaml`, 'dataDir: data\ncontrol: { mdoe: on }\npower: { drivr: rapl }');
  expect(await wattmesh('restore', '--config', `${agent.dir}/bad.yaml`)).toMatchObject({ code: 0, stderr: '' });
});

test('--check names the variables that override the file', async () => {
  const environment = { WATTMESH_CONFIG: agent.configFile, WATTMESH_CONTROL_MODE: 'observe' };
  const { stdout } = await launch(['agent', '--check', '--json'], environment).ended;
  expect(JSON.parse(stdout)).toMatchObject({ mode: 'observe', overrides: [{ setting: 'control.mode' }] });
});
