// The shipped unit, as it is, under a real systemd. The tests go in order.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { ownCgroup } from '../../../bench/flink/cpu-group.ts';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { until } from '../../support/helpers.ts';

let cluster, agent, tree, dir, cgroup, container;

function inside(...command) {
  const namespaces = ['mnt', 'pid_for_children', 'cgroup'].map((name) => `/proc/${container.pid}/ns/${name}`);
  const [mount, pid, group] = namespaces;
  const args = [`--mount=${mount}`, `--pid=${pid}`, `--cgroup=${group}`, ...command];
  return spawnSync('nsenter', args, { encoding: 'utf8' });
}

const systemctl = (...args) => inside('systemctl', ...args, 'wattmesh');
const property = (name) => systemctl('show', '--value', '--property', name).stdout.trim();
const capped = () => until(() => !tree.isRestored(), 60_000);

function configure(control) {
  const { settings } = agent;
  const text = JSON.stringify({
    ...settings,
    mesh: { ...settings.mesh, secretFile: 'secret' },
    http: { ...settings.http, tokenFile: 'token' },
    power: { procRoot: '/run/modelled-proc' },
    // So long a lease restores nothing within a test.
    control: { ...settings.control, lease: '10m', ...control },
  });
  fs.writeFileSync(`${dir}/etc/wattmesh.yaml`, text);
}

function removeCgroup(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeCgroup(path.join(folder, entry.name));
  fs.rmdirSync(folder);
}

beforeAll(async () => {
  cluster = await Cluster.create({ hosts: 1 });
  [{ agent, tree }] = cluster.hosts;
  dir = `${cluster.dir}/systemd`;
  for (const folder of ['etc', 'output', 'units/wattmesh.service.d'])
    fs.mkdirSync(`${dir}/${folder}`, { recursive: true });
  for (const file of [cluster.secretFile, cluster.tokenFile]) fs.cpSync(file, `${dir}/etc/${path.basename(file)}`);
  fs.cpSync('config/wattmesh.service', `${dir}/units/wattmesh.service`);
  fs.writeFileSync(`${dir}/etc/environment`, `PATH=/run/bin:${path.dirname(process.execPath)}:/usr/bin:/bin\n`);
  // In place of the journal, which is not started.
  fs.writeFileSync(`${dir}/units/wattmesh.service.d/log.conf`, '[Service]\nStandardOutput=append:/run/output/log\n');
  for (const name of ['sysinit', 'basic'])
    fs.writeFileSync(`${dir}/units/${name}.target`, '[Unit]\nDefaultDependencies=no\n');
  configure({ mode: 'observe' });

  cgroup = path.join(ownCgroup('/proc/self', ''), path.basename(cluster.dir));
  fs.mkdirSync(cgroup);
  const unshare = 'setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount-proc --cgroup --uts --ipc'.split(
    ' ',
  );
  const boot = ['test/real/systemd/boot.sh', dir, tree.sysRoot, tree.procRoot, process.cwd()];
  container = spawn('sh', ['-c', 'echo $$ > "$0/cgroup.procs" && exec "$@"', cgroup, ...unshare, ...boot], {
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  await until(() => fs.existsSync(`/proc/${container.pid}/root/run/modelled-proc/stat`));
  await until(() => property('LoadState') === 'loaded');
});

afterEach(({ task }) => {
  if (task.result?.state !== 'fail') return;
  console.error(inside('cat', '/run/output/console', '/run/output/log').stdout);
});

afterAll(async () => {
  if (container?.kill('SIGKILL')) await once(container, 'exit');
  if (cgroup) {
    await until(() => fs.readFileSync(`${cgroup}/cgroup.events`, 'utf8').includes('populated 0'));
    removeCgroup(cgroup);
  }
  await cluster.close();
});

test('it starts within its restrictions, and observes', async () => {
  expect(systemctl('start').status).toBe(0);
  await until(async () => (await agent.request('GET', '/readyz').catch(() => null))?.status === 200, 60_000);
  const status = inside('cat', `/proc/${property('MainPID')}/status`).stdout;
  expect(status).toMatch(/NoNewPrivs:\s+1\nSeccomp:\s+2/);
  expect(inside('nsenter', '--mount', '--target', property('MainPID'), 'touch', '/etc/x').stderr).toMatch(/Read-only/);
  expect(tree.isRestored()).toBe(true);
});

test('a reload takes it to enforce', async () => {
  configure({ mode: 'enforce' });
  expect(systemctl('reload').status).toBe(0);
  await capped();
});

test('a reload of bad settings fails, and leaves the agent as it is', () => {
  const pid = property('MainPID');
  configure({ mdoe: 'observe' });
  expect(systemctl('reload').status).not.toBe(0);
  expect(fs.readFileSync(`${dir}/output/log`, 'utf8')).toMatch(/mdoe.*mode/s);
  expect([property('MainPID'), property('ActiveState')]).toEqual([pid, 'active']);
  configure({ mode: 'enforce' });
});

test.for([
  ['the agent', 'main'],
  ['the agent and its guardian', 'all'],
])('after a kill of %s, the limits come back and so does the agent', async ([, whom]) => {
  await capped();
  const pid = property('MainPID');
  systemctl('kill', '--signal', 'KILL', '--kill-whom', whom);
  await until(() => property('SubState') === 'auto-restart');
  expect(tree.isRestored()).toBe(true);
  await capped();
  expect(property('MainPID')).not.toBe(pid);
});

test('a stop is clean, and leaves the original limits', async () => {
  await capped();
  expect(systemctl('stop').status).toBe(0);
  expect([property('Result'), property('ActiveState'), tree.isRestored()]).toEqual(['success', 'inactive', true]);
});
