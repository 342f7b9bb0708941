import { fork } from 'node:child_process';
import { buildSync } from 'esbuild';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchDir, until } from '../support/helpers.ts';
import { freeAddress, secretFile, startHost } from './support.ts';

const program = '.cache/test/lone-host.mjs';

// A bundle starts several times faster than the sources do.
beforeAll(() => {
  const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
  const entryPoints = ['test/mesh/lone-host.ts'];
  buildSync({ entryPoints, outfile: program, bundle: true, platform: 'node', format: 'esm', banner });
}, 60_000);

async function startProcess(peer, dataDir) {
  const settings = {
    name: 'far',
    dataDir,
    listen: await freeAddress(),
    join: [peer.address],
    secretFile: secretFile(),
  };
  const child = fork(program, [JSON.stringify(settings)], { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  await until(() => peer.news.some(({ text }) => text === String(child.pid)));
  return child;
}

test('a killed peer is down without waiting for a timeout, though it dies with unread data', async () => {
  const near = await startHost('near');
  const child = await startProcess(near, scratchDir());
  child.kill('SIGSTOP');
  near.channel.send(near.mesh.peers()[0].id, { text: 'never read' });
  await new Promise(setImmediate);
  child.kill('SIGKILL');
  await until(() => near.events.includes('down far'));
  expect(near.lines.find(({ msg }) => msg === 'peer disconnected').reason).toBe('the connection closed');
});

test('a new process takes over the identity of a frozen one, and gossip flows again', async () => {
  const [near, dataDir] = [await startHost('near'), scratchDir()];
  (await startProcess(near, dataDir)).kill('SIGSTOP');
  const [before] = near.mesh.peers();
  await startProcess(near, dataDir);
  const [after] = near.mesh.peers();
  expect(after.id).toBe(before.id);
  expect(after.address).not.toBe(before.address);
  expect(near.events).toEqual(['up far', 'down far', 'up far']);
  near.channel.send(after.id, { text: 'echo' });
  await until(() => near.notes.includes('far: echo'));
});
