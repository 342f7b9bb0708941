// Real agents on modelled hosts, whose model knows what the same work would have cost uncapped.
import { expect, test } from 'vitest';
import { averageWatts } from '../../../node/model/cpu-curve.ts';
import { rig, wattmesh } from '../../support/cluster.ts';
import { until } from '../../support/helpers.ts';

const RATE = 550;
const uncappedWatts = ({ model }) => averageWatts(model.spec.cpu, RATE / model.spec.peakRate, 1);

test('a trial on one host of three finds what its caps save, and touches no other', async () => {
  const cluster = await rig({ hosts: 3, rate: () => RATE, control: { mode: 'observe' } });
  await cluster.start();
  const [tried, ...others] = cluster.hosts;
  await until(async () => (await tried.agent.status()).nodes[0].throughput);
  let [touched, lowestWatts] = [false, Infinity];
  const run = wattmesh('trial', '--duration', '65s', '--json', '--config', tried.agent.configFile);
  await until(async () => {
    touched ||= !others.every(({ tree }) => tree.isRestored());
    lowestWatts = Math.min(lowestWatts, tried.model.capWatts);
    return (await tried.agent.get('/v1/trial'))?.state === 'finished';
  }, 120_000);

  const { saving, ...trial } = JSON.parse((await run).stdout);
  expect(trial).toMatchObject({
    verdict: 'saved',
    restored: true,
    wattsOrigin: 'modelled',
    jobs: [{ withinShare: 1 }],
  });
  expect([touched, tried.tree.isRestored()]).toEqual([false, true]);
  expect(saving.cappedWatts).toBeGreaterThan(lowestWatts);
  expect((saving.cappedWatts + saving.savedWatts.value) / uncappedWatts(tried)).toBeCloseTo(1, 1);
});
