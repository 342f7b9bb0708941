import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatStatus } from '../../../node/cli/status.ts';
import { Cluster } from '../../../node/sim/rig/cluster.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';

test(
  "an overloaded job gets advice in observe, and the operator's command once after a reload into enforce",
  { timeout: 120_000 },
  async () => {
    const cluster = await Cluster.create({ hosts: 1, rate: () => 3000, control: { mode: 'observe' } });
    onTestFinished(() => cluster.close());
    const [agent] = cluster.agents;
    const scaleCommand = ['/usr/bin/env', 'printf', '[%s]', '$job', '$replicas'];
    agent.settings.jobs[0].elastic = { maxReplicas: 4, period: '1s', scaleCommand };
    const outputFile = path.join(agent.dataDir, 'last-command.log');
    const statusWhere = (what, isMet) =>
      waitFor(what, async () => [await agent.status()].find((status) => status && isMet(status.elastic)));

    await cluster.start();
    const advised = await statusWhere('advice', ({ advice }) => advice.length > 0);
    expect(formatStatus(advised)).toMatch(/scale-out +clicks 1 to 2 +advice only: control.mode is observe on host-1/);
    expect(fs.existsSync(outputFile)).toBe(false);

    agent.settings.control.mode = 'enforce';
    agent.settings.jobs[0].elastic.scaleCommand = [...scaleCommand, 'reloaded'];
    agent.reload();
    await waitFor(
      'the command',
      () => fs.existsSync(outputFile) && fs.readFileSync(outputFile, 'utf8') === '[clicks][2][reloaded]',
    );

    await agent.stop('SIGKILL');
    fs.rmSync(outputFile);
    agent.settings.jobs[0].elastic.timeout = '2s';
    agent.settings.jobs[0].elastic.maxReplicas = 1;
    await cluster.start();
    const { elastic } = await statusWhere('the time-out', ({ history }) => history.length > 0);
    expect(elastic.history).toMatchObject([{ kind: 'scale-out', outcome: 'lost' }]);
    expect(fs.existsSync(outputFile)).toBe(false);
  },
);
