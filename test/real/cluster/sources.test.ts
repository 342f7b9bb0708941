// The built agent, since a source also depends on how it is bundled and wired.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePorts } from '../../../bench/servers/server-process.ts';
import { scratchDir, until } from '../../support/helpers.ts';
import { fileWith } from '../../metrics/support.ts';

vi.setConfig({ testTimeout: 120_000 });

const [OPERATOR, APPLICATION] = ['a'.repeat(64), 'b'.repeat(64)];

async function startAgent(source) {
  const dir = scratchDir();
  const [meshAddress, httpAddress] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const config = {
    name: 'host-1',
    dataDir: 'data',
    mesh: { listen: meshAddress, join: [meshAddress], expect: 1, secretFile: fileWith('c'.repeat(64)) },
    http: { listen: httpAddress, tokenFile: fileWith(OPERATOR) },
    power: { sysRoot: dir, procRoot: dir, runDir: dir },
    control: { interval: '500ms' },
    jobs: [{ name: 'web clicks', source }],
  };
  fs.writeFileSync(path.join(dir, 'wattmesh.yaml'), JSON.stringify(config));
  const args = ['dist/wattmesh.js', 'agent', '--config', path.join(dir, 'wattmesh.yaml')];
  const agent = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(agent, 'close');
  let log = '';
  agent.stderr.on('data', (text) => (log += text));
  onTestFinished(async () => {
    agent.kill();
    await closed;
  });

  const status = () =>
    fetch(`http://${httpAddress}/v1/status`).then(
      (response) => response.json(),
      () => null,
    );
  await until(async () => agent.exitCode !== null || status(), 90_000);
  expect(agent.exitCode, log).toBeNull();
  async function post(route, token, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    return (await fetch(`http://${httpAddress}${route}`, { method: 'POST', headers, body: JSON.stringify(body) }))
      .status;
  }
  return { post, self: async () => (await status()).nodes[0] };
}

test('an application posts its counters with a token that cannot pause the cluster', async () => {
  const { post, self } = await startAgent({ type: 'push', tokenFile: fileWith(APPLICATION) });
  const route = '/v1/jobs/web%20clicks/counters';
  expect(await post(route, 'd'.repeat(64), { processed: 0 })).toBe(401);
  expect(await post('/v1/pause', APPLICATION, {})).toBe(401);
  expect(await post(route, APPLICATION, { records: 0 })).toBe(400);
  await until(async () => {
    expect(await post(route, APPLICATION, { processed: performance.now(), backlog: 7 })).toBe(200);
    const { throughput, backlog } = await self();
    return Math.abs(throughput - 1000) < 100 && backlog === 7;
  }, 60_000);
});

test('the Kafka client loads, and a server that is no broker does not end the agent', async () => {
  let attempts = 0;
  const server = net.createServer((socket) => {
    attempts++;
    socket
      .on('error', () => undefined)
      .resume()
      .end('HTTP/1.1 400 Bad Request\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { self } = await startAgent({
    type: 'kafka',
    brokers: [`127.0.0.1:${server.address().port}`],
    group: 'clicks',
  });
  await until(() => attempts >= 3, 60_000);
  expect(await self()).toMatchObject({ alive: true, throughput: null });
});
