// The cgroup driver on this machine's kernel, in whichever version has the cpu controller. Needs root.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { powerSchema } from '../../../node/config/power.ts';
import { openGate } from '../../../node/agent/open-gate.ts';
import { monotonicMs } from '../../../node/runtime/clock.ts';
import { recordingLog, scratchDir, until } from '../../support/helpers.ts';

const v2 = fs.existsSync('/sys/fs/cgroup/cgroup.controllers');
const [ROOT, QUOTA, BURST, UNLIMITED] = v2
  ? ['/sys/fs/cgroup', 'cpu.max', 'cpu.max.burst', 'max 100000']
  : ['/sys/fs/cgroup/cpu', 'cpu.cfs_quota_us', 'cpu.cfs_burst_us', '-1'];
const read = (dir, name = QUOTA) => fs.readFileSync(path.join(dir, name), 'utf8').trim();
const write = (dir, name, value) => fs.writeFileSync(path.join(dir, name), String(value));

/** The curve gives each CPU 100 W over an idle 10 W. */
const wattsFor = (cpus) => 10 + 100 * cpus;

function newGroup(parent = ROOT) {
  const dir = fs.mkdtempSync(path.join(parent, 'wattmesh-test-'));
  onTestFinished(() => fs.rmdirSync(dir));
  return dir;
}

function settingsFor(cgroupDir) {
  const dataDir = scratchDir();
  const curveFile = path.join(dataDir, 'curve.csv');
  fs.writeFileSync(curveFile, `speed,watts\n0,10\n1,${wattsFor(os.cpus().length)}\n`);
  return { dataDir, config: powerSchema.parse({ driver: 'cgroup', cgroupDir, curveFile, runDir: scratchDir() }) };
}

async function open(cgroupDir) {
  const { config, dataDir } = settingsFor(cgroupDir);
  const gate = await openGate(config, { dataDir, enforce: true, clock: monotonicMs, log: recordingLog().log });
  onTestFinished(() => gate.close());
  const cap = (cpus, leaseMs = 60_000) =>
    gate.enforce({
      allowanceWatts: null,
      lease: { capWatts: wattsFor(cpus), floorWatts: null, untilMs: monotonicMs() + leaseMs },
    });
  return { gate, cap };
}

function start(command, args) {
  const child = spawn(command, args);
  const exit = once(child, 'exit');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exit));
  return child;
}

describe(`cgroup ${v2 ? 'v2' : 'v1'}`, () => {
  test('a cap holds a busy process to its share of the CPU', async () => {
    const group = newGroup();
    const { pid } = start('sh', ['-c', 'while :; do :; done']);
    write(group, 'cgroup.procs', pid);
    const { gate, cap } = await open(group);
    expect(gate.info).toMatchObject({ driver: 'cgroup', origin: 'estimated' });
    expect(cap(0.1)).toMatchObject({ refusal: null, capWatts: wattsFor(0.1) });

    const usedMs = () =>
      read(`/proc/${pid}`, 'stat')
        .split(' ')
        .slice(13, 15)
        .reduce((ms, ticks) => ms + ticks * 10, 0);
    const [startMs, beforeMs] = [monotonicMs(), usedMs()];
    await sleep(3000);
    const cpus = (usedMs() - beforeMs) / (monotonicMs() - startMs);
    expect(cpus).toBeGreaterThan(0);
    expect(cpus).toBeLessThan(0.14);
    expect(read(group, 'cpu.stat')).toMatch(/nr_throttled [1-9]/);
    gate.enforce({ allowanceWatts: null, lease: null });
    expect(read(group)).toBe(UNLIMITED);
  });

  test('the guardian lifts the quota when the lease ends', async () => {
    const group = newGroup();
    expect((await open(group)).cap(0.5, 500).refusal).toBeNull();
    await until(() => read(group) === UNLIMITED);
  });

  test('the guardian lifts the quota when its agent is killed', async () => {
    const group = newGroup();
    const job = JSON.stringify({ ...settingsFor(group), leaseMs: 600_000 });
    const holder = start(process.execPath, ['--import', 'tsx', 'test/power/holder.ts', job]);
    await until(() => read(group) !== UNLIMITED, 30_000);
    holder.kill('SIGKILL');
    await until(() => read(group) === UNLIMITED);
  });

  test('the kernel takes the lowest quota that is asked for', async () => {
    expect((await open(newGroup())).cap(0.001).refusal).toBeNull();
  });

  test('the quota stops at the burst', async ({ skip }) => {
    const group = newGroup();
    skip(!fs.existsSync(path.join(group, BURST)), 'this kernel has no burst');
    write(group, BURST, 60000);
    expect((await open(group)).cap(0.2).refusal).toBeNull();
    expect(Number.parseInt(read(group))).toBe(60000);
  });

  test.skipIf(v2)("the quota stays between a child's and the parent's", async () => {
    const parent = newGroup();
    const group = newGroup(parent);
    write(parent, QUOTA, 70000);
    write(newGroup(group), QUOTA, 30000);
    const { cap } = await open(group);
    expect([cap(0.9).refusal, read(group), cap(0.1).refusal, read(group)]).toEqual([null, '70000', null, '30000']);
  });
});
