import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hsmpSocket, Kernel, PACKAGE, PL1, policy, raplZone, topology, under, release } from './kernel.ts';

test('a host with nothing to measure runs, with unknown watts', async () => {
  const kernel = new Kernel();
  const { gate, cap, step } = await kernel.open();
  kernel.spend({ cpu: 0.25 });
  expect(step()).toEqual({ watts: null, cpuBusy: 0.25, throttled: false, capWatts: null });
  expect(step().cpuBusy).toBeNull();
  expect(gate.info.driver).toBeNull();
  expect(cap(50).refusal).toContain('has no RAPL, HSMP or cpufreq limits');
});

test('auto prefers RAPL to HSMP, and HSMP to cpufreq', async () => {
  const trees = [raplZone(), hsmpSocket(0), policy(0)];
  const choice = async (from) => (await new Kernel(...trees.slice(from)).open()).gate.info.driver;
  expect([await choice(0), await choice(1), await choice(2)]).toEqual(['rapl', 'hsmp', null]);
});

test('the CPU is named by its model and its number of packages', async () => {
  const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'package-1'));
  kernel.set('cpuinfo', 'processor\t: 0\nmodel\t\t: 106\nmodel name\t: Xeon Silver 4316', kernel.procRoot);
  expect((await kernel.open()).gate.info.cpu).toBe('2 x Xeon Silver 4316');
});

test('a curve that cannot be read names its setting, and frees the folder', async () => {
  const kernel = new Kernel(policy(0));
  await expect(kernel.open({ curveFile: path.join(kernel.dir, 'none.csv') })).rejects.toThrow(/^power.curveFile: /);
  expect((await kernel.open({ curveFile: kernel.curve() })).gate.obstacle).toBeNull();
});

test.each([
  { capWatts: NaN },
  { capWatts: 0 },
  { capWatts: -5 },
  { untilMs: 0 },
  { untilMs: NaN },
  { untilMs: Infinity },
])('a lease with %o is refused, and ends the one before it', async (flaw) => {
  const kernel = new Kernel(raplZone());
  const { cap } = await kernel.open();
  cap(80);
  expect(cap(70, flaw).refusal).not.toBeNull();
  expect(kernel.changed).toEqual([]);
});

test('a lease ends by the clock, and a closed gate holds none', async () => {
  const kernel = new Kernel(raplZone());
  const { gate, cap, step } = await kernel.open();
  cap(80);
  expect([step({}, 599).capWatts, step({}, 1).capWatts]).toEqual([80, null]);
  expect(kernel.changed).toEqual([]);
  await gate.close();
  expect(cap(80).refusal).not.toBeNull();
});

test('a read writes nothing and tells of a lapsed lease; the next order does the upkeep, once', async () => {
  const kernel = new Kernel(raplZone());
  const { gate, cap } = await kernel.open();
  const written = () => [kernel.writes.length, ...kernel.journals().map((file) => fs.readFileSync(file, 'utf8'))];
  cap(80);
  const before = written();
  kernel.set(PL1, 150e6);
  gate.read();
  expect(written()).toEqual(before);
  cap(80);
  expect(kernel.get(PL1)).toBe(80e6);

  kernel.run({}, 600);
  const capped = written();
  expect([gate.read().capWatts, written()]).toEqual([null, capped]);
  kernel.writeErrors[PL1] = 'EIO';
  release(gate);
  const tried = written();
  release(gate);
  expect([gate.restored, written()]).toEqual([false, tried]);
  kernel.writeErrors = {};
  gate.read();
  release(gate);
  expect([gate.restored, kernel.changed]).toEqual([true, []]);
});

test('a zone that vanishes and returns is capped again', async () => {
  const kernel = new Kernel(raplZone());
  const { gate, cap, step } = await kernel.open();
  cap(80);
  fs.rmSync(path.join(kernel.sysRoot, PACKAGE), { recursive: true });
  expect(step()).toMatchObject({ watts: null, capWatts: null });
  expect(gate.obstacle).toContain('ENOENT');
  for (const [file, value] of Object.entries(kernel.first)) kernel.set(file, value);
  step({}, 3);
  expect(cap(80).capWatts).toBe(80);
});

test("whatever happens in whatever order, the other writer's last limit is never exceeded and is what remains", async () => {
  const event = fc.oneof(
    fc.record({ cap: fc.integer({ min: 20, max: 200 }) }),
    // Half watts, since a value equal to ours cannot be told from ours.
    fc.record({ rival: fc.integer({ min: 20, max: 149 }).map((watts) => watts * 1e6 + 5e5) }),
    fc.constantFrom({ read: true }, { release: true }),
  );
  const kernel = new Kernel(raplZone());
  const { gate, cap, step } = await kernel.open();
  let theirs = 150e6;
  const property = fc.property(fc.array(event, { maxLength: 12 }), (events) => {
    for (const it of events) {
      if (it.cap) cap(it.cap);
      if (it.rival) kernel.set(PL1, (theirs = it.rival));
      if (it.read) step();
      if (it.release) release(gate);
      expect(kernel.get(PL1)).toBeLessThanOrEqual(theirs);
    }
    release(gate);
    expect(kernel.get(PL1)).toBe(theirs);
    expect(kernel.changed.filter((file) => file !== PL1)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

describe('throttled', () => {
  test("while a package's thermal counter moves", async () => {
    const counter = 'devices/system/cpu/cpu2/thermal_throttle/package_throttle_count';
    const kernel = new Kernel(raplZone(), topology([0, 0, 1, 1]), { [counter]: 7 });
    const { step } = await kernel.open({ enforce: false });
    expect(step().throttled).toBe(false);
    kernel.set(counter, 8);
    expect([step().throttled, step().throttled]).toEqual([true, false]);
  });

  test('while the kernel cools the CPU, but not while a fan spins', async () => {
    const cooler = (number, type, state) => under(`class/thermal/cooling_device${number}`, { type, cur_state: state });
    const kernel = new Kernel(raplZone(), cooler(0, 'Fan', 3), cooler(1, 'intel_powerclamp', -1));
    const { step } = await kernel.open({ enforce: false });
    expect(step().throttled).toBe(false);
    kernel.set('class/thermal/cooling_device1/cur_state', 20);
    expect(step().throttled).toBe(true);
  });

  test('at a limit that something else lowered, but not at the TDP', async () => {
    const kernel = new Kernel(raplZone());
    const { step } = await kernel.open({ enforce: false });
    expect(step({ 'intel-rapl:0': 150 }).throttled).toBe(false);
    kernel.set(PL1, 90e6);
    expect([step({ 'intel-rapl:0': 90 }).throttled, step({ 'intel-rapl:0': 60 }).throttled]).toEqual([true, false]);
  });
});

test('limits that cannot be read under a cap end it, and say why, though the host then orders none', async () => {
  const kernel = new Kernel(raplZone());
  const { gate, cap } = await kernel.open();
  cap(80);
  kernel.set(PL1, 'garbage');
  expect([gate.read().capWatts, gate.obstacle]).toEqual([null, expect.stringContaining('garbage')]);
  release(gate);
  expect(gate.obstacle).toContain('garbage');
});
