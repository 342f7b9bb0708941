import { Cluster } from '../../node/sim/rig/cluster.ts';
import { waitFor } from '../../node/sim/rig/wait.ts';
import { pidOf, type System } from './system.ts';

const FOUNDERS = 3;

export interface Agents extends System {
  readonly cluster: Cluster;
}

/** Records a second: a quarter up and down in ten minutes, so that caps keep moving. */
export function driftingRate(seconds: number): number {
  return 550 * (1 + 0.25 * Math.sin((2 * Math.PI * seconds) / 600) + 0.02 * Math.sin(1.7 * seconds));
}

/** Enforcing agents at the default interval and lease, with every host capped. */
export async function startAgents(size: number): Promise<Agents> {
  const cluster = await Cluster.create({
    hosts: size,
    control: { interval: undefined, lease: undefined },
    rate: driftingRate,
  });
  const { agents, hosts } = cluster;
  for (const { settings } of agents) {
    const join = agents.slice(0, FOUNDERS).map((founder) => founder.settings.mesh?.listen);
    settings.mesh = { ...settings.mesh, join, expect: join.length };
  }
  try {
    await cluster.start({ timeoutMs: 120_000, everyMs: 250 });
    await waitFor('every host to be capped', () => hosts.every(({ tree }) => !tree.isRestored()), {
      timeoutMs: 120_000,
    });
  } catch (error) {
    await cluster.close();
    throw error;
  }
  return {
    name: 'wattmesh',
    size,
    cluster,
    pid: (member) => pidOf(agents[member]),
    async leaderSeenBy(member) {
      const leader = (await agents[member]?.status())?.leader;
      const index = agents.findIndex(({ name }) => name === leader);
      return index < 0 ? null : index;
    },
    async restart(member) {
      await agents[member]?.stop('SIGKILL');
      agents[member]?.start();
    },
    close: () => cluster.close(),
  };
}
