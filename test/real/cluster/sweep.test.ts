import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { readCpuCurve } from '../../../node/config/csv/cpu-curve-file.ts';
import { until } from '../../support/helpers.ts';
import { launch, rig } from '../../support/cluster.ts';

vi.setConfig({ testTimeout: 90_000 });

async function startSweep(...flags) {
  const cluster = await rig({ hosts: 1, rate: () => 2000 });
  const [{ agent, tree }] = cluster.hosts;
  const out = path.join(cluster.dir, 'curve.csv');
  const quick = ['--step', '25%', '--settle', '0', '--measure', '1s'];
  return { tree, out, run: launch(['sweep', '--config', agent.configFile, '--out', out, ...quick, ...flags]) };
}

test('a sweep steps the cap down, writes a curve and restores the limits', async () => {
  const { tree, out, run } = await startSweep('--yes', '--json');
  expect((await run.ended).code, run.stderr).toBe(0);
  const { points, wattsOrigin } = JSON.parse(run.stdout);
  expect(wattsOrigin).toBe('modelled');
  expect(points[0].capWatts).toBeNull();
  expect(points.at(-1).speed).toBeLessThan(0.9);
  expect(readCpuCurve(out).length).toBeGreaterThan(2);
  expect(tree.isRestored()).toBe(true);
});

test('a sweep that nobody agreed to sets no cap', async () => {
  const { out, run } = await startSweep();
  expect(await run.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Add --yes') });
  expect(fs.existsSync(out)).toBe(false);
});

test('the limits come back when a sweep is killed', async () => {
  const { tree, run } = await startSweep('--yes');
  await until(() => tree.limitWatts() < 120, 60_000);
  run.child.kill('SIGKILL');
  await until(() => tree.isRestored());
});
