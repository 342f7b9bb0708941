import type { Replica } from '../consensus/replica.ts';
import type { SharedCommand, SharedState } from '../control/shared-state.ts';
import type { Mesh } from '../mesh/mesh.ts';
import { round } from '../model/numbers.ts';
import type { CacheAnswer, PauseAnswer, StatusAnswer } from './answers.ts';
import { HttpError, type Route } from './route.ts';

export interface RouteParts {
  readonly status: () => StatusAnswer;
  readonly replica: Pick<Replica<SharedState, SharedCommand>, 'state' | 'propose'>;
  readonly mesh: Pick<Mesh, 'peers' | 'dropped'>;
}

function cacheOf({ cache }: SharedState): CacheAnswer {
  return {
    entries: cache.map(({ host, jobs, strategy, cpu, wattsOrigin, idleWatts, points }) => ({
      host,
      jobs,
      strategy,
      cpu,
      wattsOrigin,
      idleWatts: idleWatts === null ? null : round(idleWatts, 3),
      points: points.map(({ throughput, watts }) => ({ throughput: round(throughput, 3), watts: round(watts, 3) })),
    })),
  };
}

export async function commit(
  replica: RouteParts['replica'],
  command: SharedCommand,
  signal: AbortSignal,
): Promise<void> {
  await replica.propose(command, signal).catch(() => {
    const cause = 'No leader with a quorum confirmed the change, though it may yet take effect';
    throw new HttpError(503, `${cause}. See \`wattmesh members\`, and try again.`);
  });
}

export function agentRoutes({ status, replica, mesh }: RouteParts): Route[] {
  const setPaused = async (paused: boolean, signal: AbortSignal): Promise<{ json: PauseAnswer }> => {
    await commit(replica, { type: 'pause', paused }, signal);
    return { json: { paused } };
  };
  return [
    {
      method: 'GET',
      path: '/v1/status',
      summary: 'The leader, every host and every job, as this agent sees them.',
      handle: () => ({ json: status() }),
    },
    {
      method: 'GET',
      path: '/v1/cache',
      summary: "The capping cache, from this agent's own copy.",
      handle: () => ({ json: cacheOf(replica.state) }),
    },
    {
      method: 'POST',
      path: '/v1/pause',
      summary: 'Puts the original limits back on every host, within any allowance or ceiling, until resumed.',
      handle: ({ signal }) => setPaused(true, signal),
    },
    {
      method: 'POST',
      path: '/v1/resume',
      summary: 'Lets the hosts set caps again.',
      handle: ({ signal }) => setPaused(false, signal),
    },
    {
      method: 'GET',
      path: '/metrics',
      summary: "This agent's metrics, in the Prometheus text format.",
      handle: async () => {
        const { renderMetrics } = await import('./metrics.ts');
        const [cacheEntries, peers] = [replica.state.cache.length, mesh.peers().length];
        return renderMetrics({ status: status(), cacheEntries, peers, dropped: mesh.dropped() });
      },
    },
  ];
}
