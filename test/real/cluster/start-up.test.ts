import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rig, STACK_TRACE, wattmesh } from '../../support/cluster.ts';

vi.setConfig({ testTimeout: 90_000 });

async function occupy(address) {
  const server = net.createServer();
  await once(server.listen(Number(address.split(':')[1]), '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
}

test.each([
  ['control.mode', ({ settings }) => (settings.control.mode = 'enfroce')],
  ['mesh.secretFile', ({ settings }) => fs.rmSync(settings.mesh.secretFile)],
  ['mesh.listen', ({ settings }) => occupy(settings.mesh.listen)],
  ['http.listen', ({ settings }) => occupy(settings.http.listen)],
])('a fault in %s ends the start with the file and the key, and touches no limit', async (key, spoil) => {
  const [{ agent, tree }] = (await rig({ hosts: 1 })).hosts;
  await spoil(agent);
  agent.writeConfig();
  const { code, stderr } = await wattmesh('agent', '--config', agent.configFile);
  expect(code).toBe(1);
  expect(stderr).toContain(agent.configFile);
  expect(stderr).toContain(key);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(tree.isRestored()).toBe(true);
});

test('a second agent on one data folder ends, and the first goes on', async () => {
  const cluster = await rig({ hosts: 1 });
  const agent = await cluster.start();
  const { code, stderr } = await wattmesh('agent', '--config', agent.configFile);
  expect(code).toBe(1);
  expect(stderr).toMatch(/dataDir: .* locked/);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(await cluster.leader()).toBe(agent);
});

test('SIGUSR1, as log rotation sends it, opens no debugger and does not end the agent', async () => {
  const cluster = await rig({ hosts: 1 });
  const agent = await cluster.start();
  agent.signal('SIGUSR1');
  expect(await cluster.leader()).toBe(agent);
  await agent.stop();
  expect(agent.log()).toContain('stopping');
  expect(agent.log()).not.toContain('Debugger');
});
