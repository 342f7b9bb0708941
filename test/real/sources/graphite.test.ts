import { expect, test } from 'vitest';
import { startGraphite } from '../../../bench/servers/graphite.ts';
import { documentedSources } from '../../metrics/documented.ts';
import { expectWithin, open } from '../../metrics/support.ts';
import { isNear, readingWhere, serverForFile, unknownWith } from './support.ts';

const graphite = serverForFile((dir, signal) => startGraphite(dir, { '^heron': '60s:1h', '.*': '1s:1h' }, signal));

const query = (settings, host = 'host-1') => open({ type: 'graphite', url: graphite.url, ...settings }, { host });
const nowSeconds = () => Math.floor(Date.now() / 1000);

/** The last five seconds of a series, up to `endSeconds`. */
const history = (path, valueAt, endSeconds) =>
  [4, 3, 2, 1, 0].map((ago) => `${path} ${valueAt(10 - ago)} ${endSeconds - ago}`);

test('cumulative counters are added up at the newest step that all have reached', async () => {
  const endSeconds = nowSeconds() - 2;
  await graphite.send([
    ...history('jobs.host-1_example_com.task0.records', (at) => 600 * at, endSeconds),
    ...history('jobs.host-1_example_com.task1.records', (at) => 400 * at, endSeconds).slice(0, -1),
    ...history('jobs.host-2_example_com.task0.records', (at) => 7777 * at, endSeconds),
    ...history('jobs.host-1_example_com.task0.pending', (at) => 20 * at, endSeconds),
  ]);
  const settings = { processed: 'jobs.$host.*.records', backlog: 'jobs.$host.*.pending', hostDots: '_' };
  const source = await query(settings, 'host-1.example.com');
  const reading = await readingWhere(source, ({ throughput, backlog }) => throughput === 1000 && backlog === 180);
  expect(reading.backlogGrowth).toBe(20);
  expect(performance.now() - reading.toMs).toBeGreaterThan(1900);
});

test("the manual's configuration for Heron reads what Heron's GraphiteSink writes", async () => {
  const [at, instance] = [nowSeconds(), 'heron.clicks.host-1.example.com:31000/count/container_1_count'];
  await graphite.send([
    `${instance}_1.__execute-count/lines/default 36000 ${at}`,
    `${instance}_1.__execute-count/default 36000 ${at}`,
    `${instance}_2.__execute-count/default 24000 ${at}`,
    `${instance}_1.__execute-time-ns/default 45000000000 ${at}`,
    `${instance}_2.__execute-time-ns/default 30000000000 ${at}`,
    `heron.clicks.host-1.example.com:31001/__stmgr__/stmgr-1.__time_spent_back_pressure_by_compid/container_1_count_1 6000 ${at}`,
    `heron.clicks.host-2.example.com:31000/count/container_2_count_3.__execute-count/default 999999 ${at}`,
  ]);
  const heron = documentedSources().find(({ processed }) => processed?.startsWith('heron.'));
  const source = await query({ ...heron, url: graphite.url }, 'host-1.example.com');
  const isWhole = ({ throughput, busy, backPressure }) =>
    throughput === 1000 && isNear(busy, 0.75, 1e-6) && backPressure;
  const reading = await readingWhere(source, isWhole);
  expectWithin(reading.backPressure, 0.1, 1e-6);
  expectWithin(reading.toMs - reading.fromMs, 60_000, 1e-6);
});

test('a rate is taken as it is', async () => {
  await graphite.send(history('rates.clicks', () => 250.5, nowSeconds() - 1));
  const source = await query({ processed: 'rates.clicks', counts: 'per-second' });
  expectWithin((await readingWhere(source)).throughput, 250.5, 1e-6);
});

test('a series that has ended is unknown', async () => {
  await graphite.send(history('ended.records', (at) => at, nowSeconds() - 200));
  expect((await unknownWith(await query({ processed: 'ended.records' }), /older than maxAge/)).kind).toBe('unknown');
});

test.for([
  ['no.such.series', /matches no series/],
  ['noSuchFunction(a.b)', /answered [45]00/],
])('%s is unknown, with the cause', async ([processed, reason]) => {
  expect((await unknownWith(await query({ processed }), reason)).kind).toBe('unknown');
});
