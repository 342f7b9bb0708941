import { expect, test } from 'vitest';
import { startStorm } from '../../../bench/servers/storm.ts';
import { open } from '../../sources/support.ts';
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
