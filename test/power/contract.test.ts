// What every driver must do behind the gate.
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from '../support/helpers.ts';
import { hsmpSocket, Kernel, PL1, policy, policyDir, raplZone, topology, release } from './kernel.ts';

const withCurve = (kernel) => ({ curveFile: kernel.curve() });
const inGroup = (kernel) => ({ ...withCurve(kernel), cgroupDir: path.join(kernel.sysRoot, 'fs/cgroup/job') });
const cpus = topology([0, 0, 0, 0]);

// `rival` is a limit under what 100 W asks for, and over what 45 W does.
const DRIVERS = [
  { title: 'RAPL', driver: 'rapl', tree: raplZone(), file: PL1, rival: '60000000' },
  { title: 'HSMP', driver: 'hsmp', tree: hsmpSocket(2), file: 'class/hwmon/hwmon2/power1_cap', rival: '60000000' },
  {
    title: 'cpufreq',
    driver: 'cpufreq',
    tree: policy(0),
    settings: withCurve,
    file: `${policyDir(0)}/scaling_max_freq`,
    rival: '1500000',
  },
  {
    title: 'cgroup v1',
    driver: 'cgroup',
    tree: { ...cpus, 'fs/cgroup/job/cpu.cfs_quota_us': -1, 'fs/cgroup/job/cpu.cfs_period_us': 100000 },
    settings: inGroup,
    file: 'fs/cgroup/job/cpu.cfs_quota_us',
    rival: '100000',
  },
  {
    title: 'cgroup v2',
    driver: 'cgroup',
    tree: { ...cpus, 'fs/cgroup/job/cpu.max': 'max 100000' },
    settings: inGroup,
    file: 'fs/cgroup/job/cpu.max',
    rival: '100000 100000',
  },
];

describe.each(DRIVERS)('$title', ({ driver, tree, settings = () => ({}), file, rival }) => {
  async function start(more = {}) {
    const kernel = new Kernel(tree);
    const level = () => Number.parseInt(kernel.text(file));
    return { kernel, level, ...(await kernel.open({ driver, ...settings(kernel), ...more })) };
  }

  test('is found by auto, and its watts from ordinary files are modelled', async () => {
    const { gate } = await start({ driver: 'auto' });
    expect(gate.info).toMatchObject({ driver, origin: 'modelled' });
    expect(gate.obstacle).toBeNull();
  });

  test('is a SettingError by name on a host that lacks it', async () => {
    const kernel = new Kernel();
    await expect(kernel.open({ driver, ...settings(kernel) })).rejects.toMatchObject({ key: 'power.driver' });
  });

  test('writes nothing in observe mode', async () => {
    const { kernel, gate, cap, step } = await start({ enforce: false });
    expect(cap(80)).toEqual({ capWatts: null, refusal: 'control.mode is observe' });
    step();
    await gate.close();
    expect(kernel.writes).toEqual([]);
    expect(kernel.journals()).toEqual([]);
  });

  test('follows the cap down and up, and gives everything back', async () => {
    const { kernel, gate, cap, step, level } = await start();
    expect(cap(100)).toEqual({ refusal: null, capWatts: 100 });
    const at100 = level();
    cap(70);
    expect(level()).toBeLessThan(at100);
    expect(step().capWatts).toBe(70);
    cap(100);
    expect(level()).toBe(at100);
    release(gate);
    expect(kernel.changed).toEqual([]);
    expect(step().capWatts).toBeNull();
  });

  test('leaves the originals in force for a cap above them', async () => {
    const { kernel, cap } = await start();
    cap(80);
    expect(cap(5000)).toEqual({ refusal: null, capWatts: null });
    expect(kernel.changed).toEqual([]);
  });

  test('renews without writing', async () => {
    const { kernel, cap, step } = await start();
    cap(80);
    kernel.writes = [];
    for (let i = 0; i < 5; i++) expect([step().capWatts, cap(80).capWatts]).toEqual([80, 80]);
    expect(kernel.writes).toEqual([]);
  });

  test('keeps to the learned floor, and to the configured one in its place', async () => {
    expect((await start()).cap(10, { floorWatts: 64 }).capWatts).toBe(64);
    expect((await start({ floorWatts: 55 })).cap(10, { floorWatts: 64 }).capWatts).toBe(55);
  });

  test('puts back a cap that something else lifted', async () => {
    const { kernel, gate, cap, step, level } = await start();
    cap(80);
    const ours = level();
    kernel.set(file, kernel.first[file]);
    expect(step().capWatts).toBe(80);
    expect(level()).toBe(ours);
    await gate.close();
    expect(kernel.changed).toEqual([]);
  });

  test('never raises a limit that something else lowered, but may go below it', async () => {
    const { kernel, gate, cap, step, level } = await start();
    cap(100);
    kernel.set(file, rival);
    cap(110);
    step();
    expect(kernel.text(file)).toBe(rival);
    cap(45);
    expect(level()).toBeLessThan(Number.parseInt(rival));
    await gate.close();
    expect(kernel.changed).toEqual([file]);
    expect(kernel.text(file)).toBe(rival);
  });

  test('leaves a limit that was lowered just before the release', async () => {
    const { kernel, gate, cap } = await start();
    cap(100);
    kernel.set(file, rival);
    await gate.close();
    expect(kernel.text(file)).toBe(rival);
  });

  test('is restored by the guardian when the lease ends unattended', async () => {
    const { kernel, cap, step } = await start();
    cap(80, { untilMs: 100 });
    expect(kernel.writes).not.toEqual([]);
    await until(() => kernel.changed.length === 0);
    expect(step().capWatts).toBeNull();
    expect(kernel.changed).toEqual([]);
  });

  test('is restored after a crash by the next start, even in observe mode', async () => {
    const kernel = new Kernel(tree);
    await kernel.crash(80, { driver, ...settings(kernel) });
    expect(kernel.changed).toContain(file);
    await kernel.open({ driver, ...settings(kernel), enforce: false });
    expect(kernel.changed).toEqual([]);
    expect(kernel.journals()).toEqual([]);
  });

  test('refuses when a write fails, and tries again after a pause', async () => {
    const { kernel, gate, cap, step } = await start();
    kernel.writeErrors[file] = 'EIO';
    expect(cap(80)).toEqual({ capWatts: null, refusal: expect.stringContaining('EIO') });
    expect(gate.obstacle).toContain('EIO');
    expect(kernel.changed).toEqual([]);
    kernel.writeErrors = {};
    step({}, 3);
    expect(cap(80).refusal).toBeNull();
  });

  test('keeps trying a restore that failed', async () => {
    const { kernel, gate, cap, step } = await start();
    cap(80);
    kernel.writeErrors[file] = 'EIO';
    release(gate);
    expect(kernel.changed).toEqual([file]);
    expect(gate.obstacle).toContain('unfinished');
    kernel.writeErrors = {};
    step();
    expect(kernel.changed).toEqual([]);
    expect(gate.obstacle).toBeNull();
  });
});
