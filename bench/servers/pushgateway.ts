// A real Pushgateway on loopback, from Debian's `prometheus-pushgateway` package.
import path from 'node:path';
import { freePorts, ServerProcess } from './server-process.ts';

export async function startPushgateway(
  dir: string,
  signal: AbortSignal,
): Promise<{ url: string; stop(): Promise<void> }> {
  const [port = 0] = await freePorts(1);
  const args = [`--web.listen-address=127.0.0.1:${port}`, `--persistence.file=${dir}/pushed`];
  const server = new ServerProcess('prometheus-pushgateway', args, path.join(dir, 'pushgateway.log'));
  const url = `http://127.0.0.1:${port}`;
  await server.ready(async () => (await fetch(`${url}/-/ready`, { signal })).ok, signal);
  return { url, stop: () => server.stop() };
}
