import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launch, rig } from '../../support/cluster.ts';
import { scratchDir, until } from '../../support/helpers.ts';

const SHORT = ['--yes', '--settle', '1s', '--measure', '2s', '--lease', '5s'];

async function loadedHost() {
  return (await rig({ hosts: 1, rate: () => 2000 })).hosts[0];
}

async function selftest({ agent }) {
  const { code, stdout, stderr } = await launch(['selftest', '-c', agent.configFile, '--json', ...SHORT]).ended;
  expect(stdout, stderr).not.toBe('');
  const result = JSON.parse(stdout);
  return { code, stdout, result, steps: Object.fromEntries(result.steps.map((step) => [step.name, step.outcome])) };
}

test('a sound host passes with no settings file, under one mild cap, and the result does not name it', async () => {
  const { agent, tree } = await loadedHost();
  const limitWatts = tree.limitWatts.bind(tree);
  const seen = new Set();
  tree.limitWatts = () => (seen.add(limitWatts()), limitWatts());
  const { code, stdout, stderr } = await launch(['selftest', ...SHORT], {
    WATTMESH_DATA_DIR: agent.dataDir,
    WATTMESH_POWER_SYS_ROOT: tree.sysRoot,
    WATTMESH_POWER_PROC_ROOT: tree.procRoot,
    WATTMESH_POWER_RUN_DIR: tree.runDir,
  }).ended;
  expect(code, stdout + stderr).toBe(0);
  expect(stderr).toContain('keeps every core busy');
  expect(stdout).toMatch(/selftest: passed\n[^]*Sockets: 1\nDriver: rapl\nMeter: .*modelled/);
  for (const secret of [agent.name, agent.dir, '127.0.0.1']) expect(stdout).not.toContain(secret);
  expect(Math.min(...seen)).toBeGreaterThan(0.8 * Number(/^load +passed +([\d.]+) W/m.exec(stdout)[1]));
  expect(tree.isRestored()).toBe(true);
  expect(fs.readdirSync(agent.dataDir)).toEqual(['lock']);
});

test('a cap that does not bite fails', async () => {
  const host = await loadedHost();
  host.tree.limitWatts = () => Infinity;
  const { code, steps } = await selftest(host);
  expect([code, steps]).toMatchObject([1, { cap: 'passed', effect: 'failed', restore: 'passed', compare: 'passed' }]);
  expect(host.tree.isRestored()).toBe(true);
});

test('a restore that does not take fails, names the file, and is followed by no other cap', async () => {
  const host = await loadedHost();
  const file = path.join(host.tree.zoneDir, 'constraint_1_time_window_us');
  const limitWatts = host.tree.limitWatts.bind(host.tree);
  const originalWatts = limitWatts();
  // Firmware that answers a cap by changing a setting which wattmesh never writes.
  host.tree.limitWatts = () => {
    if (limitWatts() < originalWatts) fs.writeFileSync(file, '2440\n', { flag: 'r+' });
    return limitWatts();
  };
  const { code, steps, result } = await selftest(host);
  expect([code, steps]).toMatchObject([1, { restore: 'failed', 'agent-killed': 'skipped', compare: 'failed' }]);
  expect(result.steps.at(-1).changes).toEqual([
    { file: 'class/powercap/intel-rapl:0/constraint_1_time_window_us', found: '7808', now: '2440' },
  ]);
});

test('a CPU that stays capped although its files are restored fails', async () => {
  const host = await loadedHost();
  const limitWatts = host.tree.limitWatts.bind(host.tree);
  let lowestWatts = Infinity;
  host.tree.limitWatts = () => (lowestWatts = Math.min(lowestWatts, limitWatts()));
  const { code, steps } = await selftest(host);
  expect([code, steps]).toMatchObject([1, { effect: 'passed', restore: 'passed', recovery: 'failed' }]);
});

test('a guardian that restores nothing fails, and the test restores in its place', async () => {
  const host = await loadedHost();
  const guardianDir = scratchDir();
  const script = `mkfifo orders replies; while :; do { echo ready; while read -r _; do :; done; } <orders >replies; done`;
  const idler = spawn('bash', ['-c', script], { cwd: guardianDir, stdio: 'ignore' });
  onTestFinished(() => void idler.kill('SIGKILL'));
  await until(() => fs.existsSync(path.join(guardianDir, 'replies')));
  host.agent.settings.power.guardianDir = guardianDir;
  host.agent.writeConfig();
  const { code, steps } = await selftest(host);
  expect([code, steps]).toMatchObject([1, { 'agent-killed': 'failed', 'agent-frozen': 'failed', compare: 'passed' }]);
  expect(host.tree.isRestored()).toBe(true);
});

test('with no meter it caps the frequency, and gives no watts', async () => {
  const host = await loadedHost();
  fs.rmSync(path.join(host.tree.sysRoot, 'class'), { recursive: true });
  const policy = path.join(host.tree.sysRoot, 'devices/system/cpu/cpufreq/policy0');
  fs.mkdirSync(policy, { recursive: true });
  const khz = { cpuinfo_min_freq: 800_000, cpuinfo_max_freq: 3_000_000, scaling_max_freq: 3_000_000 };
  for (const [name, value] of Object.entries(khz)) fs.writeFileSync(path.join(policy, name), `${value}\n`);
  host.agent.settings.power.driver = 'auto';
  host.agent.writeConfig();
  const { stdout, result, steps } = await selftest(host);
  expect(result).toMatchObject({ driver: 'cpufreq', meter: null, wattsOrigin: null });
  expect(steps).toMatchObject({ cap: 'passed', 'agent-killed': 'passed', 'agent-frozen': 'passed', compare: 'passed' });
  expect(stdout).not.toMatch(/\d W/);
});

test.each(['load', 'agent-killed'])('Ctrl-C under the cap that follows %s restores the limits', async (step) => {
  const { agent, tree } = await loadedHost();
  const run = launch(['selftest', '-c', agent.configFile, '--json', ...SHORT]);
  await until(() => run.stderr.includes(`${step}: passed`) && !tree.isRestored(), 120_000);
  run.child.kill('SIGINT');
  expect((await run.ended).code).toBe(128 + os.constants.signals.SIGINT);
  expect(JSON.parse(run.stdout).outcome).toBe('incomplete');
  expect(tree.isRestored()).toBe(true);
});

test.each(['SIGTERM', 'SIGQUIT', 'SIGKILL'])('%s under the cap restores the limits', async (signal) => {
  const { agent, tree } = await loadedHost();
  const run = launch(['selftest', '-c', agent.configFile, ...SHORT, '--measure', '4s', '--lease', '2m']);
  await until(() => !tree.isRestored(), 120_000);
  run.child.kill(signal);
  expect((await run.ended).code).not.toBe(0);
  await until(() => tree.isRestored());
});
