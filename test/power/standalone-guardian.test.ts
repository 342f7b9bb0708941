import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasGuardianPipes, reachGuardian } from '../../node/power/guardian-link.ts';
import { powerSchema } from '../../node/config/power.ts';
import { openGate } from '../../node/agent/open-gate.ts';
import { HostTree } from '../../node/sim/rig/host-tree.ts';
import { Guardian } from '../../node/power/guardian.ts';
import { packageFile } from '../../node/runtime/package-file.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { recordingLog, scratchDir, until } from '../support/helpers.ts';

async function setUp() {
  const dir = scratchDir();
  const server = spawn(packageFile('dist/guardian.sh'), [dir], { stdio: 'ignore', detached: true });
  onTestFinished(() => void (server.exitCode === null && process.kill(-server.pid, 'SIGKILL')));
  await until(() => hasGuardianPipes(dir));
  const file = path.join(dir, 'limit');
  const cap = async (leaseMs) => {
    const guardian = new Guardian(monotonicMs, recordingLog().log, () => reachGuardian(dir));
    onTestFinished(() => guardian.close());
    await until(async () => (await guardian.start()) || guardian.close());
    fs.writeFileSync(file, '75\n');
    guardian.renew(monotonicMs() + leaseMs);
    guardian.watch([{ file, original: '150', least: 70, most: 80 }]);
    return guardian;
  };
  const restored = () => fs.readFileSync(file, 'utf8') === '150\n';
  return { dir, server, cap, restored };
}

test('serves one agent after another: one that ends, and one whose lease does', async () => {
  const { cap, restored } = await setUp();
  const first = await cap(600_000);
  expect(restored()).toBe(false);
  await first.close();
  expect(restored()).toBe(true);
  await cap(50);
  await until(restored);
});

test('outlasts SIGTERM until its agent has gone', async () => {
  const { server, cap, restored } = await setUp();
  const guardian = await cap(600_000);
  const exit = once(server, 'exit');
  server.kill('SIGTERM');
  guardian.renew(monotonicMs() + 200);
  await until(restored);
  expect(server.exitCode).toBeNull();
  await guardian.close();
  expect(await exit).toEqual([0, null]);
});

test('is told everything again when its shell is killed', async () => {
  const { server, cap, restored } = await setUp();
  const guardian = await cap(600_000);
  process.kill(Number(fs.readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8')), 'SIGKILL');
  await until(() => (guardian.renew(monotonicMs() + 1), restored()));
});

test('is refused to a second agent, which would replace the list of the first', async () => {
  const { dir } = await setUp();
  const { sysRoot, procRoot, runDir } = new HostTree(scratchDir(), 100);
  const config = powerSchema.parse({ sysRoot, procRoot, runDir, guardianDir: dir });
  const open = () =>
    openGate(config, { dataDir: scratchDir(), enforce: true, clock: monotonicMs, log: recordingLog().log });
  const first = await until(() => open().catch(() => null));
  await expect(open()).rejects.toThrow(/power.guardianDir: .* locked by a running agent/);
  await first.close();
});

test('is not taken for running when only its pipes are left', async () => {
  const dir = scratchDir();
  await once(spawn('mkfifo', ['orders', 'replies'], { cwd: dir }), 'exit');
  const guardian = new Guardian(monotonicMs, recordingLog().log, () => reachGuardian(dir));
  onTestFinished(() => guardian.close());
  expect([await guardian.start(), guardian.running]).toEqual([false, false]);
});
