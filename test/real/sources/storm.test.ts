import { expect, onTestFinished, test } from 'vitest';
import { startStorm } from '../../../bench/servers/storm.ts';
import { sourceSchema } from '../../../node/config/source.ts';
import { openStormEngine } from '../../../node/engines/storm/storm-engine.ts';
import { monotonicMs } from '../../../node/runtime/clock.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { open } from '../../metrics/support.ts';
import { isNear, readingWhere, readUntil, serverForFile, unknownWith } from './support.ts';

const storm = serverForFile((dir, signal) => startStorm({ dir, topology: 'clicks', rate: 2000 }, signal));

const query = (settings = {}, host = 'localhost') =>
  open({ type: 'storm', url: storm.url, window: '4s', ...settings }, { host });

test("a host's throughput is what its spout emits and its bolts execute, and the job's is the spout's", async () => {
  const isTrue = ({ throughput, jobThroughput }) => isNear(throughput, 4000, 0.05) && isNear(jobThroughput, 2000, 0.05);
  const reading = await readingWhere(await query(), isTrue);
  expect(reading).toMatchObject({ job: 'clicks', backlog: null, busy: null, backPressure: null });
  expect(reading.toMs - reading.fromMs).toBeGreaterThan(3999);
});

test('the job has a juice over its graph, and a latency from its acks', async () => {
  const isKnown = ({ juice, latencySeconds }) => juice > 0.9 && latencySeconds > 0;
  expect((await readingWhere(await query(), isKnown)).latencySeconds).toBeLessThan(5);
});

test('a rebalance gives a bolt more executors', async () => {
  const config = sourceSchema.parse({ type: 'storm', url: storm.url });
  const engine = await openStormEngine(config, { job: 'clicks', key: 'source', clock: monotonicMs });
  onTestFinished(() => engine.close());
  const signal = AbortSignal.timeout(240_000);
  const boltWith = (replicas) => async () =>
    (await engine.read(signal).catch(() => null))?.find((it) => it.id === 'discard all' && it.replicas === replicas);
  const patience = { timeoutMs: 120_000, everyMs: 2000 };

  const bolt = await waitFor('two executors', boltWith(2), patience);
  expect(bolt).toMatchObject({ mostReplicas: 4, utilisation: expect.any(Number), inputs: [{ from: 'clock' }] });
  await engine.scale([{ id: bolt.id, name: bolt.name, from: 2, to: 3 }], signal);
  await waitFor('three executors', boltWith(3), patience);
});

test('a host without workers has no reading', async () => {
  expect(await readUntil(await query({}, 'host-2'), ({ kind }) => kind === 'good')).toMatchObject({ readings: [] });
});

test('a topology that does not exist is unknown', async () => {
  expect((await unknownWith(await query({ topology: 'views' }), /no topology named views/)).kind).toBe('unknown');
});

test('a deactivated topology has a throughput of 0, and holds the caps', async () => {
  const { topologies } = await (await fetch(`${storm.url}/api/v1/topology/summary`)).json();
  await fetch(`${storm.url}/api/v1/topology/${topologies[0].id}/deactivate`, { method: 'POST' });
  const reading = await readingWhere(await query({ window: '1s' }), ({ throughput }) => throughput === 0);
  expect(reading.hold).toBe('the topology is inactive');
});
