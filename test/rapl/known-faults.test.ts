// Faults that other power tools have shipped, with the figures of their bug reports where those gave any.
// Those of hwmon, cpufreq and cgroups are with their drivers' tests.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { findHardware } from '../../node/power/hardware.ts';
import { findRapl } from '../../node/rapl/find-rapl.ts';
import {
  counterZone,
  ENABLED,
  Kernel,
  PACKAGE,
  PL1,
  PL2,
  policy,
  RANGE_UJ,
  raplZone,
  release,
} from '../power/kernel.ts';

const ENERGY = `${PACKAGE}/energy_uj`;
const MMIO_PL1 = 'class/powercap/intel-rapl-mmio:0/constraint_0_power_limit_uw';
const packagesOf = async (kernel) => findHardware(kernel.config(), { files: kernel.files, findRapl }).packages;

async function wattsBetween(beforeUj, afterUj, seconds, rangeUj = RANGE_UJ) {
  const kernel = new Kernel(raplZone(undefined, undefined, { energy_uj: beforeUj, max_energy_range_uj: rangeUj }));
  const { step } = await kernel.open({ enforce: false });
  kernel.set(ENERGY, afterUj);
  return step({}, seconds).watts;
}

async function wattsOf(draws, ...zones) {
  return (await new Kernel(...zones).open({ enforce: false })).step(draws).watts;
}

describe('counters', () => {
  test.each([
    ['is noticed', 261439421273, 708461094, 15, 1412368671],
    ['is no unsigned underflow', 262120000000, 25000000, 3, 48328850],
    ["is at the zone's range, not at 2^64", 262100000000, 56671150, 1, 100e6],
  ])('a wrap %s', async (_, beforeUj, afterUj, seconds, uj) => {
    expect(await wattsBetween(beforeUj, afterUj, seconds)).toBeCloseTo(uj / 1e6 / seconds, 6);
  });

  test('a gap that may hide several wraps is unknown', async () => {
    const rangeUj = 65532610987;
    expect(await wattsBetween(0, (280e6 * 600) % rangeUj, 600, rangeUj)).toBeNull();
    expect(await wattsBetween(0, 280e6 * 60, 60, rangeUj)).toBe(280);
  });

  test.each(['missing', 'zero'])('a wrap with a %s range is dropped, and starts a new baseline', async (range) => {
    const kernel = new Kernel(raplZone(undefined, undefined, { energy_uj: 4000000000, max_energy_range_uj: 0 }));
    if (range === 'missing') fs.rmSync(path.join(kernel.sysRoot, PACKAGE, 'max_energy_range_uj'));
    const { step } = await kernel.open({ enforce: false });
    kernel.set(ENERGY, 10000);
    expect(step().watts).toBeNull();
    kernel.set(ENERGY, 40010000);
    expect(step().watts).toBe(40);
  });

  test("each zone wraps at its own range, and dram's wrap is not the package's", async () => {
    const nearItsEnd = { energy_uj: 65710000000, max_energy_range_uj: 65712999613 };
    const zones = [
      raplZone(),
      counterZone('intel-rapl:0:0', 'dram', nearItsEnd),
      raplZone('intel-rapl:1', 'package-1', nearItsEnd),
    ];
    expect(await wattsOf({ 'intel-rapl:0': 50, 'intel-rapl:0:0': 5, 'intel-rapl:1': 5 }, ...zones)).toBe(55);
  });

  test('a counter that was reset, or that stands still, is unknown', async () => {
    expect(await wattsBetween(90e9, 5e6, 1)).toBeNull();
    expect(await wattsBetween(90e9, 90e9, 1)).toBeNull();
  });

  test('a counter for root only gives one clear message, and no 0 W', async () => {
    const kernel = new Kernel(raplZone());
    kernel.readErrors[ENERGY] = 'EACCES';
    await expect(kernel.open({ driver: 'rapl' })).rejects.toThrow(/energy_uj cannot be read \(EACCES\). Run as root/);
    const { step, lines } = await kernel.open();
    expect([step().watts, step().watts]).toEqual([null, null]);
    expect(lines.map(({ msg }) => msg)).toEqual([expect.stringContaining('Run as root')]);
  });

  test('a zone whose counter gives EINVAL is passed over', async () => {
    const kernel = new Kernel(raplZone(), policy(0));
    kernel.readErrors[ENERGY] = 'EINVAL';
    expect((await kernel.open({ curveFile: kernel.curve() })).gate.info.driver).toBe('cpufreq');
  });

  test('one silent package makes the sum unknown until it answers again', async () => {
    const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'package-1'));
    const { step } = await kernel.open({ enforce: false });
    const draws = { 'intel-rapl:0': 50, 'intel-rapl:1': 40 };
    kernel.readErrors[ENERGY] = 'EINVAL';
    expect(step(draws).watts).toBeNull();
    kernel.readErrors = {};
    expect(step(draws).watts).toBe(90);
  });
});

describe('layout', () => {
  test('an MMIO twin is the same package', async () => {
    const zones = ['intel-rapl:0', 'intel-rapl-mmio:0'].map((it) =>
      raplZone(it, undefined, { energy_uj: 16574328968 }),
    );
    expect(await packagesOf(new Kernel(...zones))).toBe(1);
    expect(await wattsOf({ 'intel-rapl:0': 9, 'intel-rapl-mmio:0': 9 }, ...zones)).toBe(9);
  });

  test('overlapping domains are not added', async () => {
    const draws = {
      'intel-rapl:0': 3.93,
      'intel-rapl-mmio:0': 3.78,
      'intel-rapl:0:0': 0.84,
      'intel-rapl:0:1': 0.21,
      'intel-rapl:1': 9.61,
    };
    const names = ['package-0', 'package-0', 'core', 'uncore', 'psys'];
    expect(await wattsOf(draws, ...Object.keys(draws).map((entry, i) => raplZone(entry, names[i])))).toBeCloseTo(3.93);
  });

  test('dram under each of two sockets is not taken for the CPU', async () => {
    const draws = { 'intel-rapl:0': 15.06, 'intel-rapl:0:0': 1.21, 'intel-rapl:1': 8.74, 'intel-rapl:1:0': 0.89 };
    const names = ['package-0', 'dram', 'package-1', 'dram'];
    expect(await wattsOf(draws, ...Object.keys(draws).map((entry, i) => raplZone(entry, names[i])))).toBeCloseTo(23.8);
  });

  test("AMD's dies mirror one counter, while Intel's have their own", async () => {
    const draws = { 'intel-rapl:0': 169.95, 'intel-rapl:1': 169.95 };
    const dies = (zone) => [0, 1].map((die) => zone(`intel-rapl:${die}`, `package-0-die-${die}`));
    expect(await wattsOf(draws, ...dies(counterZone))).toBeCloseTo(169.95);
    expect(await wattsOf(draws, ...dies(raplZone))).toBeCloseTo(339.9);
    expect(await packagesOf(new Kernel(...dies(raplZone)))).toBe(1);
  });

  test('a two-digit package in a hexadecimal folder is found', async () => {
    expect(await wattsOf({ 'intel-rapl:f': 20 }, raplZone('intel-rapl:f', 'package-15'))).toBe(20);
  });

  test('entries that dangle in a container ask for privileges', async () => {
    const kernel = new Kernel({ 'class/powercap/intel-rapl/enabled': 1 });
    fs.symlinkSync('../../devices/virtual/powercap/intel-rapl/intel-rapl:0', path.join(kernel.sysRoot, PACKAGE));
    await expect(kernel.open({ driver: 'rapl' })).rejects.toThrow('--privileged');
  });

  test('psys is no socket, so the one package gets the whole cap', async () => {
    const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'psys'));
    (await kernel.open()).cap(100);
    expect(kernel.get(PL1)).toBe(100e6);
    expect(kernel.changed).toEqual([PL1, PL2]);
  });

  test('a peak_power window that cannot be read does not matter', async () => {
    const peak = {
      constraint_2_name: 'peak_power',
      constraint_2_power_limit_uw: 315e6,
      constraint_2_time_window_us: 0,
    };
    const kernel = new Kernel(raplZone(undefined, undefined, peak));
    kernel.readErrors[`${PACKAGE}/constraint_2_time_window_us`] = 'ENODATA';
    expect((await kernel.open()).cap(100).capWatts).toBe(100);
    expect(kernel.changed).toEqual([PL1, PL2]);
  });
});

describe('limits', () => {
  const zoneWith = (more) => new Kernel(raplZone(undefined, undefined, more));

  test('a limit past 32 bits comes back exactly', async () => {
    const kernel = zoneWith({ constraint_0_power_limit_uw: 3409250000, constraint_0_max_power_uw: 84e6 });
    const { gate, cap } = await kernel.open();
    expect(cap(60).capWatts).toBe(60);
    release(gate);
    expect(kernel.get(PL1)).toBe(3409250000);
  });

  test('a locked zone is reported once, and measuring goes on', async () => {
    const kernel = zoneWith({ enabled: 0 });
    kernel.writeErrors = { [PL1]: 'ENODATA', [PL2]: 'ENODATA', [ENABLED]: 'ENOSYS' };
    const { cap, step, lines } = await kernel.open();
    for (let i = 0; i < 20; i++) {
      expect(cap(30)).toEqual({ capWatts: null, refusal: expect.stringContaining('locked') });
      expect(step({ 'intel-rapl:0': 40 }, 60).watts).toBe(40);
    }
    expect(kernel.writes).toHaveLength(1);
    expect(lines).toHaveLength(1);
  });

  test('`enabled` is not written, which would switch on a short-term limit that is off', async () => {
    const kernel = zoneWith({ constraint_0_power_limit_uw: 25e6, constraint_1_power_limit_uw: 15e6 });
    kernel.hiddenBits[PACKAGE] = { shortTerm: false, clamps: false };
    const { gate, cap } = await kernel.open();
    expect([cap(20).capWatts, cap(10).capWatts]).toEqual([20, 10]);
    await gate.close();
    expect(kernel.hiddenBits[PACKAGE]).toEqual({ shortTerm: false, clamps: false });
    expect(kernel.changed).toEqual([]);
  });

  test('a zone that is off stays so, since switching it off again would clear its hidden bits', async () => {
    const kernel = zoneWith({ enabled: 0 });
    kernel.hiddenBits[PACKAGE] = { shortTerm: true, clamps: true };
    const { gate, cap } = await kernel.open();
    expect(cap(100).refusal).toContain('enabled=0');
    await gate.close();
    expect(kernel.hiddenBits[PACKAGE]).toEqual({ shortTerm: true, clamps: true });
    expect(kernel.changed).toEqual([]);
  });

  test("a crashed run's low limit is not taken for the original", async () => {
    const kernel = zoneWith({ constraint_0_power_limit_uw: 15e6, constraint_0_max_power_uw: 15e6 });
    await kernel.crash(8.75);
    expect(kernel.get(PL1)).toBe(8750000);
    const { gate, cap } = await kernel.open();
    cap(12);
    await gate.close();
    expect(kernel.changed).toEqual([]);
  });

  test("thermald's change to the twin is reported, and its limit binds", async () => {
    const kernel = new Kernel(
      raplZone(undefined, undefined, { constraint_0_power_limit_uw: 35e6 }),
      raplZone('intel-rapl-mmio:0', undefined, { constraint_0_power_limit_uw: 15e6 }),
    );
    const { cap, step, lines } = await kernel.open();
    expect(cap(14).capWatts).toBe(14);
    kernel.set(MMIO_PL1, 13500000);
    expect(step({ 'intel-rapl:0': 13.5 })).toMatchObject({ capWatts: null, throttled: true });
    expect(lines).toMatchObject([{ changes: [{ from: 15e6, to: 13.5e6 }] }]);
    expect(kernel.changed).toEqual([MMIO_PL1]);
  });
});
