import { expect, test } from 'vitest';
import { MAX_JOBS } from '../../node/model/limits.ts';
import { launch, rig } from '../support/cluster.ts';
import { until } from '../support/helpers.ts';

const WARN_ON_SIGNAL = `process.on('SIGUSR2', () => process.emitWarning('on purpose'))`;

test("the most jobs cause no warning of Node's, and one that does come is a line of JSON", async () => {
  const [agent] = (await rig({ hosts: 1 })).agents;
  const [job] = agent.settings.jobs;
  agent.settings.jobs = Array.from({ length: MAX_JOBS }, (_, index) => ({ ...job, name: `job-${index}` }));
  agent.settings.logLevel = 'debug';
  agent.writeConfig();
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(WARN_ON_SIGNAL)}`;
  const run = launch(['agent', '--config', agent.configFile], { NODE_OPTIONS });
  await until(() => run.stderr.includes('"msg":"interval"'));
  run.child.kill('SIGUSR2');
  await until(() => run.stderr.includes('on purpose'));
  run.child.kill('SIGTERM');
  await run.ended;

  const lines = run.stderr.trim().split('\n');
  const warnings = lines.map((line) => JSON.parse(line)).filter(({ err }) => err?.name?.endsWith('Warning'));
  expect(warnings).toMatchObject([{ level: 'warn', msg: 'on purpose' }]);
});
