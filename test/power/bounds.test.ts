import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { restoreBounds, restoreLimits } from '../../node/tools/restore-limits.ts';
import { allow, ENABLED, Kernel, PL1, PL2, policy, raplZone, under, release } from './kernel.ts';
import { until } from '../support/helpers.ts';

const limits = (kernel) => [PL1, PL2].map((file) => kernel.get(file) / 1e6);

async function bounded(watts, settings) {
  const kernel = new Kernel(raplZone());
  const opened = await kernel.open(settings);
  allow(opened.gate, watts);
  return { kernel, ...opened };
}

test('an allowance bounds both limits and every cap, and takes the place of the originals until it ends', async () => {
  const { kernel, gate, cap } = await bounded(80);
  expect([limits(kernel), gate.standing]).toMatchObject([[80, 80], { mostWatts: 80, trouble: null }]);
  cap(100);
  expect(limits(kernel)).toEqual([80, 80]);
  cap(60);
  expect([limits(kernel), gate.standing.mostWatts]).toEqual([[60, 60], 80]);
  release(gate);
  expect(limits(kernel)).toEqual([80, 80]);
  allow(gate, null);
  expect(kernel.changed).toEqual([]);
});

test('an allowance above the long-term limit still bounds the short-term one', async () => {
  const longTermWatts = new Kernel(raplZone()).get(PL1) / 1e6;
  const { kernel } = await bounded(longTermWatts + 5);
  expect(limits(kernel)).toEqual([longTermWatts, longTermWatts + 5]);
});

test('the guardian falls back to the allowance, which the woken agent does not take for the original', async () => {
  const clock = () => performance.now();
  const { kernel, gate, cap } = await bounded(80, { clock });
  cap(60, { untilMs: clock() + 300 });
  await until(() => limits(kernel).every((watts) => watts === 80));
  gate.read();
  allow(gate, null);
  expect(kernel.changed).toEqual([]);
});

test('it stays after exit, and a restart never lifts it on the way', async () => {
  const { kernel, gate, cap } = await bounded(80);
  cap(60);
  await gate.close();
  expect(limits(kernel)).toEqual([80, 80]);
  kernel.writes = [];
  const next = await kernel.open();
  expect(kernel.writes.filter(([file, text]) => [PL1, PL2].includes(file) && Number(text) > 80e6)).toEqual([]);
  expect(next.gate.bounds.allowanceWatts).toBe(80);
  allow(next.gate, null);
  expect(kernel.changed).toEqual([]);
});

test('after a reboot it is applied as the gate opens', async () => {
  const { kernel, gate } = await bounded(80);
  await gate.close();
  for (const file of kernel.changed) kernel.set(file, kernel.first[file]);
  kernel.boot('second');
  await kernel.open();
  expect([...limits(kernel), kernel.get(ENABLED)]).toEqual([80, 80, 1]);
});

test('a failed write keeps the old allowance, owns up to it, and is tried again', async () => {
  const { kernel, gate, cap, step } = await bounded(80);
  kernel.writeErrors[PL1] = 'EIO';
  cap(60);
  allow(gate, 70);
  expect([kernel.get(PL1), gate.standing]).toMatchObject([
    80e6,
    { mostWatts: 80, trouble: expect.stringContaining('EIO') },
  ]);
  kernel.writeErrors = {};
  step();
  expect([limits(kernel), gate.standing]).toMatchObject([[70, 70], { mostWatts: 70, trouble: null }]);
});

test('the limit that is shown is the one read back, not the one asked for', async () => {
  const { kernel, gate, step } = await bounded(100);
  expect(gate.standing.limitWatts).toBe(100);
  kernel.set(PL1, 60e6);
  step();
  expect([kernel.get(PL1), gate.standing.limitWatts]).toEqual([60e6, 60]);
});

test('an allowance that cannot be saved is set, but not counted as kept', async () => {
  const { kernel, gate } = await bounded(80);
  fs.mkdirSync(path.join(kernel.dataDir, 'bounds.json.new'));
  allow(gate, 70);
  expect([limits(kernel), gate.standing]).toMatchObject([
    [70, 70],
    { mostWatts: 80, trouble: expect.stringContaining('saved') },
  ]);
});

test('an allowance that does not bite stays in place, and is reported', async () => {
  const { kernel, gate, step } = await bounded(80);
  for (let second = 0; second < 13; second++) step({ 'intel-rapl:0': 120 });
  expect([limits(kernel), gate.standing]).toMatchObject([
    [80, 80],
    { mostWatts: null, trouble: expect.stringContaining('bite') },
  ]);
});

test('a host in observe mode writes nothing, and counts with its original limits', async () => {
  const { kernel, gate, step } = await bounded(80, { enforce: false });
  step();
  expect(kernel.writes).toEqual([]);
  expect(gate.standing).toMatchObject({
    boundWatts: null,
    mostWatts: limits(kernel)[1],
    trouble: 'control.mode is observe',
  });
});

test('a driver that sets a speed follows a ceiling while it runs, and promises nothing', async () => {
  const kernel = new Kernel(policy(0));
  const { gate } = await kernel.open({ curveFile: kernel.curve() });
  gate.setCeiling(60);
  expect([kernel.changed.length, gate.standing]).toMatchObject([1, { boundWatts: 60, mostWatts: null }]);
  await gate.close();
  expect(kernel.changed).toEqual([]);
});

test("the battery's ceiling comes and goes with the mains, and ends with the agent", async () => {
  const kernel = new Kernel(raplZone());
  const supply = (files) => Object.entries(under('class/power_supply', files)).forEach((entry) => kernel.set(...entry));
  supply({ 'mouse/type': 'Battery', 'mouse/scope': 'Device', 'mouse/status': 'Discharging' });
  const { gate, step } = await kernel.open({ batteryCeilingWatts: 50 });
  const after = (files) => (supply(files), step(), kernel.changed.length > 0 ? limits(kernel)[0] : null);
  expect(after({})).toBeNull();
  expect(after({ 'BAT0/type': 'Battery', 'BAT0/status': 'Discharging', 'AC/type': 'Mains', 'AC/online': 0 })).toBe(50);
  expect(after({ 'AC/online': 1 })).toBeNull();
  expect(after({ 'AC/online': 0 })).toBe(50);
  await gate.close();
  expect(kernel.changed).toEqual([]);
});

test('`restore` keeps the allowance, and `--unbound` brings the originals back', async () => {
  const { kernel, gate } = await bounded(80);
  await gate.close();
  const config = { dataDir: kernel.dataDir, power: kernel.config() };
  expect([await restoreBounds(config), limits(kernel)]).toEqual([80, [80, 80]]);
  await restoreLimits(config, { unbound: true });
  expect([kernel.changed, await restoreBounds(config)]).toEqual([[], null]);
});

test('a value that firmware puts in place of a cap is not taken for the original', async () => {
  const kernel = new Kernel(raplZone());
  const { cap } = await kernel.open();
  kernel.writeErrors[PL1] = (text) => Math.max(90e6, Number(text));
  expect(cap(80).refusal).not.toBeNull();
  expect(kernel.changed).toEqual([]);
});

test('an allowance bounds the sum over several packages, with and without a cap', async () => {
  const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'package-1'));
  const { gate, cap, step } = await kernel.open();
  const sums = () => [PL1, PL2].map((file) => (kernel.get(file) + kernel.get(file.replace(':0', ':1'))) / 1e6);
  allow(gate, 170);
  for (const capWatts of [null, 160, 200, 120, null]) {
    if (capWatts === null) release(gate);
    else cap(capWatts);
    for (let second = 0; second < 5; second++) {
      step({ 'intel-rapl:0': 90, 'intel-rapl:1': 25 });
      for (const watts of sums()) expect(watts).toBeLessThanOrEqual(Math.min(170, capWatts ?? 170));
    }
  }
  expect(sums()[0]).toBeGreaterThan(165);
  expect(gate.standing).toMatchObject({ trouble: null, mostWatts: expect.closeTo(170, 0) });
});
