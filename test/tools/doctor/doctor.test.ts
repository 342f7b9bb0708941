import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../../node/config/load.ts';
import { examine } from '../../../node/tools/doctor/examine.ts';
import { acpiMeter, counterZone, Kernel, PL1, policy, raplZone } from '../../power/kernel.ts';

const enforce = { control: { mode: 'enforce' } };

const examined = (kernel, settings, probe = false) =>
  examine(loadConfig(kernel.configFile(settings)), { probe, waitMs: 20_000, files: kernel.files });

const about = (report, topic) => report.checks.filter(({ check }) => check === topic);
const problem = (severity, message, remedy = '') => ({
  severity,
  message: expect.stringContaining(message),
  remedy: expect.stringContaining(remedy),
});

async function serve(handler) {
  const server = http.createServer(handler);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

test('a run folder that this user cannot enter is no damaged journal', async () => {
  const kernel = new Kernel(raplZone());
  // A loop stops root too, as mode 0700 stops the others.
  fs.symlinkSync(kernel.runDir, kernel.runDir);
  expect(about(await examined(kernel), 'journal')).toMatchObject([{ severity: 'ok' }]);
});

describe('the hardware', () => {
  test('a zone that may be locked is a warning, and nothing is written', async () => {
    const kernel = new Kernel(raplZone(undefined, undefined, { enabled: 0 }), raplZone('intel-rapl:1', 'package-1'));
    const report = await examined(kernel);
    expect(report).toMatchObject({ packages: 2, canMeasure: true, canCap: true, driver: null, origin: 'modelled' });
    expect(about(report, 'driver')).toMatchObject([problem('warning', 'enabled=0', '--probe')]);
    expect(kernel.writes).toEqual([]);
    expect(fs.existsSync(kernel.dataDir)).toBe(false);
  });

  test('a probe settles it either way, and changes nothing', async () => {
    const kernel = new Kernel(raplZone(undefined, undefined, { enabled: 0 }));
    expect(about(await examined(kernel, enforce, true), 'driver')).toMatchObject([
      problem('error', 'switched off', 'write 1'),
    ]);
    kernel.lock();
    const report = await examined(kernel, enforce, true);
    expect(report.canCap).toBe(false);
    expect(about(report, 'driver')).toMatchObject([problem('error', 'locked by the firmware', 'BIOS')]);
    expect(kernel.changed).toEqual([]);
  });

  test('a probe finds the fallback, and leaves frequencies alone', async () => {
    const kernel = new Kernel(raplZone(), policy(0));
    kernel.writeErrors[PL1] = 'ENODATA';
    expect(await examined(kernel, enforce, true)).toMatchObject({ canCap: true, driver: 'cpufreq' });
    expect(kernel.writes).toEqual([[PL1, '150000000']]);
  });

  test('there is no probe beside a running agent', async () => {
    const kernel = new Kernel(raplZone());
    await kernel.open();
    expect((await examined(kernel, {}, true)).problems).toContainEqual(
      expect.objectContaining(problem('warning', 'Not probed')),
    );
    expect(kernel.writes).toEqual([]);
  });

  test('having no limits is an error only for a host that is to enforce', async () => {
    const kernel = new Kernel(counterZone('intel-rapl:0', 'package-0'));
    expect(about(await examined(kernel), 'driver')).toMatchObject([{ severity: 'warning' }]);
    expect(about(await examined(kernel, enforce), 'driver')).toMatchObject([{ severity: 'error' }]);
  });

  test('a user who is not root is told so', async () => {
    const kernel = new Kernel(raplZone());
    kernel.readErrors['class/powercap/intel-rapl:0/energy_uj'] = 'EACCES';
    const report = await examined(kernel);
    expect(report).toMatchObject({ packages: 1, canMeasure: false, canCap: false, origin: null });
    expect(report.problems).toMatchObject([problem('error', 'EACCES', 'Run as root')]);
  });

  test('governors, rivals, a bad curve and a missing secret are all reported', async () => {
    const kernel = new Kernel(
      policy(0, { scaling_governor: 'powersave', scaling_driver: 'acpi-cpufreq' }),
      policy(1, { scaling_governor: 'userspace', scaling_driver: 'acpi-cpufreq' }),
    );
    kernel.set('2/comm', 'kthreadd', kernel.procRoot);
    kernel.set('812/comm', 'thermald', kernel.procRoot);
    const report = await examined(kernel, { power: { curveFile: 'none.csv' }, mesh: { secretFile: 'none' } });
    expect(about(report, 'governor')).toMatchObject([problem('warning', 'powersave'), problem('warning', 'userspace')]);
    expect(about(report, 'daemons')).toMatchObject([problem('warning', 'thermald')]);
    expect(about(report, 'meter')[0]).toMatchObject(problem('error', 'power.curveFile'));
    expect(about(report, 'files')[1]).toMatchObject(problem('error', 'mesh.secretFile', 'wattmesh keygen'));
  });

  test("there is no all-clear on daemons unless the host's processes are seen", async () => {
    const kernel = new Kernel(raplZone());
    kernel.set('1/comm', 'node', kernel.procRoot);
    expect(about(await examined(kernel), 'daemons')).toMatchObject([problem('warning', 'cannot be seen', 'hostPID')]);
    kernel.set('2/comm', 'kthreadd', kernel.procRoot);
    expect(about(await examined(kernel), 'daemons')).toMatchObject([{ severity: 'ok' }]);
  });

  test.each([
    ['flink.slice', 'systemctl set-property flink.slice CPUWeight=100'],
    ['jobs/flink', 'jobs/cgroup.subtree_control'],
  ])('%s, which has no cpu.max, gets the way to it', async (group, remedy) => {
    const kernel = new Kernel({ [`${group}/cgroup.type`]: 'domain' });
    const power = { curveFile: kernel.curve(), cgroupDir: path.join(kernel.sysRoot, group) };
    expect(about(await examined(kernel, { power }), 'driver')).toMatchObject([problem('warning', 'cpu.max', remedy)]);
  });

  test("HSMP's files need a recent kernel", async () => {
    const report = await examined(new Kernel(counterZone('intel-rapl:0', 'package-0')), { power: { driver: 'hsmp' } });
    expect(about(report, 'driver')).toMatchObject([problem('error', 'amd_hsmp_hwmon', 'kernel from 2025')]);
  });

  test('a slow meter is named, whether or not a curve takes its place', async () => {
    const kernel = new Kernel(acpiMeter(0, 200, { power1_average_interval: 300_000 }));
    const meter = async (power) => about(await examined(kernel, { power }), 'meter')[1];
    expect(await meter({})).toMatchObject(problem('warning', '300 s', 'power.curveFile'));
    expect(await meter({ curveFile: kernel.curve() })).toMatchObject(problem('warning', 'the curve is used'));
  });

  test("a cap is an error unless it is a running agent's", async () => {
    const kernel = new Kernel(raplZone());
    await kernel.crash(80);
    const journal = async (listen) => about(await examined(kernel, { http: { listen } }), 'journal');
    expect(await journal('127.0.0.1:1')).toMatchObject([problem('error', 'still holds', 'wattmesh restore')]);
    expect(await journal(await serve())).toMatchObject([{ severity: 'ok' }]);
    expect(kernel.get(PL1)).toBe(80e6);
  });
});

test('sources, peers and the clock', async () => {
  let records = 0;
  const address = await serve((_, response) => {
    response.setHeader('date', new Date(Date.now() - 600_000).toUTCString());
    response.end(`done_total ${(records += 100)}\nwaiting 3\n`);
  });
  const job = (name, host, more) => ({
    name,
    source: { type: 'exporter', url: `http://${host}/metrics`, processed: 'done_total', ...more },
  });
  const jobs = [job('sound', address, { backlog: 'waiting' }), job('blind', address), job('down', '127.0.0.1:1')];
  const report = await examined(new Kernel(), { jobs, mesh: { join: [address, '127.0.0.1:1'] } });
  expect(about(report, 'source')).toMatchObject([
    { severity: 'ok', message: expect.stringMatching(/^sound: \d+ records a second$/) },
    { severity: 'ok' },
    problem('warning', 'no backlog'),
    problem('error', 'ECONNREFUSED', 'jobs[2].source'),
  ]);
  expect(about(report, 'peers')).toMatchObject([{ severity: 'ok' }, problem('warning', 'ECONNREFUSED')]);
  expect(about(report, 'clock')[0]).toMatchObject(problem('warning', 's ahead of', 'NTP'));
});

test('the command fails for an error, and not for a warning', () => {
  const doctor = (kernel, ...flags) =>
    spawnSync(process.execPath, ['dist/wattmesh.js', 'doctor', '-c', kernel.configFile(), ...flags], {
      encoding: 'utf8',
    });
  const warned = doctor(new Kernel(counterZone('intel-rapl:0', 'package-0')));
  expect(warned).toMatchObject({ status: 0, stdout: expect.stringContaining('can measure and cannot cap') });
  const failed = doctor(new Kernel(), '--json');
  expect([failed.status, JSON.parse(failed.stdout).canMeasure]).toEqual([1, false]);
});
