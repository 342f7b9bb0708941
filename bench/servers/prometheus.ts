// A real Prometheus or VictoriaMetrics on loopback, from Debian's package or any other on the PATH.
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

/** `argsOf` gives the program's flags for its scrape settings, its data folder and its address. */
function scraper(program: string, readyPath: string, argsOf: (file: string, data: string, listen: string) => string[]) {
  return async (
    { dir, targets, scrapeInterval, job = 'engine' }: PrometheusOptions,
    signal: AbortSignal,
  ): Promise<{ url: string; stop(): Promise<void> }> => {
    const [port = 0] = await freePorts(1);
    const [file, listen] = [path.join(dir, `${program}.yml`), `127.0.0.1:${port}`];
    const scrape = { job_name: job, scrape_interval: scrapeInterval, static_configs: [{ targets }] };
    fs.writeFileSync(file, JSON.stringify({ scrape_configs: [scrape] }));
    const server = new ServerProcess(program, argsOf(file, `${dir}/data`, listen), path.join(dir, `${program}.log`));
    const url = `http://${listen}`;
    await server.ready(async () => (await fetch(url + readyPath, { signal })).ok, signal);
    return { url, stop: () => server.stop() };
  };
}

export const startPrometheus = scraper('prometheus', '/-/ready', (file, data, listen) => [
  `--config.file=${file}`,
  `--storage.tsdb.path=${data}`,
  `--web.listen-address=${listen}`,
]);

/** With its default settings for queries. */
export const startVictoriaMetrics = scraper('victoria-metrics', '/health', (file, data, listen) => [
  `-promscrape.config=${file}`,
  `-storageDataPath=${data}`,
  `-httpListenAddr=${listen}`,
]);
