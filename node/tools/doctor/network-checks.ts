import { once } from 'node:events';
import net from 'node:net';
import { formatHostPort, type HostPort } from '../../config/fields.ts';
import { type Config, type JobConfig, jobsOfThisHost } from '../../config/schema.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import type { SourceContext } from '../../metrics/source.ts';
import { codeOf, messageOf } from '../../model/errors.ts';
import { monotonicMs } from '../../runtime/clock.ts';
import type { Log } from '../../runtime/log.ts';
import { type Check, fine, flaw } from './check.ts';
import { contextOf } from './source-checks.ts';

const CONNECT_MS = 2000;
/** A Date header has whole seconds. */
const TOLERATED_SKEW_MS = 3000;
const TIME_DAEMONS = ['chronyd', 'ntpd', 'systemd-timesyn', 'ptp4l', 'openntpd', 'ntp-daemon'];

/** Why a TCP connection cannot be made, or null. */
export async function whyUnreachable({ host, port }: HostPort): Promise<string | null> {
  const socket = net.connect(port, host);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) });
    return null;
  } catch (error) {
    return codeOf(error) === 'ABORT_ERR' ? 'no answer' : (codeOf(error) ?? messageOf(error));
  } finally {
    socket.on('error', () => undefined).destroy();
  }
}

export async function checkPeers({ mesh }: Config): Promise<Check[]> {
  if (mesh.join.length === 0) return [fine('peers', 'mesh.join is empty, so this agent is a cluster of its own')];
  const remedies: Readonly<Record<string, string>> = {
    ECONNREFUSED: 'Start the agent there, or check the port',
    ENOTFOUND: 'Correct the name in mesh.join',
  };
  return Promise.all(
    mesh.join.map(async (peer) => {
      const why = await whyUnreachable(peer);
      if (why === null) return fine('peers', `${formatHostPort(peer)} accepts connections`);
      const remedy = remedies[why] ?? 'Check the name, the route and any firewall';
      return flaw('peers', 'warning', { cause: `${formatHostPort(peer)} cannot be reached (${why})`, remedy });
    }),
  );
}

/** Null where the source has no server that tells its time. Its failures are the source check's to report. */
async function readSkewMs({ source }: JobConfig, context: SourceContext): Promise<number | null> {
  if (!('url' in source)) return null;
  const [url = ''] = [source.url].flat();
  const client = await openHttpClient({ ...source, url }, context).catch(() => null);
  const answer = await client?.get('', AbortSignal.timeout(CONNECT_MS)).catch(() => null);
  client?.close();
  return answer?.serverTimeMs ? Date.now() - (monotonicMs() - answer.atMs) - answer.serverTimeMs - 500 : null;
}

/** Leases run on each host's monotonic clock. The time of day only dates metrics that carry timestamps. */
export async function checkClock(config: Config, running: ReadonlySet<string>, log: Log): Promise<Check[]> {
  const compared = await Promise.all(
    jobsOfThisHost(config).map(async (job): Promise<Check[]> => {
      const skewMs = await readSkewMs(job, contextOf(config, job, log));
      if (skewMs === null) return [];
      if (Math.abs(skewMs) <= TOLERATED_SKEW_MS) return [fine('clock', `It agrees with the source of ${job.name}`)];
      const gap = `${(Math.abs(skewMs) / 1000).toFixed(0)} s ${skewMs > 0 ? 'ahead of' : 'behind'}`;
      const cause = `This host is ${gap} the source of ${job.name}, so timestamps may make fresh data look stale`;
      return [flaw('clock', 'warning', { cause, remedy: 'Run NTP on both' })];
    }),
  );
  if (compared.flat().length > 0) return compared.flat();
  const daemon = TIME_DAEMONS.find((name) => running.has(name));
  return [fine('clock', daemon ? `${daemon} is running` : 'No time daemon is seen; leases do not need one')];
}
