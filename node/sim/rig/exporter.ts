import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { HostCounters } from '../plant/modelled-job.ts';

const NAMES = {
  processed: 'records_processed_total',
  backlog: 'records_pending',
  busy: 'busy_seconds_total',
  backPressure: 'back_pressured_seconds_total',
};
const METRICS = [
  { counter: 'processed', name: NAMES.processed, type: 'counter' },
  { counter: 'backlog', name: NAMES.backlog, type: 'gauge' },
  { counter: 'busySeconds', name: NAMES.busy, type: 'counter' },
  { counter: 'backPressuredSeconds', name: NAMES.backPressure, type: 'counter' },
] as const;

/** One host's counters as a page of Prometheus text. */
export class Exporter {
  /** While set, it answers 503. */
  failing = false;
  readonly #server: http.Server;

  private constructor(read: () => HostCounters) {
    this.#server = http.createServer((_, response) => {
      if (this.failing) return void response.writeHead(503).end();
      const counters = read();
      const page = METRICS.map(({ name, type, counter }) => `# TYPE ${name} ${type}\n${name} ${counters[counter]}\n`);
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(page.join(''));
    });
  }

  static async start(read: () => HostCounters, address = '127.0.0.1'): Promise<Exporter> {
    const exporter = new Exporter(read);
    await once(exporter.#server.listen(0, address), 'listening');
    return exporter;
  }

  /** The `source` setting of a job that reads this page. */
  get source(): Record<string, string> {
    const { address, port } = this.#server.address() as AddressInfo;
    return { type: 'exporter', url: `http://${address}:${port}/metrics`, ...NAMES };
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
