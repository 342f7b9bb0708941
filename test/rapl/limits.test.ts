import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sum } from '../../node/model/numbers.ts';
import { parseJournal } from '../../node/power/journal-format.ts';
import { Split } from '../../node/power/split.ts';
import {
  allow,
  counterZone,
  ENABLED,
  Kernel,
  PL1,
  PL2,
  policy,
  raplZone,
  topology,
  WINDOW,
  release,
} from '../power/kernel.ts';

const ZONE = 'intel-rapl:0';
const zoneWith = (more, ...others) => new Kernel(raplZone(undefined, undefined, more), ...others);

describe('writing', () => {
  test('both limits take the cap, and a long window becomes a second for as long', async () => {
    const kernel = zoneWith({ constraint_0_time_window_us: 27983872 });
    const { gate, cap } = await kernel.open();
    expect(cap(45.2).capWatts).toBe(45.125);
    expect([PL1, PL2, WINDOW].map(kernel.get)).toEqual([45125000, 45125000, 999424]);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test('constraints are chosen by name', async () => {
    const kernel = zoneWith({ constraint_1_name: 'peak_power' });
    (await kernel.open()).cap(100);
    expect(kernel.changed).toEqual([PL1]);
  });

  test('rounding never breaks the floor, and never gives 0 W', async () => {
    const { cap } = await zoneWith({}).open();
    expect(cap(20, { floorWatts: 45.2 }).capWatts).toBe(45.25);
    expect(cap(0.1).capWatts).toBe(0.125);
  });

  test('coarser rounding by the hardware is reported, and not fought', async () => {
    const kernel = zoneWith({});
    kernel.writeErrors[PL1] = (text) => Math.floor(text / 1e6) * 1e6;
    const { cap, step } = await kernel.open();
    expect(cap(45.5).capWatts).toBe(45);
    kernel.writes = [];
    expect(step().capWatts).toBe(45);
    expect(kernel.writes).toEqual([]);
  });

  test('a raise of under a watt that is ignored does not pass for rounding', async () => {
    const kernel = zoneWith({});
    const { cap } = await kernel.open();
    for (const watts of [64.125, 64]) cap(watts);
    kernel.writeErrors[PL1] = 'ignore';
    expect(cap(64.875).refusal).toContain('holds 64000000');
  });

  test('a cap that would overflow the register is not written', async () => {
    const kernel = zoneWith({ constraint_0_power_limit_uw: 0, constraint_1_power_limit_uw: 0 });
    expect((await kernel.open()).cap(4100)).toEqual({ refusal: null, capWatts: null });
    expect(kernel.writes).toEqual([]);
  });

  test('an unset short-term limit is not switched on in a zone that stays on', async () => {
    const kernel = zoneWith({ constraint_1_power_limit_uw: 0 });
    (await kernel.open()).cap(100);
    expect(kernel.writes).toEqual([[PL1, '100000000']]);
  });

  test('a failure halfway undoes the rest', async () => {
    const kernel = zoneWith({});
    kernel.writeErrors[PL2] = 'EIO';
    expect((await kernel.open()).cap(100).refusal).toContain('EIO');
    expect(kernel.writes[0]).toEqual([PL1, '100000000']);
    expect(kernel.changed).toEqual([]);
  });

  test('writes that succeed and change nothing, as on kernel 6.1, end as a lock', async () => {
    const kernel = zoneWith({});
    kernel.writeErrors[PL1] = 'ignore';
    const { gate, cap, step } = await kernel.open();
    for (let i = 0; i < 3; i++) {
      expect(cap(100).refusal).not.toBeNull();
      step({}, 10);
    }
    expect(gate.obstacle).toContain('locked');
    expect(kernel.changed).toEqual([]);
  });

  test('a restore that changes nothing is tried again, and the cap never passes for the original', async () => {
    const kernel = zoneWith({});
    const { gate, cap, step } = await kernel.open();
    cap(100);
    kernel.writeErrors[PL1] = 'ignore';
    release(gate);
    step();
    expect(gate.obstacle).toContain('unfinished');
    kernel.writeErrors = {};
    step();
    expect(kernel.changed).toEqual([]);
  });

  test.each(['ignore', 'EIO'])('a cap that met %s is not journalled as one that may be in force', async (fault) => {
    const kernel = zoneWith({});
    kernel.writeErrors[PL1] = fault;
    const { gate, cap } = await kernel.open();
    // Its lease keeps the guardian, whose writes nothing ignores, from setting the allowance.
    cap(100);
    allow(gate, 60);
    const { entries } = parseJournal(fs.readFileSync(path.join(kernel.dataDir, 'limits-live.json'), 'utf8')).content;
    expect(entries.filter(({ file, least }) => file.endsWith(PL1) && least < 150e6)).toEqual([]);
  });

  test('a locked MSR gives way to its twin, and that to cpufreq', async () => {
    const twin = PL1.replace('rapl', 'rapl-mmio');
    const kernel = zoneWith({}, raplZone('intel-rapl-mmio:0'), policy(0));
    kernel.writeErrors[PL1] = 'ENODATA';
    const { gate, cap, step } = await kernel.open();
    expect([cap(100).refusal, cap(100).refusal]).toEqual([expect.any(String), null]);
    expect(kernel.get(twin)).toBe(100e6);
    release(gate);
    kernel.writeErrors[twin] = 'ENODATA';
    expect(cap(100).refusal).not.toBeNull();
    step({ [ZONE]: 140 });
    expect(cap(100).refusal).toBeNull();
    expect(gate.info.driver).toBe('cpufreq');
    expect(kernel.changed).toEqual([expect.stringContaining('scaling_max_freq')]);
  });

  test("AMD's counters do for observing, but not for enforcing", async () => {
    const kernel = new Kernel(counterZone(ZONE, 'package-0'));
    await expect(kernel.open({ driver: 'rapl' })).rejects.toThrow('no RAPL package with limits');
    expect((await kernel.open({ driver: 'rapl', enforce: false })).step({ [ZONE]: 70 }).watts).toBe(70);
  });

  test('a read-only mount is told at the start', async () => {
    const kernel = zoneWith({});
    kernel.writeErrors[PL1] = 'EROFS';
    await expect(kernel.open({ driver: 'rapl' })).rejects.toThrow('mount it writable');
  });
});

describe('other writers', () => {
  test('after a suspend, the window is set again', async () => {
    const kernel = zoneWith({ constraint_0_time_window_us: 9994240 });
    const { gate, cap, step } = await kernel.open();
    cap(100);
    kernel.set(WINDOW, kernel.first[WINDOW]);
    step();
    expect(kernel.get(WINDOW)).toBe(999424);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test('a limit lowered to above our cap is the one that returns, until its writer lifts it', async () => {
    const kernel = zoneWith({});
    const { gate, cap, step } = await kernel.open();
    for (const theirs of [120e6, 150e6]) {
      cap(80);
      kernel.set(PL1, theirs);
      step();
      expect(kernel.get(PL1)).toBe(80e6);
      release(gate);
      expect(kernel.get(PL1)).toBe(theirs);
    }
  });

  test('a start while thermald cools does not keep its limit for ever', async () => {
    const kernel = zoneWith({ constraint_0_power_limit_uw: 90e6 });
    const { gate, cap, step } = await kernel.open();
    cap(80);
    kernel.set(PL1, 150e6);
    step();
    release(gate);
    expect(kernel.get(PL1)).toBe(150e6);
  });

  test('a value above both the original and the TDP does not become the original', async () => {
    const kernel = zoneWith({});
    const { gate, cap, step } = await kernel.open();
    cap(80);
    kernel.set(PL1, 400e6);
    step();
    expect(kernel.get(PL1)).toBe(80e6);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test('a zone that something else switches off is not switched on again, and cpufreq takes over', async () => {
    const kernel = zoneWith({}, policy(0));
    const { gate, cap, step } = await kernel.open();
    cap(80);
    kernel.set(ENABLED, 0);
    for (let i = 0; i < 3; i++) step({ [ZONE]: 140 });
    expect(gate.info.driver).toBe('cpufreq');
    expect(kernel.changed).toEqual([ENABLED, expect.stringContaining('scaling_max_freq')]);
    await gate.close();
    expect(kernel.changed).toEqual([ENABLED]);
  });

  test('a rival that writes every interval is logged once a minute', async () => {
    const kernel = zoneWith({});
    const { cap, step, lines } = await kernel.open();
    cap(80);
    for (let i = 0; i < 100; i++) {
      kernel.set(PL1, 150e6);
      step();
    }
    expect(lines).toHaveLength(2);
  });
});

describe('a cap that does not bite', () => {
  async function afterAMinute(cappedWatts, busy) {
    const kernel = zoneWith({});
    const { gate, cap, step } = await kernel.open();
    step({ [ZONE]: 120 });
    for (let i = 0; i < 60; i++) {
      cap(40);
      kernel.spend({ cpu: busy });
      step({ [ZONE]: cappedWatts });
    }
    return { obstacle: gate.obstacle, changed: kernel.changed.length > 0 };
  }

  test('is given up', async () => {
    expect(await afterAMinute(120, 0.7)).toEqual({ obstacle: expect.stringContaining('not bite'), changed: false });
  });

  test('is not confused with one below what the package can reach', async () => {
    expect(await afterAMinute(52, 1)).toEqual({ obstacle: null, changed: true });
    expect(await afterAMinute(120, 0.01)).toEqual({ obstacle: null, changed: true });
  });
});

describe('two sockets', () => {
  const limits = [PL1, PL1.replace(':0', ':2')];

  /** Each package draws its whole limit, as under the performance governor, and needs `needs` to keep up. */
  async function twoSockets() {
    const zones = [raplZone('intel-rapl:1', 'psys'), raplZone('intel-rapl:2', 'package-1')];
    const kernel = zoneWith({}, ...zones, topology([0, 1]));
    const { cap, step } = await kernel.open();
    const watts = () => limits.map((file) => kernel.get(file) / 1e6);
    function settle(capWatts, needs, intervals) {
      for (let i = 0; i < intervals; i++) {
        cap(capWatts, { floorWatts: 90 });
        const busy = watts().map((limit, id) => Math.min(1, (needs[id] - 44) / (limit - 44)));
        const [first, second] = watts().map((limit, id) => Math.min(limit, 44 + (needs[id] - 44) * 1.5));
        kernel.spend({ cpu: sum(busy) / 2, cpu0: busy[0], cpu1: busy[1] });
        step({ [ZONE]: first, 'intel-rapl:2': second });
      }
      return watts();
    }
    return { kernel, settle };
  }

  test('the cap follows the load from one to the other', async () => {
    const { settle } = await twoSockets();
    const [busy, quiet] = settle(170, [105, 55], 20);
    expect(busy).toBeGreaterThanOrEqual(105);
    expect(quiet).toBeGreaterThanOrEqual(55);
    const [nowQuiet, nowBusy] = settle(170, [55, 105], 20);
    expect(nowBusy).toBeGreaterThanOrEqual(105);
    expect(nowQuiet).toBeGreaterThanOrEqual(55);
  });

  test('their limits never add up to more than the cap, even between two writes', async () => {
    const { kernel, settle } = await twoSockets();
    const held = settle(170, [105, 55], 20);
    kernel.writes = [];
    settle(170, [55, 105], 20);
    const moves = kernel.writes.filter(([file]) => limits.includes(file));
    expect(moves.length).toBeGreaterThan(4);
    for (const [file, text] of moves) {
      held[limits.indexOf(file)] = text / 1e6;
      expect(sum(held)).toBeLessThanOrEqual(170);
    }
  });

  test('any split adds up to the cap and respects each ceiling', () => {
    const part = fc.record({ watts: fc.integer({ min: 1, max: 300 }), ceiling: fc.integer({ min: 20, max: 300 }) });
    const percent = fc.integer({ min: 1, max: 99 });
    const property = fc.property(fc.array(part, { minLength: 1, maxLength: 8 }), percent, percent, (parts, a, b) => {
      const ceilings = parts.map(({ ceiling }) => ceiling);
      const capWatts = (sum(ceilings) * a) / 100;
      const split = new Split(parts.length);
      split.observe(parts.map(({ watts }) => ({ watts, busy: null })));
      const shares = split.divide(capWatts, (capWatts * b) / 100, ceilings);
      expect(sum(shares)).toBeCloseTo(capWatts, 6);
      expect(shares.every((share, i) => share > 0 && share <= ceilings[i])).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
