import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../../node/config/load.ts';
import { interview, localFlink } from '../../../node/tools/setup/answers.ts';
import { HostTree } from '../../../node/sim/rig/host-tree.ts';
import { scratchDir } from '../../support/helpers.ts';
import { launch } from '../../support/cluster.ts';

function host() {
  const dir = scratchDir();
  const { sysRoot, procRoot, runDir } = new HostTree(dir, 100);
  const at = (name) => path.join(dir, 'etc', name);
  const init = (...args) =>
    launch(['init', '--config', at('w.yaml'), '--data-dir', `${dir}/data`, ...args], {
      WATTMESH_POWER_SYS_ROOT: sysRoot,
      WATTMESH_POWER_PROC_ROOT: procRoot,
      WATTMESH_POWER_RUN_DIR: runDir,
    }).ended;
  return { at, init };
}

describe('wattmesh init', () => {
  it('writes a configuration that observes and two private secrets, and never replaces them', async () => {
    const { at, init } = host();
    const name = 'true: #"no"';
    const source = ['--exporter', 'http://127.0.0.1:1/m', '--processed', 'n{a="b: c"}', '--job', '007'];
    const { stdout } = await init(
      '--json',
      '--name',
      name,
      '--join',
      '127.0.0.1:1, 127.0.0.1:2,127.0.0.1:3 127.0.0.1:4',
      ...source,
    );
    expect(JSON.parse(stdout)).toMatchObject({ kept: [], host: { canMeasure: true, canCap: true } });
    expect(loadConfig(at('w.yaml'))).toMatchObject({
      name,
      control: { mode: 'observe' },
      mesh: { expect: 3, secretFile: at('secret'), join: { length: 4 } },
      jobs: [{ name: '007', source: { processed: 'n{a="b: c"}' } }],
    });
    expect(['secret', 'token'].map((file) => fs.statSync(at(file)).mode & 0o777)).toEqual([0o600, 0o600]);

    const secret = fs.readFileSync(at('secret'), 'utf8');
    expect(await init()).toMatchObject({ code: 1, stderr: expect.stringContaining('exists and was left as it is') });
    fs.rmSync(at('w.yaml'));
    expect((await init()).stdout).toContain(`Kept ${at('secret')}`);
    expect(fs.readFileSync(at('secret'), 'utf8')).toBe(secret);
  });

  it("sets up Flink's reporter, and prints the settings that enable it", async () => {
    const { at, init } = host();
    const { stdout } = await init('--flink-reporter', 'http://127.0.0.1:1/metrics', '--wait', '1s');

    expect(loadConfig(at('w.yaml')).jobs).toMatchObject([{ name: '*', source: { type: 'flink-reporter' } }]);
    expect(stdout).toMatch(/^ +metrics.reporter.prom.factory.class: \S+Factory\n +metrics.reporter.prom.port: 1$/m);
  });

  it.each([
    [['--flink', 'localhost:8081'], 'expected a URL'],
    [['--exporter', 'http://127.0.0.1:1'], '--exporter needs --processed'],
    [['--flink', 'http://127.0.0.1:1', '--max-delay', '2'], 'expected a duration'],
  ])('writes nothing for %j', async (args, message) => {
    const { at, init } = host();
    expect(await init(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(fs.existsSync(at(''))).toBe(false);
  });

  it('asks only what the flags leave open', async () => {
    const questions = [];
    const agree = async (question, byDefault) => (questions.push(question), byDefault);
    expect(await interview({}, agree, 'http://jm:8081')).toEqual({ join: '', flink: 'http://jm:8081', maxDelay: '2s' });
    expect(questions.splice(0)).toHaveLength(4);
    await interview({ join: 'a', flink: 'http://jm:8081', maxDelay: '5s' }, agree, null);
    expect(questions).toEqual([]);
    const reporter = async (question, byDefault) => (question.startsWith('Where') ? 'flink-reporter' : byDefault);
    expect(await interview({}, reporter, null)).toMatchObject({ flinkReporter: 'http://127.0.0.1:9249/metrics' });
  });

  it.each([
    ['flink-conf.yaml', 'jobmanager.rpc.address: jm\nrest.port: 9000\n', 'http://jm:9000'],
    [
      'config.yaml',
      '# Flink\n\njobmanager:\n  bind-host: x\n\n  rpc:\n    # its name\n    address: jm\n    port: 6123\n',
      'http://jm:8081',
    ],
    ['config.yaml', 'rest:\n  address: x\n', null],
  ])('finds the JobManager in %s', (file, text, url) => {
    const dir = scratchDir();
    fs.writeFileSync(path.join(dir, file), text);
    expect(localFlink({ FLINK_CONF_DIR: dir })).toBe(url);
  });
});
