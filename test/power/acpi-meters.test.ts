import { describe, expect, test } from 'vitest';
import { acpiMeter, grace, Kernel, policy } from './kernel.ts';

const reading = (number) => `class/hwmon/hwmon${number}/device/power1_average`;
const wattsOf = async (trees, sensors) => (await new Kernel(...trees).open({ sensors, enforce: false })).step().watts;

describe('several meters', () => {
  test('one level is added up over all sockets', async () => {
    expect([await wattsOf(grace(1)), await wattsOf(grace(2))]).toEqual([200, 400]);
  });

  test('a level that is silent on one socket gives way to the next', async () => {
    expect(await wattsOf([...grace(2), { [reading(4)]: 0 }])).toBe(340);
  });

  test('a socket that falls silent makes the sum unknown', async () => {
    const kernel = new Kernel(...grace(2));
    const { step } = await kernel.open({ enforce: false });
    kernel.set(reading(4), 0);
    expect(step().watts).toBeNull();
  });

  test("they are named by the firmware's words, or else by path or place", async () => {
    expect(await wattsOf(grace(2), ['CPU Power Socket 0', 'power_meter/CPU Power Socket 1'])).toBe(240);
    const alike = [acpiMeter(3, 100, { power1_oem_info: 'PSU' }), acpiMeter(5, 110, { power1_oem_info: 'PSU' })];
    expect(await wattsOf(alike, ['meter1'])).toBe(110);
    expect(await wattsOf([acpiMeter(0, 100, { path: '\\_SB_.PMI0' }), acpiMeter(1, 110)], ['\\_SB_.PMI0'])).toBe(100);
    expect(await wattsOf([acpiMeter(0, 100, { power1_oem_info: 'Node' })], ['power_meter/power1'])).toBe(100);
  });

  test('those that may overlap are not guessed at', async () => {
    const open = new Kernel(acpiMeter(0, 100), acpiMeter(1, 110), policy(0)).open({ driver: 'cpufreq' });
    await expect(open).rejects.toThrow(/power\.sensors.*power_meter\/meter0, power_meter\/meter1/);
  });

  test("a battery's or a silent one is no rival", async () => {
    expect(await wattsOf([acpiMeter(0, 9, { power1_is_battery: 1 }), acpiMeter(1, 0), acpiMeter(2, 110)])).toBe(110);
  });
});

describe('a meter that reads 0', () => {
  test.each([undefined, ['power1']])('gives way to the curve, with sensors: %j', async (sensors) => {
    const kernel = new Kernel(acpiMeter(0, 0), policy(0));
    const { cap, step } = await kernel.open({ curveFile: kernel.curve(), sensors });
    kernel.spend({ cpu: 1 });
    expect([step().watts, cap(100).capWatts, kernel.khz(0)]).toEqual([150, 100, 2400000]);
  });

  test('bars capping, but not the start, and is used once it answers', async () => {
    const kernel = new Kernel(acpiMeter(0, 0), policy(0));
    const { cap, step } = await kernel.open({ driver: 'cpufreq' });
    expect(cap(100).refusal).toContain('0 W');
    kernel.set(reading(0), 200e6);
    expect(step({}, 10).watts).toBe(200);
    await expect.poll(() => cap(100).refusal, { timeout: 20_000 }).toBeNull();
  });
});

describe('a meter that averages', () => {
  /** A busy host that draws 200 W flat out, and 170 W at 2.66 GHz. Returns its frequency and watts for each step. */
  async function run(averageS, stepS, steps, capAt = () => 170) {
    const kernel = new Kernel(acpiMeter(0, 200, { power1_average_interval: averageS * 1000 }), policy(0));
    const { cap, step } = await kernel.open();
    const window = Array(Math.ceil(averageS / stepS)).fill(200);
    step();
    return Array.from({ length: steps }, (_, i) => {
      cap(capAt(i));
      const [khz, watts] = [kernel.khz(0), 60 + 140 * (kernel.khz(0) / 3e6) ** 2];
      window[i % window.length] = watts;
      kernel.set(reading(0), Math.round((1e6 * window.reduce((a, b) => a + b)) / window.length));
      step({}, stepS);
      return { khz, watts };
    });
  }

  test.each([
    [1, 1],
    [8, 1],
    [300, 10],
  ])('over %i s brings the host to its cap without going far below', async (averageS, stepS) => {
    const steps = await run(averageS, stepS, (5 * averageS) / stepS);
    expect(Math.min(...steps.map(({ khz }) => khz))).toBeGreaterThanOrEqual(2500000);
    expect(steps.at(-1).watts).toBeLessThanOrEqual(175);
  });

  test('is compared with the mean of the caps that it has averaged over', async () => {
    const steps = await run(300, 10, 60, (i) => (i < 25 ? 195 : 150));
    expect(Math.min(...steps.map(({ watts }) => watts))).toBeGreaterThan(145);
  });

  test('gives way to a curve while it is slow', async () => {
    const kernel = new Kernel(acpiMeter(0, 200, { power1_average_interval: 300_000 }), policy(0));
    const { step } = await kernel.open({ curveFile: kernel.curve() });
    kernel.spend({ cpu: 1 });
    expect(step().watts).toBe(150);
    kernel.set(`${reading(0)}_interval`, 1000);
    expect(step({}, 10).watts).toBe(200);
  });
});
