// CPUs that go offline, and hardware that comes after the start.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { Journal } from '../../node/power/journal.ts';
import { disk } from '../../node/power/real-files.ts';
import { recover } from '../../node/power/restore.ts';
import { allow, Kernel, maxFreq, PL1, policy, raplZone, release, topology } from './kernel.ts';

const [TOP, AT_100_W, AT_60_W] = [3000000, 2400000, 1500000];
const soon = (read) => expect.poll(read, { timeout: 20_000 });

describe('an offline CPU', () => {
  async function start(prepare = () => undefined) {
    const kernel = new Kernel(policy(0), policy(1));
    prepare(kernel);
    const requests = () => [0, 1].map(maxFreq).map(kernel.get);
    return { kernel, requests, ...(await kernel.open({ curveFile: kernel.curve(), guarded: false })) };
  }

  test('does not stop the others from being capped, and takes the cap when it returns', async () => {
    const { kernel, gate, cap, step, requests } = await start();
    cap(100);
    kernel.setOnline(1, false);
    expect(cap(60)).toEqual({ capWatts: 60, refusal: null });
    step({}, 10);
    expect(requests()).toEqual([AT_60_W, AT_100_W]);
    kernel.setOnline(1, true);
    step({}, 10);
    expect(requests()).toEqual([AT_60_W, AT_60_W]);
    await gate.close();
    expect([kernel.changed, kernel.journals()]).toEqual([[], []]);
  });

  test('is restored when it returns after the cap has ended', async () => {
    const { kernel, gate, cap, step, requests } = await start();
    cap(100);
    kernel.setOnline(1, false);
    release(gate);
    step({}, 10);
    expect([requests(), gate.obstacle]).toEqual([[TOP, AT_100_W], null]);
    kernel.setOnline(1, true);
    step();
    expect(requests()).toEqual([TOP, TOP]);
  });

  test('stays in the journal through an exit, a restore and a start', async () => {
    const { kernel, gate, cap, requests, lines } = await start();
    cap(100);
    kernel.setOnline(1, false);
    await gate.close();
    expect(JSON.stringify(lines.at(-1))).toContain(maxFreq(1));

    const journal = new Journal(
      { files: kernel.files, disk },
      { dataDir: kernel.dataDir, spareDir: null },
      kernel.procRoot,
    );
    expect(recover(kernel.files, journal)).toMatchObject({
      kind: 'stuck',
      limits: [{ outcome: 'offline' }],
      remedy: expect.stringContaining('online'),
    });

    const next = await kernel.open({ curveFile: kernel.curve(), guarded: false });
    expect([next.cap(60).refusal, requests()]).toEqual([null, [AT_60_W, AT_100_W]]);
    kernel.setOnline(1, true);
    next.step({}, 10);
    await next.gate.close();
    expect([kernel.changed, kernel.journals()]).toEqual([[], []]);
  });

  test('that was so at the start is capped when it comes', async () => {
    const { kernel, cap, step, requests } = await start((it) => it.setOnline(1, false));
    cap(100);
    kernel.setOnline(1, true);
    step({}, 10);
    expect(requests()).toEqual([AT_100_W, AT_100_W]);
  });
});

describe('hardware that comes later', () => {
  test('a first driver is used, with a guardian', async () => {
    const kernel = new Kernel();
    const { gate, cap, step } = await kernel.open();
    expect(cap(80).refusal).not.toBeNull();
    kernel.add(raplZone());
    step({}, 10);
    await soon(() => cap(80).capWatts).toBe(80);
    expect(step({ 'intel-rapl:0': 75 }).watts).toBe(75);
    await gate.close();
    expect(kernel.changed).toEqual([]);
  });

  test('a better driver takes the cap over, and the earlier one is restored', async () => {
    const kernel = new Kernel(policy(0));
    const { gate, cap, step } = await kernel.open({ curveFile: kernel.curve(), guarded: false });
    cap(100);
    kernel.add(raplZone());
    step({}, 10);
    expect([gate.info.driver, kernel.get(PL1), kernel.khz(0)]).toEqual(['rapl', 100e6, TOP]);
  });

  test('a second socket shares the allowance, and the first keeps its original', async () => {
    const kernel = new Kernel(raplZone());
    const { gate, step } = await kernel.open({ guarded: false });
    allow(gate, 120);
    kernel.add(raplZone('intel-rapl:1', 'package-1'));
    step({}, 10);
    expect([PL1, PL1.replace(':0', ':1')].map(kernel.get)).toEqual([60e6, 60e6]);
    allow(gate, null);
    expect(kernel.changed).toEqual([]);
  });

  test("a socket's zone that vanishes is restored when it returns", async () => {
    const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'package-1'));
    const { gate, cap, step } = await kernel.open();
    const [zone, aside] = [path.join(kernel.sysRoot, 'class/powercap/intel-rapl:1'), path.join(kernel.dir, 'aside')];
    cap(120);
    fs.renameSync(zone, aside);
    step();
    step({}, 10);
    expect([cap(100).capWatts, kernel.get(PL1)]).toEqual([100, 100e6]);
    release(gate);
    fs.renameSync(aside, zone);
    step();
    expect(kernel.changed).toEqual([]);
  });

  test('a zone that returns under an allowance is not raised on its way back', async () => {
    const kernel = new Kernel(raplZone(), raplZone('intel-rapl:1', 'package-1'));
    const { gate, step } = await kernel.open({ guarded: false });
    const [zone, aside] = [path.join(kernel.sysRoot, 'class/powercap/intel-rapl:1'), path.join(kernel.dir, 'aside')];
    allow(gate, 120);
    fs.renameSync(zone, aside);
    step();
    step();
    fs.renameSync(aside, zone);
    kernel.writes = [];
    step();
    expect([PL1, PL1.replace(':0', ':1')].map(kernel.get)).toEqual([60e6, 60e6]);
    expect(kernel.writes.filter(([, text]) => Number(text) > 60e6)).toEqual([]);
    allow(gate, null);
    expect(kernel.changed).toEqual([]);
  });

  test('a slice is used once it has cpu.max', async () => {
    const kernel = new Kernel(topology([0, 0, 0, 0]), { 'job.slice/cgroup.type': 'domain' });
    const cgroupDir = path.join(kernel.sysRoot, 'job.slice');
    const { cap, step } = await kernel.open({ curveFile: kernel.curve(), cgroupDir });
    kernel.add({ 'job.slice/cpu.max': 'max 100000' });
    step({}, 10);
    await soon(() => cap(90).capWatts).toBe(90);
    expect(kernel.text('job.slice/cpu.max')).toBe('200000 100000');
  });
});
