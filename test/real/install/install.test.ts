// Each way to install, into a prefix outside the checkout.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { hasGuardianPipes } from '../../../node/power/guardian-link.ts';
import { rig } from '../../support/cluster.ts';
import { scratchDir, until } from '../../support/helpers.ts';

/** Without the variables through which the npm that runs these tests would steer another. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_(local_prefix|prefix|global)|package|lifecycle)/.test(name),
  ),
);
const run = (command, args, cwd = '/') => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
const npmInstall = (what, prefix) =>
  run('npm', ['install', '--global', '--prefer-offline', '--no-audit', '--prefix', prefix, what]);
const onlyFileIn = (dir) => `${dir}/${fs.readdirSync(dir)[0]}`;

const WAYS = {
  'npm pack': (prefix, dir) => {
    run('npm', ['pack', '--pack-destination', dir], '.');
    npmInstall(onlyFileIn(dir), prefix);
  },
  // The files as they are now, committed or not.
  'a git URL': (prefix, dir) => {
    run(
      'sh',
      [
        '-c',
        'git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$0"',
        dir,
      ],
      '.',
    );
    run(
      'sh',
      ['-c', 'git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test'],
      dir,
    );
    npmInstall(`git+file://${dir}`, prefix);
  },
  'the tarball, with no network': (prefix, dir) => {
    run('npm', ['run', 'tarball', dir], '.');
    run(
      'unshare',
      ['--net', 'sh', '-c', 'tar -xzf "$0" && ./*/install.sh "$1" && rm -r ./*', onlyFileIn(dir), prefix],
      dir,
    );
    expect(fs.readdirSync(`${prefix}/lib/wattmesh/current/node_modules/classic-level/prebuilds`)).toEqual([
      'linux-arm64',
      'linux-x64',
    ]);
  },
};

test.each(Object.keys(WAYS))('installed from %s, it runs the demo, init, an agent and its pages', async (way) => {
  const [prefix, dir] = [scratchDir(), scratchDir()];
  WAYS[way](prefix, dir);
  const wattmesh = `${prefix}/bin/wattmesh`;

  const demo = JSON.parse(run(wattmesh, ['demo', '--hosts', '3', '--duration', '6s', '--json']));
  expect(demo).toMatchObject({ failovers: [{ to: expect.any(String) }] });
  expect(demo.savedPercent).toBeGreaterThan(0);
  fs.writeFileSync(`${dir}/load.csv`, 'seconds,rate\n0,5\n60,9\n120,5\n');
  run(
    wattmesh,
    ['simulate', '--trace', 'load.csv', '--cpu', 'xeon-4316', '--duration', 'all', '--html', 'saving.html'],
    dir,
  );
  run(wattmesh, ['init', '--config', `${dir}/etc/w.yaml`, '--data-dir', `${dir}/data`]);
  expect(fs.existsSync(/\$schema=(.*)/.exec(fs.readFileSync(`${dir}/etc/w.yaml`, 'utf8'))[1])).toBe(true);
  // Loads the Kafka client, which is not in the bundle.
  fs.writeFileSync(
    `${dir}/etc/k.yaml`,
    'mesh: { secretFile: secret }\njobs: [{ name: k, source: { type: kafka, brokers: ["127.0.0.1:1"], group: g } }]',
  );
  run(wattmesh, ['agent', '--check', '--config', `${dir}/etc/k.yaml`]);

  const cluster = await rig({ hosts: 1, place: () => ({ program: [wattmesh] }) });
  const agent = await cluster.start();
  await until(() => !cluster.hosts[0].tree.isRestored());
  for (const route of ['/', '/dashboard.js', '/openapi.json', '/metrics', '/readyz']) {
    expect((await agent.request('GET', route)).status, route).toBe(200);
  }
  expect(spawnSync(`${prefix}/bin/wattmesh-guardian`, { encoding: 'utf8' }).stderr).toContain('usage');
});

test('the unit passes systemd-analyze verify, and is hardened', () => {
  const verified = spawnSync('systemd-analyze', ['verify', 'config/wattmesh.service'], { encoding: 'utf8' });
  // It also warns of lines in the other units on the machine.
  const stderr = verified.stderr.replace(/^\/\S+\/(?!wattmesh\.)[^/\s]+:\d+: .*\n/gm, '');
  expect({ ...verified, stderr }).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(
    spawnSync('systemd-analyze', ['security', '--offline=true', '--threshold=35', 'config/wattmesh.service']).status,
  ).toBe(0);
});

test("with the guardian apart, as in the DaemonSet, the limits come back when the agent's whole container dies", async () => {
  const pipes = scratchDir();
  // As in a container, the command is process 1, and the kernel kills all the others when it ends.
  const container = ['unshare', '--pid', '--fork', '--kill-child'];
  const guardian = spawn(container[0], [...container.slice(1), 'dist/guardian.sh', pipes], { stdio: 'ignore' });
  onTestFinished(() => void guardian.kill('SIGKILL'));
  await until(() => hasGuardianPipes(pipes));

  const cluster = await rig({ hosts: 1, control: { lease: '10m' }, place: () => ({ prefix: container }) });
  const [{ agent, tree }] = cluster.hosts;
  agent.settings.power.guardianDir = pipes;
  for (let life = 0; life < 2; life++) {
    await cluster.start();
    await until(() => !tree.isRestored());
    await agent.stop('SIGKILL');
    await until(() => tree.isRestored());
  }
});
