// What is particular to each driver and meter other than RAPL.
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { counterZone, hsmpSocket, Kernel, policy, policyDir, topology, under, release } from './kernel.ts';

describe('HSMP', () => {
  const caps = [9, 10].map((number) => `class/hwmon/hwmon${number}/power1_cap`);

  test('adds up its sockets, and gives the busier one more', async () => {
    const kernel = new Kernel(hsmpSocket(9), hsmpSocket(10), { 'class/hwmon/hwmon10/power1_input': 80e6 });
    const { cap, step } = await kernel.open();
    expect(step().watts).toBe(200);
    expect(cap(190).capWatts).toBeCloseTo(190, 0);
    expect(kernel.get(caps[0])).toBeGreaterThan(kernel.get(caps[1]));
  });

  test("reports the firmware's floor as the cap, and restores from it", async () => {
    const kernel = new Kernel(hsmpSocket(9));
    kernel.writeErrors[caps[0]] = (text) => Math.max(text, 85e6);
    const { gate, cap, step } = await kernel.open();
    expect([cap(60).capWatts, step().capWatts, kernel.writes.length]).toEqual([85, 85, 1]);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test('switched off in the BIOS, says so', async () => {
    const kernel = new Kernel(hsmpSocket(9));
    kernel.readErrors[caps[0]] = 'ETIMEDOUT';
    await expect(kernel.open({ driver: 'hsmp' })).rejects.toThrow('Enable HSMP in the BIOS');
  });
});

describe('cpufreq', () => {
  const [MAX, LITTLE_MAX] = [0, 4].map((number) => `${policyDir(number)}/scaling_max_freq`);
  const COOLER = 'class/thermal/cooling_device0';

  async function onCurve(...trees) {
    const kernel = new Kernel(...trees);
    return { kernel, ...(await kernel.open({ curveFile: kernel.curve() })) };
  }

  test("without a table, the hardware's range is used rather than its minimum", async () => {
    const { kernel, cap } = await onCurve(policy(0));
    cap(100);
    expect(kernel.get(MAX)).toBe(2400000);
    expect(cap(31).capWatts).toBeCloseTo(46);
    expect(kernel.get(MAX)).toBe(800000);
  });

  test('each policy takes the same share from its own table, and an offline one is passed over', async () => {
    const table = { scaling_available_frequencies: '1800000 1416000 1008000 ', cpuinfo_max_freq: 1800000 };
    const kernel = new Kernel(policy(0), policy(4, { ...table, scaling_max_freq: 1800000 }), policy(6));
    kernel.readErrors[`${policyDir(6)}/scaling_max_freq`] = 'EBUSY';
    (await kernel.open({ curveFile: kernel.curve() })).cap(100);
    expect(kernel.writes).toEqual([
      [MAX, '2400000'],
      [LITTLE_MAX, '1416000'],
    ]);
  });

  test("the administrator's minimum holds", async () => {
    const { kernel, cap } = await onCurve(policy(0, { scaling_min_freq: 2000000 }));
    cap(40);
    expect(kernel.get(MAX)).toBe(2000000);
  });

  test('watts are estimated from the curve, the frequency and the load', async () => {
    const { kernel, cap, step } = await onCurve(policy(0));
    kernel.spend({ cpu: 0.5 });
    expect(step().watts).toBe(90);
    cap(100);
    kernel.spend({ cpu: 1 });
    expect(step().watts).toBeCloseTo(100);
  });

  test('an older value of ours that still shows is not taken for the original', async () => {
    const { kernel, gate, cap, step } = await onCurve(policy(0));
    cap(60);
    kernel.writeErrors[MAX] = 'ignore';
    cap(100);
    step();
    kernel.set(MAX, 2400000);
    release(gate);
    step();
    kernel.writeErrors = {};
    cap(70);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test("the kernel's thermal limit never becomes the original", async () => {
    const { kernel, gate, cap, step } = await onCurve(
      policy(0, { scaling_max_freq: 1000000 }),
      under(COOLER, { type: 'cpufreq-cpu0', cur_state: 2 }),
    );
    const cool = (state, khz) => [kernel.set(`${COOLER}/cur_state`, state), kernel.set(MAX, khz)];
    expect(cap(100).refusal).toContain('cooling');
    cool(0, 3000000);
    step({}, 3);
    expect(cap(100).refusal).toBeNull();
    cool(2, 1000000);
    expect(step().throttled).toBe(true);
    release(gate);
    expect(kernel.get(MAX)).toBe(3000000);
  });

  test("nor does the BIOS's", async () => {
    const biosLimit = `${policyDir(0)}/bios_limit`;
    const { kernel, gate, cap, step } = await onCurve(policy(0, { bios_limit: 3000000 }));
    cap(100);
    for (const file of [biosLimit, MAX]) kernel.set(file, 1000000);
    step();
    release(gate);
    expect(kernel.get(MAX)).toBe(3000000);
  });

  test('our value is known again when a limit of unknown origin stops hiding it', async () => {
    const { kernel, gate, cap, step } = await onCurve(policy(0));
    cap(100);
    for (const khz of [1000000, Infinity]) {
      kernel.limitByPlatform(0, khz);
      step();
    }
    expect(kernel.khz(0)).toBe(2400000);
    release(gate);
    expect(kernel.changed).toEqual([]);
  });

  test("an administrator's later limit stands, even if it equals a cap that we once had", async () => {
    const { kernel, gate, cap, step } = await onCurve(policy(0));
    cap(100);
    release(gate);
    step();
    kernel.set(MAX, 2400000);
    cap(60);
    release(gate);
    expect(kernel.get(MAX)).toBe(2400000);
  });

  test.each([1, 2, 3])('with a meter, power that grows as frequency^%i settles at the cap', async (exponent) => {
    const kernel = new Kernel(policy(0), counterZone('intel-rapl:0', 'package-0'));
    const { cap, step } = await kernel.open();
    const draw = () => step({ 'intel-rapl:0': 30 + 120 * (kernel.get(MAX) / 3e6) ** exponent }).watts;
    draw();
    for (const capWatts of [80, 120]) {
      const watts = Array.from({ length: 16 }, () => (cap(capWatts), draw())).slice(6);
      expect(watts.reduce((a, b) => a + b) / watts.length / capWatts).toBeCloseTo(1, 1);
    }
  });
});

describe('cgroup', () => {
  const v1 = (dir, quota) => under(dir, { 'cpu.cfs_quota_us': quota, 'cpu.cfs_period_us': 100000 });

  /** On the curve's straight line, each of the four CPUs is 30 W. */
  async function written(capWatts, ...trees) {
    const kernel = new Kernel(topology([0, 0, 0, 0]), ...trees);
    const { cap } = await kernel.open({ curveFile: kernel.curve(), cgroupDir: path.join(kernel.sysRoot, 'pods/job') });
    return [cap(capWatts).capWatts, ...kernel.writes.map(([, text]) => text)];
  }

  test('the quota is summed over the CPUs, and keeps the period', async () => {
    expect(await written(90, { 'pods/job/cpu.max': 'max 50000' })).toEqual([90, '100000 50000']);
  });

  test('no quota is under a millisecond', async () => {
    expect((await written(30.1, { 'pods/job/cpu.max': 'max 12500' }))[1]).toBe('1000 12500');
  });

  test("v1 stays within its parent's quota; v2 need not", async () => {
    expect((await written(141, v1('pods', 360000), v1('pods/job', -1)))[1]).toBe('360000');
    const v2 = { 'pods/cpu.max': '360000 100000', 'pods/job/cpu.max': 'max 100000' };
    expect((await written(141, v2))[1]).toBe('370000 100000');
  });

  test("v1 stays above its descendants' quotas, and reports the cap that results", async () => {
    const groups = [v1('pods/job', -1), v1('pods/job/a', -1), v1('pods/job/a/b', 200000)];
    expect(await written(45, ...groups)).toEqual([90, '200000']);
  });

  test('the quota stops at the burst', async () => {
    const group = under('pods/job', { 'cpu.max': 'max 100000', 'cpu.max.burst': 100000 });
    expect(await written(42, group)).toEqual([60, '100000 100000']);
  });
});

describe('hwmon', () => {
  const ina3221 = (number, rails) => {
    const channels = Object.entries(rails).map(([label, watts], i) => ({
      [`in${i + 1}_label`]: label,
      [`in${i + 1}_input`]: 5000,
      [`curr${i + 1}_input`]: watts * 200,
    }));
    const sums = { in4_input: 4000, curr4_input: 1300 };
    return under(`class/hwmon/hwmon${number}`, Object.assign({ name: 'ina3221' }, sums, ...channels));
  };
  const nano = ina3221(1, { POM_5V_IN: 4, POM_5V_GPU: 1, POM_5V_CPU: 1.5 });
  const orin = ina3221(1, { VDD_GPU_SOC: 3, VDD_CPU_CV: 2, VIN_SYS_5V0: 4 });
  const acpi = (uw) => under('class/hwmon/hwmon2', { name: 'power_meter', 'device/power1_average': uw });
  const wattsOf = async (tree, sensors) => (await new Kernel(tree).open({ sensors, enforce: false })).step().watts;

  test('an input rail is not added to its own parts, nor an I/O rail taken for the input', async () => {
    expect([await wattsOf(nano), await wattsOf(orin)]).toEqual([4, 2]);
  });

  test('named sensors are added up, and a wrong name lists the right ones', async () => {
    expect(await wattsOf(orin, ['VDD_GPU_SOC', 'ina3221/VDD_CPU_CV'])).toBe(5);
    const open = new Kernel(orin, policy(0)).open({ driver: 'cpufreq', sensors: ['VDD_IN'] });
    await expect(open).rejects.toThrow(
      /"VDD_IN".*: ina3221\/VDD_GPU_SOC, ina3221\/VDD_CPU_CV, ina3221\/VIN_SYS_5V0\.$/,
    );
  });

  test("the ACPI meter's unknown is not 4.29 MW", async () => {
    expect(await wattsOf(acpi(4294967295000))).toBeNull();
    const kernel = new Kernel(acpi(210e6));
    const { step } = await kernel.open({ enforce: false });
    expect(step().watts).toBe(210);
    kernel.set('class/hwmon/hwmon2/device/power1_average', 4294967295000);
    expect(step().watts).toBeNull();
  });

  test("a lone INA sensor is used, a graphics card's is not", async () => {
    const chip = (name) => under('class/hwmon/hwmon0', { name, power1_input: 6e6 });
    expect([await wattsOf(chip('ina226')), await wattsOf(chip('amdgpu'))]).toEqual([6, null]);
  });

  test('an energy counter becomes watts', async () => {
    const kernel = new Kernel(under('class/hwmon/hwmon0', { name: 'scmi', energy1_label: 'SoC', energy1_input: 5e6 }));
    const { step } = await kernel.open({ sensors: ['SoC'], enforce: false });
    kernel.set('class/hwmon/hwmon0/energy1_input', 12e6);
    expect(step().watts).toBe(7);
  });
});
