// A real Prometheus on loopback, from Debian's `prometheus` package or any other on the PATH.
import fs from 'node:fs';
import path from 'node:path';
import { freePorts, ServerProcess } from './server-process.ts';

export interface PrometheusOptions {
  readonly dir: string;
  /** Each as host:port. */
  readonly targets: readonly string[];
  readonly scrapeInterval: string;
  readonly job?: string;
}

export async function startPrometheus(
  { dir, targets, scrapeInterval, job = 'engine' }: PrometheusOptions,
  signal: AbortSignal,
): Promise<{ url: string; stop(): Promise<void> }> {
  const [port = 0] = await freePorts(1);
  const file = path.join(dir, 'prometheus.yml');
  const scrape = { job_name: job, scrape_interval: scrapeInterval, static_configs: [{ targets }] };
  fs.writeFileSync(file, JSON.stringify({ scrape_configs: [scrape] }));
  const args = [`--config.file=${file}`, `--storage.tsdb.path=${dir}/data`, `--web.listen-address=127.0.0.1:${port}`];
  const server = new ServerProcess('prometheus', args, path.join(dir, 'prometheus.log'));
  const url = `http://127.0.0.1:${port}`;
  await server.ready(async () => (await fetch(`${url}/-/ready`, { signal })).ok, signal);
  return { url, stop: () => server.stop() };
}
