import { expect, onTestFinished, test } from 'vitest';
import { startPrometheus } from '../../../bench/servers/prometheus.ts';
import { startPushgateway } from '../../../bench/servers/pushgateway.ts';
import { open } from '../../metrics/support.ts';
import { INTERVAL_MS, isNear, readingWhere, readUntil, serverForFile } from './support.ts';

const gateway = serverForFile(startPushgateway);
const prometheus = serverForFile((dir, signal) =>
  startPrometheus({ dir, targets: [new URL(gateway.url).host], scrapeInterval: '1s' }, signal),
);

/** Pushes 1000 records a second to a group, until the function that it gives is called. */
function keepPushing(group, metric) {
  const push = () =>
    fetch(`${gateway.url}/metrics/${group}`, { method: 'PUT', body: `${metric} ${performance.now()}\n` });
  const timer = setInterval(() => push().catch(() => undefined), 500);
  onTestFinished(() => clearInterval(timer));
  return () => clearInterval(timer);
}

test.for([
  ['exporter', () => `${gateway.url}/metrics`],
  ['prometheus', () => prometheus.url],
])('a job that stops pushing is unknown to the %s source, while another goes on', async ([type, urlOf]) => {
  keepPushing(`job/${type}`, 'other_total');
  const stop = keepPushing(`job/${type}/instance/host-1`, `${type}_records_total`);
  const settings = { type, url: urlOf(), processed: `${type}_records_total`, maxAge: '5s' };
  const [source, seen] = [await open(settings, { intervalMs: INTERVAL_MS }), []];
  await readingWhere(source, ({ throughput }) => isNear(throughput, 1000, 0.1));
  stop();
  await readUntil(source, ({ reason = '' }) => /older than maxAge/.test(reason), seen);
  expect(seen.flatMap(({ readings = [] }) => readings).filter(({ throughput }) => throughput === 0)).toEqual([]);
});
