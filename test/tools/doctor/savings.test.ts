import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../../node/config/load.ts';
import { checkNeighbours } from '../../../node/tools/doctor/neighbour-checks.ts';
import { checkIdleStates } from '../../../node/tools/doctor/saving-checks.ts';
import { Kernel, raplZone } from '../../power/kernel.ts';

const lines = (checks) => checks.map(({ severity, message, remedy }) => `${severity}: ${message} -> ${remedy}`);
const one = (pattern) => [expect.stringMatching(pattern)];

test.each([
  ['on', { C1: [2, 0], C6: [170, 0] }, one(/^ok: .*C6/)],
  ['switched off', { C1: [2, 0], C6: [170, 1] }, one(/^warning: C6 switched off.*cpupower/)],
  ['missing', { C1: [2, 0], C1E: [10, 0] }, one(/^warning: .*deeper than C1E.*BIOS/)],
  ['not to be seen', {}, []],
])('deep idle states that are %s', (_, states, expected) => {
  const kernel = new Kernel(raplZone());
  Object.entries(states).forEach(([name, [latency, disable]], index) => {
    for (const [file, value] of Object.entries({ name, latency, disable }))
      kernel.set(`devices/system/cpu/cpu0/cpuidle/state${index}/${file}`, value);
  });
  expect(lines(checkIdleStates(kernel.files, kernel.sysRoot))).toEqual(expected);
});

describe('heavy work', () => {
  const job = { name: 'clicks', source: { type: 'flink', url: 'http://127.0.0.1:1' } };

  /** The database uses many cores while it is watched, and cron none. */
  async function checked(settings) {
    const kernel = new Kernel(raplZone());
    const slice = 'fs/cgroup/system.slice';
    kernel.set('fs/cgroup/cgroup.controllers', 'cpu');
    for (const dir of [slice, `${slice}/db.service`, `${slice}/cron.service`])
      kernel.set(`${dir}/cpu.stat`, 'usage_usec 0');
    kernel.set(`${slice}/db.service/cpu.pressure`, 'some avg10=0.00 total=0');
    const config = loadConfig(kernel.configFile(settings(`${kernel.sysRoot}/${slice}`)));
    const checks = checkNeighbours(config, kernel.files);
    kernel.set(`${slice}/db.service/cpu.stat`, 'usage_usec 900000000');
    return lines(await checks);
  }

  test.for([
    ['is pointed out', () => ({}), /^warning: .*nothing protects: \S+db.service \([\d.]+ cores\) -> .*`protect`/],
    ['may be the one job', () => ({ jobs: [job] }), /^ok: .*jobs: \S+db.service/],
    [
      'is fine once protected',
      (slice) => ({ protect: [{ cgroupDir: `${slice}/db.service` }] }),
      /^ok: .*0\.0% of the time/,
    ],
  ])('%s', async ([, settings, pattern]) => {
    expect(await checked(settings)).toEqual(one(pattern));
  });

  test('is not protected by a cgroup that shows no pressure', async () => {
    expect(await checked((slice) => ({ protect: [{ cgroupDir: slice }] }))).toEqual(one(/^error: .*ENOENT.*psi=1/));
  });
});
