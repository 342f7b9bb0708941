import { once } from 'node:events';
import http from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { startVictoriaMetrics } from '../../../bench/servers/prometheus.ts';
import { expectWithin, open } from '../../metrics/support.ts';
import { INTERVAL_MS, readingWhere, serverForFile } from './support.ts';

// Each sample carries its own time, so that the true rates do not depend on how promptly this process answers.
const startedMs = Date.now();
const engine = http.createServer((_, response) => {
  const nowMs = Date.now();
  const seconds = (nowMs - startedMs) / 1000;
  const lines = [
    ['records_total{task="0"}', 900 * seconds, nowMs],
    ['records_total{task="1"}', 100 * seconds, nowMs],
    ['pending{task="0"}', 9, nowMs],
    ['pending{task="1"}', 300, nowMs],
    ['old_pending{task="0"}', 0, startedMs - 60_000],
  ];
  response.end(lines.map((line) => `${line.join(' ')}\n`).join(''));
});
afterAll(() => void engine.close());

const server = serverForFile(async (dir, signal) => {
  await once(engine.listen(0, '127.0.0.1'), 'listening');
  return startVictoriaMetrics({ dir, targets: [`127.0.0.1:${engine.address().port}`], scrapeInterval: '1s' }, signal);
});

// Samples that came 30 s late would never be within this `maxAge`.
const query = (settings) =>
  open({ type: 'prometheus', url: server.url, maxAge: '15s', ...settings }, { intervalMs: INTERVAL_MS });

test('selectors give fresh and exact figures, and the delay of the latest task', async () => {
  const source = await query({ processed: 'records_total', backlog: 'pending' });
  const reading = await readingWhere(source, ({ hold }) => !hold);
  expectWithin(reading.throughput, 1000, 0.001);
  expectWithin(reading.delaySeconds, 3, 0.001);
});

test('sums are dated by the samples under them', async () => {
  const source = await query({ processed: 'sum(records_total)', backlog: 'sum(pending)' });
  const reading = await readingWhere(source, ({ hold }) => !hold);
  expectWithin(reading.throughput, 1000, 0.001);
  expect(reading.backlog).toBe(309);
});

test('a sum of old samples holds the caps', async () => {
  const source = await query({ processed: 'records_total', backlog: 'sum(old_pending)' });
  expect(await readingWhere(source, ({ hold }) => /`backlog` is older/.test(hold))).toMatchObject({ backlog: null });
});
