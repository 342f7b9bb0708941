import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchDir, until } from '../../support/helpers.ts';

function startDemo(...args) {
  const tmp = scratchDir();
  const env = { ...process.env, TMPDIR: tmp };
  const child = spawn('npm', ['run', '--silent', 'demo:flink', '--', ...args], { env, detached: true });
  const demo = { stdout: '', stderr: '', ended: once(child, 'close') };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (data) => (demo[stream] += data));
  // As a terminal does, this signals the whole process group.
  demo.pressCtrlC = () => process.kill(-child.pid, 'SIGINT');
  onTestFinished(async () => {
    if (child.exitCode === null && child.signalCode === null) demo.pressCtrlC();
    await demo.ended;
  });

  const folder = () => fs.readdirSync(tmp).find((name) => name.startsWith('wattmesh-flink-'));
  let name;
  /** The demo's folder, and the cgroups and processes that are named after it. */
  demo.belongings = () => {
    name ??= folder();
    const commandOf = (pid) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      } catch {
        return '';
      }
    };
    const cgroupsIn = (dir) =>
      fs
        .readdirSync(dir, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .flatMap((entry) => (entry.name.startsWith(name) ? entry.name : cgroupsIn(path.join(dir, entry.name))));
    const processes = fs.readdirSync('/proc').filter((pid) => commandOf(pid).includes(name));
    return {
      folder: folder() !== undefined,
      cgroups: new Set(cgroupsIn('/sys/fs/cgroup')).size,
      processes: processes.length,
    };
  };
  demo.untilFlinkRuns = () => until(() => demo.stderr.includes('web interface') || child.exitCode !== null, 200_000);
  return demo;
}

const NOTHING = { folder: false, cgroups: 0, processes: 0 };

/** Long enough for 99% of its seconds to leave one over. */
const SECONDS = 120;

test('agents cap a real job along a trace, outlive their leader, and put every limit back', async () => {
  const out = scratchDir();
  const trace = path.join(out, 'trace.csv');
  fs.writeFileSync(trace, 'seconds,rate\n0,10\n1800,4\n3600,8\n');
  const demo = startDemo('--trace', trace, '--duration', `${SECONDS}s`, '--load', '0.5', '--json', '--out', out);
  await demo.untilFlinkRuns();
  expect(demo.belongings(), demo.stderr).toMatchObject({ folder: true, cgroups: 3 });

  expect((await demo.ended)[0], demo.stderr).toBe(0);

  const { wattsOrigin, runs } = JSON.parse(demo.stdout);
  expect(wattsOrigin).toBe('modelled');
  expect(runs).toEqual([expect.objectContaining({ strategy: 'curve', limitsRestored: true })]);
  expect(runs[0].savedPercent, demo.stderr).toBeGreaterThanOrEqual(10);
  expect(runs[0].settledPercent, demo.stderr).toBeGreaterThanOrEqual(99.5);
  expect(runs[0].onTimePercent, demo.stderr).toBeGreaterThanOrEqual(99);
  const samples = fs.readFileSync(path.join(out, 'curve.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
  expect(samples[SECONDS / 2].rate / samples[0].rate).toBeCloseTo(0.41, 1);
  const killed = /Killed the leader, (host-\d)/.exec(demo.stderr)[1];
  const afterwards = samples.slice(SECONDS / 2 + 2).filter(({ leader }) => leader !== null && leader !== killed);
  expect(afterwards.some(({ hosts }) => hosts.some(({ capWatts }) => capWatts !== null))).toBe(true);
  expect(demo.belongings()).toEqual(NOTHING);
}, 480_000);

test('Ctrl-C leaves no process, cgroup or file', async () => {
  const demo = startDemo('--json');
  await demo.untilFlinkRuns();
  expect(demo.belongings(), demo.stderr).toMatchObject({ folder: true, cgroups: 3 });

  demo.pressCtrlC();
  await demo.ended;

  expect(demo.stderr).toContain('Interrupted.');
  expect(demo.belongings()).toEqual(NOTHING);
});
