import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { spawnGuardian } from '../../node/power/guardian-link.ts';
import { Guardian } from '../../node/power/guardian.ts';
import { guardianRestores } from '../../node/power/restore.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { recordingLog, scratchDir, until } from '../support/helpers.ts';
import { isAlive } from '../support/processes.ts';
import { Kernel, PL1, raplZone } from './kernel.ts';

const NEVER_MS = 600_000;

// GUARDIAN_SHELL names another shell to try, such as BusyBox's ash.
async function startGuardian(shell = process.env.GUARDIAN_SHELL) {
  const dir = scratchDir();
  const time = { aheadMs: 0 };
  const guardian = new Guardian(
    () => monotonicMs() + time.aheadMs,
    recordingLog().log,
    () => spawnGuardian(shell),
  );
  onTestFinished(() => guardian.close());
  const started = await guardian.start();
  const entry = (name, holds, original = '150') => {
    fs.writeFileSync(path.join(dir, name), `${holds}\n`);
    return { file: path.join(dir, name), original, least: 70, most: 80 };
  };
  const guard = (entries, leaseMs) => {
    guardian.renew(monotonicMs() + leaseMs);
    guardian.watch(entries);
  };
  return { guardian, started, time, dir, entry, guard };
}

const read = ({ file }) => fs.readFileSync(file, 'utf8').trim();

describe('the script', () => {
  test('restores what is ours or unreadable, leaves the rest, and creates nothing', async () => {
    const { guardian, dir, entry, guard } = await startGuardian();
    const held = { ours: 80, empty: '', lowered: 69, raised: 81, lifted: 'max 100', unlimited: -1 };
    const entries = [...Object.entries(held).map(([name, value]) => entry(name, value)), entry('v2', '75 9', 'max 9')];
    guard([{ ...entries[0], file: path.join(dir, 'gone') }, ...entries], NEVER_MS);
    await guardian.close();
    expect(entries.map(read)).toEqual(['150', '150', '69', '81', 'max 100', '-1', 'max 9']);
    expect(fs.readdirSync(dir)).not.toContain('gone');
  });

  test("goes on past a file that fails both reads and writes, as an offline CPU's does", async () => {
    const { guardian, entry, guard } = await startGuardian();
    const next = entry('next', 80);
    // It gives EINVAL for a read, and for any number over 5.
    guard([{ ...next, file: '/proc/self/clear_refs' }, next], NEVER_MS);
    await guardian.close();
    expect(read(next)).toBe('150');
  });

  test('restores exactly where `guardianRestores` says so', async () => {
    const { guardian, entry, guard } = await startGuardian();
    const texts = ['', 'x', '7x', '-2', '-1', 'max', 'max 9', '0', '69', '70', '075', '75 9', '80', '81', '90', '150'];
    const cases = ['150', '75 9', 'max 9', '-1'].flatMap((original, i) =>
      texts.map((found, j) => [{ ...entry(`${i}-${j}`, found, original), fallback: 90 }, found]),
    );
    guard(
      cases.map(([it]) => it),
      NEVER_MS,
    );
    await guardian.close();
    const expected = cases.map(([it, found]) => (guardianRestores(it, found) ? it.original : found));
    expect(cases.map(([it]) => read(it))).toEqual(expected);
  });

  test('takes paths as text', async () => {
    const { guardian, entry, guard } = await startGuardian();
    const entries = ['a b ', '$(echo c)', '`echo d`', '*', 'e|f', 'g\\n"\'', 'ü;%s'].map((name) => entry(name, 80));
    guard(entries, NEVER_MS);
    await guardian.close();
    expect(entries.map(read)).toEqual(entries.map(() => '150'));
  });

  test('waits out the lease, and then also undoes a write that came late', async () => {
    const { entry, guard } = await startGuardian();
    const limit = entry('limit', 80);
    const startMs = monotonicMs();
    guard([limit], 300);
    await until(() => read(limit) === '150');
    expect(monotonicMs() - startMs).toBeGreaterThan(290);
    entry('limit', 75);
    await until(() => read(limit) === '150');
  });

  test('takes in a long list whose lease has already ended', async () => {
    const { entry, guard } = await startGuardian();
    const entries = Array.from({ length: 256 }, (_, i) => entry(`policy${i}`, 80));
    guard(entries, 0);
    await until(() => entries.every((it) => read(it) === '150'));
  });

  test('forgets a list that was replaced', async () => {
    const { guardian, entry, guard } = await startGuardian();
    const limit = entry('limit', 80);
    guard([limit], NEVER_MS);
    guard([], NEVER_MS);
    await guardian.close();
    expect(read(limit)).toBe('80');
  });

  test('outlives the signals that end a service', async () => {
    const { guardian, entry, guard } = await startGuardian();
    const { pid } = guardian;
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.kill(pid, signal);
    const limit = entry('limit', 80);
    guard([limit], 0);
    await until(() => read(limit) === '150');
    expect(guardian.pid).toBe(pid);
    await guardian.close();
    expect(isAlive(pid)).toBe(false);
  });

  test.each(['SIGKILL', 'SIGSTOP'])('is replaced after %s by one that knows the list', async (signal) => {
    const { guardian, time, entry, guard } = await startGuardian();
    const [limit, { pid }] = [entry('limit', 80), guardian];
    guard([limit], NEVER_MS);
    process.kill(pid, signal);
    // Enough to fill the pipe of one that has stopped.
    for (let i = 0; i < 40_000; i++) guardian.renew(NEVER_MS);
    time.aheadMs = 6000;
    guardian.renew(NEVER_MS);
    await until(() => guardian.running && guardian.pid !== pid);
    expect(read(limit)).toBe('80');
    await guardian.close();
    expect(read(limit)).toBe('150');
  });

  test('does not count a replacement before that has greeted', async () => {
    const { guardian } = await startGuardian();
    const { pid } = guardian;
    process.kill(pid, 'SIGKILL');
    while ((guardian.pid ?? pid) === pid) await new Promise(setImmediate);
    expect(guardian.running).toBe(false);
    await until(() => guardian.running);
  });

  test.each(['/no/such/shell', process.execPath])('does not count as running in %s', async (shell) => {
    const { guardian, started } = await startGuardian(shell);
    expect([started, guardian.running]).toEqual([false, false]);
  });
});

describe('beside a real process', () => {
  async function startHolder(leaseMs) {
    const kernel = new Kernel(raplZone());
    const job = JSON.stringify({ config: kernel.config(), dataDir: kernel.dataDir, leaseMs });
    const options = { detached: true, stdio: ['pipe', 'ignore', 'inherit'] };
    const child = spawn(process.execPath, ['--import', 'tsx', 'test/power/holder.ts', job], options);
    onTestFinished(() => void child.kill('SIGKILL'));
    await until(() => kernel.get(PL1) === 80e6, 25_000);
    return { kernel, child };
  }

  test('the limits return when its whole group is killed', async () => {
    const { kernel, child } = await startHolder(NEVER_MS);
    process.kill(-child.pid, 'SIGKILL');
    await until(() => kernel.changed.length === 0);
  });

  test('they return while it is frozen, and it caps again when woken', async () => {
    const { kernel, child } = await startHolder(500);
    for (let round = 0; round < 2; round++) {
      child.kill('SIGSTOP');
      await until(() => kernel.changed.length === 0);
      child.kill('SIGCONT');
      await until(() => kernel.get(PL1) === 80e6);
    }
  });
});
