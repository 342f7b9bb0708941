import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { Bridge } from '../../bench/flink/bridge.ts';
import { createCpuGroup } from '../../bench/flink/cpu-group.ts';
import { loadShape } from '../../bench/flink/load.ts';
import { delaySeconds } from '../../bench/flink/run.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { scratchDir } from '../support/helpers.ts';

describe('the bridge', () => {
  /** A process that wants `demand` of the host's half a core, and gets what its quota allows. */
  function hostAt(demand, capWatts) {
    const group = { used: 0, limit: (cores) => (group.cores = cores), usedSeconds: () => group.used };
    const bridge = new Bridge(scratchDir(), group, XEON_4316, 0.5);
    const file = (name) => path.join(bridge.tree.zoneDir, name);
    if (capWatts) fs.writeFileSync(file('constraint_0_power_limit_uw'), String(capWatts * 1e6));
    const runFor = (seconds) => {
      for (let step = 0; step < seconds * 10; step++) {
        group.used += Math.min(demand * 0.5, group.cores) / 10;
        bridge.advance(0.1);
      }
      return Number(fs.readFileSync(file('energy_uj'), 'utf8')) / 1e6;
    };
    const joules = runFor(4);
    return { watts: runFor(1) - joules, cores: group.cores, capWatts: bridge.capWatts };
  }
  const near = (value) => expect.closeTo(value, 1);

  test('uncapped, draws from idle to peak power with the CPU time used', () => {
    expect(hostAt(0)).toEqual({ watts: near(45.5), cores: 0.5, capWatts: null });
    expect(hostAt(0.5).watts).toBeCloseTo((45.5 + 135.8) / 2, 1);
    expect(hostAt(2).watts).toBeCloseTo(135.8, 1);
  });

  test("turns a cap into the curve's speed, and draws all of a cap that binds", () => {
    expect(hostAt(1, 75)).toEqual({ watts: near(75), cores: expect.closeTo(0.667 * 0.5, 2), capWatts: 75 });
    expect(hostAt(0.5, 75).watts).toBeCloseTo(75, 1);
  });

  test('saves nothing with a cap above what the load draws', () => {
    expect(hostAt(0.2, 75).watts).toBeCloseTo(hostAt(0.2).watts, 1);
  });
});

describe('a CPU cgroup', () => {
  /** test/real/flink uses the kernel's own. */
  function procSelf(cgroup, mountinfo) {
    const dir = scratchDir();
    fs.mkdirSync(path.join(dir, 'mount/mine'), { recursive: true });
    fs.writeFileSync(path.join(dir, 'cgroup'), cgroup);
    fs.writeFileSync(path.join(dir, 'mountinfo'), mountinfo.replace('MOUNT', path.join(dir, 'mount')));
    return dir;
  }

  test("is made below this process's own, and stretches its period for a tiny quota", () => {
    const dir = procSelf('4:cpu,cpuacct:/pod/mine\n0::/\n', '30 2 0:9 /pod MOUNT rw - cgroup cgroup rw,cpu,cpuacct\n');
    const read = (file) => fs.readFileSync(path.join(dir, 'mount/mine/demo', file), 'utf8');

    createCpuGroup('demo', dir).limit(0.0125);

    expect([read('cpu.cfs_quota_us'), read('cpu.cfs_period_us')]).toEqual(['1000', '80000']);
  });

  test('that cannot be had is an error with a remedy', () => {
    const dir = procSelf('0::/mine\n', '30 2 0:9 / MOUNT rw shared:4 - cgroup2 cgroup2 rw\n');
    fs.writeFileSync(path.join(dir, 'mount/mine/cgroup.controllers'), 'memory pids\n');

    expect(() => createCpuGroup('demo', dir)).toThrow(/has no cpu controller.*Delegate=cpu/);
  });
});

test("the demo's delay is the age of the oldest unprocessed record", () => {
  const history = (processed) =>
    [0, 100, 300, 400].map((offered, second) => ({ atMs: second * 1000, offered, processed }));

  expect([400, 350, 200, 0].map((processed) => delaySeconds(history(processed)))).toEqual([0, 0.5, 1.5, 3]);
});

test('a stretch of a trace is sped up to the run, and scaled to its own peak', () => {
  const trace = path.join(scratchDir(), 'trace.csv');
  fs.writeFileSync(trace, 'seconds,rate\n0,900\n100,10\n200,10\n201,40\n301,40\n');

  const shape = loadShape({ trace, from: 100_000, span: 200_000 }, 4);

  expect(shape).toEqual([0.25, 0.25, expect.closeTo(1, 1), 1]);
  expect(() => loadShape({ trace, from: 400_000, span: 1000 }, 4)).toThrow('Choose an earlier --from');
});
