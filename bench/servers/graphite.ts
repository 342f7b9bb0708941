// A real Carbon and Graphite web application on loopback, from Debian's `graphite-carbon` and `graphite-web`.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { freePorts, ServerProcess } from './server-process.ts';

/** Debian's packages are installed for this one, which need not be the first on the PATH. */
const PYTHON = '/usr/bin/python3';

const SERVE = `
import sys
from wsgiref.simple_server import make_server
from graphite.wsgi import application
make_server('127.0.0.1', int(sys.argv[1]), application).serve_forever()`;

export interface Graphite {
  readonly url: string;
  /** Sends lines of `path value seconds` to Carbon. */
  send(lines: readonly string[]): Promise<void>;
  stop(): Promise<void>;
}

/** `retentions` gives the step and length of what is kept, such as `60s:1h`, by the pattern of the paths. */
export async function startGraphite(
  dir: string,
  retentions: Readonly<Record<string, string>>,
  signal: AbortSignal,
): Promise<Graphite> {
  const [webPort = 0, linePort = 0, queryPort = 0] = await freePorts(3);
  const write = (name: string, lines: string[]): void => fs.writeFileSync(path.join(dir, name), lines.join('\n'));
  fs.mkdirSync(path.join(dir, 'whisper'), { recursive: true });
  write('carbon.conf', [
    '[cache]',
    ...['STORAGE_DIR', 'CONF_DIR', 'LOG_DIR', 'PID_DIR'].map((key) => `${key} = ${dir}`),
    `LOCAL_DATA_DIR = ${dir}/whisper`,
    'LINE_RECEIVER_INTERFACE = 127.0.0.1',
    `LINE_RECEIVER_PORT = ${linePort}`,
    'PICKLE_RECEIVER_PORT = 0',
    'CACHE_QUERY_INTERFACE = 127.0.0.1',
    `CACHE_QUERY_PORT = ${queryPort}`,
    'ENABLE_TAGS = False',
  ]);
  write(
    'storage-schemas.conf',
    Object.entries(retentions).flatMap(([pattern, kept], i) => [
      `[${i}]`,
      `pattern = ${pattern}`,
      `retentions = ${kept}`,
    ]),
  );
  write('web_settings.py', [
    "SECRET_KEY = 'for loopback only'",
    "TIME_ZONE = 'UTC'",
    ...['STORAGE_DIR', 'CONF_DIR', 'LOG_DIR'].map((key) => `${key} = ${JSON.stringify(dir)}`),
    `CARBONLINK_HOSTS = ['127.0.0.1:${queryPort}']`,
  ]);

  async function send(lines: readonly string[]): Promise<void> {
    await once(
      net
        .connect(linePort, '127.0.0.1')
        .end(lines.map((line) => `${line}\n`).join(''))
        .resume(),
      'close',
    );
  }

  const carbonArgs = ['/usr/bin/carbon-cache', `--config=${dir}/carbon.conf`, '--debug', 'start'];
  const carbon = new ServerProcess(PYTHON, carbonArgs, path.join(dir, 'carbon.log'));
  await carbon.ready(() => send([]).then(() => true), signal);
  const env = { PYTHONPATH: dir, GRAPHITE_SETTINGS_MODULE: 'web_settings' };
  const web = new ServerProcess(PYTHON, ['-c', SERVE, String(webPort)], path.join(dir, 'web.log'), env);
  const url = `http://127.0.0.1:${webPort}`;
  try {
    await web.ready(async () => (await fetch(`${url}/render?target=none&format=json`, { signal })).ok, signal);
  } catch (error) {
    await carbon.stop();
    throw error;
  }
  return { url, send, stop: () => Promise.all([carbon.stop(), web.stop()]).then(() => undefined) };
}
