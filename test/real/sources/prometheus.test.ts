import { once } from 'node:events';
import http from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { startPrometheus } from '../../../bench/servers/prometheus.ts';
import { expectWithin, open } from '../../metrics/support.ts';
import { INTERVAL_MS, isNear, readingWhere, serverForFile, unknownWith } from './support.ts';

const ODD_HOST = `a.b"}' or \\ (x|$& \`é`;
const MINUTE_MS = 60_000;

// Each sample carries its own time, so that the true rates do not depend on how promptly this process answers.
let [restartedMs, hidden] = [Date.now() - MINUTE_MS, false];
const engine = http.createServer((_, response) => {
  const nowMs = Date.now();
  const seconds = (nowMs - restartedMs) / 1000;
  const lines = [
    ['records_total{host="host-1",task="0"}', 600 * seconds],
    ['records_total{host="host-1",task="1"}', 400 * seconds],
    ['records_total{host="host-10",task="0"}', 7777 * seconds],
    [`records_total{host=${JSON.stringify(ODD_HOST)},task="0"}`, 50 * seconds],
    ['pending{host="host-1"}', 20 * seconds],
    ['busy_ms_total{host="host-1",task="0"}', 300 * seconds],
    ['busy_ms_total{host="host-1",task="1"}', 800 * seconds],
    ...Object.entries({ 100: 900, 200: 990, '+Inf': 1000 }).map(([le, rate]) => [
      `request_ms_bucket{le="${le}"}`,
      rate * seconds,
    ]),
    ['idle_total', 5],
    ['broken_total', NaN],
    ...(hidden ? [] : [['passing_total', seconds]]),
  ];
  response.setHeader('content-type', 'text/plain; version=0.0.4');
  response.end(lines.map(([series, value]) => `${series} ${value} ${nowMs}\n`).join(''));
});
afterAll(() => void engine.close());

const prometheus = serverForFile(async (dir, signal) => {
  await once(engine.listen(0, '127.0.0.1'), 'listening');
  return startPrometheus({ dir, targets: [`127.0.0.1:${engine.address().port}`], scrapeInterval: '1s' }, signal);
});

const query = (settings, host = 'host-1') =>
  open({ type: 'prometheus', url: prometheus.url, ...settings }, { host, intervalMs: INTERVAL_MS });

test('selectors give exact rates over the time between scrapes', async () => {
  const source = await query({
    processed: 'records_total{host="$host"} # this host alone',
    backlog: 'pending{host=~"$host"}',
    busy: "busy_ms_total{host='$host'}",
    timeUnit: 'ms',
  });
  const reading = await readingWhere(source, ({ busy }) => isNear(busy, 0.8, 0.001));
  expectWithin(reading.throughput, 1000, 0.001);
  expectWithin(reading.backlogGrowth, 20, 0.001);
  expect(reading).not.toHaveProperty('hold');
});

test.for(['request_ms', 'sum by (le) (request_ms_bucket)'])(
  '%s gives the requests between scrapes',
  async (latency) => {
    const source = await query({ processed: 'records_total{host="$host"}', latency, timeUnit: 'ms' });
    const reading = await readingWhere(source, ({ latencyHistogram }) => latencyHistogram?.at(-1).count > 0);
    const [fast, within, all] = reading.latencyHistogram;
    expect([fast.leSeconds, within.leSeconds, all.leSeconds]).toEqual([0.1, 0.2, Infinity]);
    expectWithin(within.count / all.count, 0.99, 0.001);
    expect(reading).not.toHaveProperty('hold');
  },
);

test.for(['="$host"', "='$host'", '=`$host`', '=~"$host"', "=~'x|${host}'", '=~`$host`'])(
  'an odd name stays text in {host%s}',
  async (matcher) => {
    const source = await query({ processed: `records_total{host${matcher}}` }, ODD_HOST);
    expectWithin((await readingWhere(source)).throughput, 50, 0.001);
  },
);

test('a computed series, which hides the time of its scrape, is dated by its selector', async () => {
  const source = await query({ processed: 'sum(records_total{host="$host"})' });
  const reading = await readingWhere(source);
  expectWithin(reading.throughput, 1000, 0.001);
  expect(reading).not.toHaveProperty('hold');
});

test('a counter that is scraped but stands still is a throughput of 0', async () => {
  expect((await readingWhere(await query({ processed: 'idle_total' }))).throughput).toBe(0);
});

test('a restart gives no wrong rate', async () => {
  const [source, seen] = [await query({ processed: 'records_total{host="$host"}' }), []];
  await readingWhere(source);
  restartedMs = Date.now();
  const sinceMs = performance.now();
  await readingWhere(source, ({ fromMs }) => fromMs > sinceMs, seen);
  for (const { throughput } of seen.flatMap(({ readings }) => readings ?? [])) expectWithin(throughput, 1000, 0.001);
});

test('a series that has ended is unknown after maxAge, though Prometheus still finds it', async () => {
  const source = await query({ processed: 'passing_total', maxAge: '4s' });
  await readingWhere(source);
  hidden = true;
  expect((await unknownWith(source, /older than maxAge/)).kind).toBe('unknown');
});

test.for([
  ['no_such_total', /matches no series/],
  ['broken_total', /not a number/],
  ['sum(records_total', /Prometheus refuses `processed`: .*parse error/],
  ['records_total[1m]', /Prometheus refuses `processed`/],
])('%s is unknown, with the cause', async ([processed, reason]) => {
  expect((await unknownWith(await query({ processed }), reason)).kind).toBe('unknown');
});

test("the exporter source reads Prometheus's own page", async () => {
  const processed = 'promhttp_metric_handler_requests_total{code=~"2.."}';
  const settings = { type: 'exporter', url: `${prometheus.url}/metrics`, processed, backlog: 'go_goroutines' };
  const { throughput, fromMs, toMs, backlog } = await readingWhere(await open(settings, { intervalMs: INTERVAL_MS }));
  // The counter is of our own reads: one in each window.
  expectWithin((throughput * (toMs - fromMs)) / 1000, 1, 0.001);
  expect(backlog).toBeGreaterThan(1);
});
