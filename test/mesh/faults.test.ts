import { fork } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { scratchDir, until } from '../support/helpers.ts';
import { freeAddress, secretFile, startHost } from './support.ts';

async function startProcess(peer, dataDir) {
  const settings = {
    name: 'far',
    dataDir,
    listen: await freeAddress(),
    join: [peer.address],
    secretFile: secretFile(),
  };
  const child = fork(new URL('lone-host.ts', import.meta.url), [JSON.stringify(settings)], {
    execArgv: ['--import', 'tsx'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await until(() => peer.news.some(({ text }) => text === String(child.pid)), 25_000);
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
