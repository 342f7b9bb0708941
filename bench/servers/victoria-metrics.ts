// A real VictoriaMetrics on loopback, from Debian's `victoria-metrics` package, with its default settings for queries.
import fs from 'node:fs';
import path from 'node:path';
import type { PrometheusOptions } from './prometheus.ts';
import { freePorts, ServerProcess } from './server-process.ts';

export async function startVictoriaMetrics(
  { dir, targets, scrapeInterval, job = 'engine' }: PrometheusOptions,
  signal: AbortSignal,
): Promise<{ url: string; stop(): Promise<void> }> {
  const [port = 0] = await freePorts(1);
  const file = path.join(dir, 'scrape.yml');
  const scrape = { job_name: job, scrape_interval: scrapeInterval, static_configs: [{ targets }] };
  fs.writeFileSync(file, JSON.stringify({ scrape_configs: [scrape] }));
  const args = [`-promscrape.config=${file}`, `-storageDataPath=${dir}/data`, `-httpListenAddr=127.0.0.1:${port}`];
  const server = new ServerProcess('victoria-metrics', args, path.join(dir, 'victoria-metrics.log'));
  const url = `http://127.0.0.1:${port}`;
  await server.ready(async () => (await fetch(`${url}/health`, { signal })).ok, signal);
  return { url, stop: () => server.stop() };
}
