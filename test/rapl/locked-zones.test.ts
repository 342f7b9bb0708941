// Ceilings and allowances where RAPL's limits cannot be moved, or move and do nothing.
import { describe, expect, test } from 'vitest';
import { allow, ENABLED, Kernel, maxFreq, PL1, policy, raplZone } from '../power/kernel.ts';

const ZONE = 'intel-rapl:0';
const BOUNDS = [
  ['a ceiling', (gate, watts) => gate.setCeiling(watts)],
  ['an allowance', allow],
];

/** Runs a busy CPU that no RAPL limit slows. Returns its last watts. */
function busy(kernel, step, intervals) {
  const draw = () => step({ [ZONE]: 30 + 110 * (kernel.khz(0) / 3e6) ** 2 }).watts;
  return Array.from({ length: intervals }, draw).at(-1);
}

describe.each(BOUNDS)('%s goes through cpufreq', (_, bound) => {
  test.each([
    ['is locked', (kernel) => kernel.lock()],
    ['is locked, though it reads as on', (kernel) => (kernel.writeErrors[PL1] = 'ENODATA')],
    ['ignores writes', (kernel) => (kernel.writeErrors[PL1] = 'ignore')],
    ['takes the limit to no effect', () => undefined],
  ])('where the zone %s', async (_, prepare) => {
    const kernel = new Kernel(raplZone(), policy(0));
    prepare(kernel);
    const { gate, step } = await kernel.open({ guarded: false });
    busy(kernel, step, 1);
    bound(gate, 90);
    expect(busy(kernel, step, 25)).toBeLessThan(95);
    expect([gate.info.driver, gate.standing.boundWatts, kernel.changed]).toEqual(['cpufreq', 90, [maxFreq(0)]]);
    bound(gate, null);
    expect(kernel.changed).toEqual([]);
    expect(kernel.writes.map(([file]) => file)).not.toContain(ENABLED);
  });
});

describe('a locked limit', () => {
  async function standingUnder(allowanceWatts, kernel, drawWatts = 100) {
    const { gate, step } = await kernel.open({ guarded: false });
    allow(gate, allowanceWatts);
    for (let i = 0; i < 6; i++) step({ [ZONE]: drawWatts }, 3);
    return gate.standing;
  }

  test('keeps an allowance above it, with or without cpufreq', async () => {
    const kept = { originalWatts: 180, mostWatts: 180, boundWatts: 200, limitWatts: null, trouble: null };
    expect(await standingUnder(200, new Kernel(raplZone()).lock())).toMatchObject(kept);
    expect(await standingUnder(200, new Kernel(raplZone(), policy(0)).lock())).toMatchObject(kept);
  });

  test('is counted in full against an allowance below it', async () => {
    const standing = await standingUnder(120, new Kernel(raplZone()).lock());
    expect(standing).toMatchObject({ mostWatts: 180, boundWatts: null, trouble: expect.stringContaining('locked') });
  });

  test('is not counted on if the meter shows more, or if it stands for no limit', async () => {
    expect((await standingUnder(300, new Kernel(raplZone()).lock(), 250)).mostWatts).toBeNull();
    const unlimited = raplZone(undefined, undefined, { constraint_0_power_limit_uw: 4090e6 });
    expect((await standingUnder(300, new Kernel(unlimited).lock())).mostWatts).toBeNull();
  });

  test('is told from one that is only switched off', async () => {
    const off = new Kernel(raplZone(undefined, undefined, { enabled: 0 }));
    expect((await standingUnder(200, off)).mostWatts).toBeNull();
    expect(off.changed).toEqual([]);
  });
});

test('a zone that the operator switches on is used', async () => {
  const kernel = new Kernel(raplZone(undefined, undefined, { enabled: 0 }));
  const { cap, step } = await kernel.open({ driver: 'rapl' });
  kernel.set(ENABLED, 1);
  step({}, 10);
  await expect.poll(() => cap(80).capWatts, { timeout: 20_000 }).toBe(80);
});
