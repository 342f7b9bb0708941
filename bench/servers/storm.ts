// A real Storm, with its UI on loopback, running one topology: a spout that feeds two executors of a bolt.
// Storm has no setting for the address of Nimbus or of its embedded ZooKeeper, so those two listen on all.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { fetchJars, SMALL_JVM } from './maven.ts';
import { freePorts, ServerProcess } from './server-process.ts';

export interface StormOptions {
  readonly dir: string;
  readonly topology: string;
  /** Tuples a second from the spout. */
  readonly rate: number;
}

/** Its one host is named `localhost`. */
export async function startStorm(
  { dir, topology, rate }: StormOptions,
  signal: AbortSignal,
): Promise<{ url: string; stop(): Promise<void> }> {
  const classPath = [dir, await fetchJars('storm.pom.xml', signal)].join(path.delimiter);
  const source = fileURLToPath(new URL('StormCluster.java', import.meta.url));
  await promisify(execFile)('javac', ['-proc:none', '-cp', classPath, '-d', dir, source], { signal });

  const [uiPort = 0, nimbusPort = 0] = await freePorts(2);
  const settings = {
    'storm.local.hostname': 'localhost',
    'storm.local.dir': dir,
    'nimbus.seeds': ['127.0.0.1'],
    'nimbus.thrift.port': nimbusPort,
    'ui.host': '127.0.0.1',
    'ui.port': uiPort,
    'task.heartbeat.frequency.secs': 1,
    'nimbus.monitor.freq.secs': 1,
  };
  fs.writeFileSync(path.join(dir, 'storm.yaml'), JSON.stringify(settings));
  // On Java 14 and later, Storm's ZooKeeper client looks up its server under the second name.
  fs.writeFileSync(path.join(dir, 'hosts'), `127.0.0.1 localhost localhost/<unresolved> ${os.hostname()}\n`);
  const java = [
    ...SMALL_JVM,
    // Storm 1 is older than Java's modules.
    ...['lang', 'util', 'nio', 'net'].map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`),
    `-Djdk.net.hosts.file=${dir}/hosts`,
    // A locale with a decimal comma, which Storm puts in its JSON.
    '-Duser.language=de',
    ...['java.io.tmpdir', 'storm.home', 'storm.log.dir'].map((key) => `-D${key}=${dir}`),
    ...['-cp', classPath, 'StormCluster', topology, String(rate)],
  ];
  const server = new ServerProcess('java', java, path.join(dir, 'storm.log'));
  const url = `http://127.0.0.1:${uiPort}`;
  await server.ready(async () => (await fetch(`${url}/api/v1/topology/summary`, { signal })).ok, signal);
  return { url, stop: () => server.stop() };
}
