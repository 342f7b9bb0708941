import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentProcess } from '../rig/agent-process.ts';
import type { Cluster } from '../rig/cluster.ts';
import { agreedLeader, waitFor } from '../rig/wait.ts';
import type { StatusAnswer } from '../../api/answers.ts';

const FAILOVER_PATIENCE = { timeoutMs: 10_000, everyMs: 5 };
/** Time for a new leader to apply its log. It is under an interval, so that no lost entry can be learned again. */
const CACHE_PATIENCE = { timeoutMs: 400, everyMs: 20 };

export interface Failover {
  readonly from: string;
  /** Both null if the survivors found no leader. */
  readonly to: string | null;
  /** From the kill until every survivor named the new leader. */
  readonly seconds: number | null;
  readonly cacheEntries: number;
  readonly cacheEntriesLost: number;
}

/** The hosts that have an entry in this agent's copy of the cache. Each has one, as it runs one job. */
async function cachedHosts(agent: AgentProcess): Promise<string[] | undefined> {
  return (await agent.get<{ entries: { host: string }[] }>('/v1/cache'))?.entries.map(({ host }) => host);
}

/** Follows the agents over HTTP. Whoever kills one, it times the failover and starts that agent again. */
export class Watch {
  /** Each agent's last answer. */
  statuses: ReadonlyMap<AgentProcess, StatusAnswer | null> = new Map();
  leader: AgentProcess | null = null;
  cachedHosts: readonly string[] = [];
  readonly failovers: Failover[] = [];
  readonly #cluster: Cluster;
  readonly #say: (event: string) => void;
  readonly #killedMs = new Map<AgentProcess, number>();
  #lastLeader: AgentProcess | null = null;

  constructor(cluster: Cluster, say: (event: string) => void) {
    this.#cluster = cluster;
    this.#say = say;
  }

  get failingOver(): boolean {
    return this.#killedMs.size > 0;
  }

  async poll(): Promise<void> {
    const { agents } = this.#cluster;
    this.statuses = new Map(await Promise.all(agents.map(async (agent) => [agent, await agent.status()] as const)));
    const claims = [...this.statuses].filter(([agent, status]) => status?.leader === agent.name);
    this.leader = claims.sort(([, a], [, b]) => (b?.term ?? 0) - (a?.term ?? 0))[0]?.[0] ?? null;
    if (!this.leader?.running || this.failingOver) return;
    if (this.leader !== this.#lastLeader) this.#say(`${this.leader.name} was elected leader`);
    this.#lastLeader = this.leader;
    this.cachedHosts = (await cachedHosts(this.leader)) ?? this.cachedHosts;
  }

  /** Waits for a whole cluster first, and resolves once the failover is recorded. */
  async killLeader(signal: AbortSignal): Promise<void> {
    const leader = await this.#cluster.leader(this.#cluster.agents, { timeoutMs: Infinity, signal });
    this.cachedHosts = (await cachedHosts(leader)) ?? this.cachedHosts;
    signal.throwIfAborted();
    this.#say(`kill -9 ${leader.pid ?? ''}: the leader, ${leader.name}`);
    this.#killedMs.set(leader, performance.now());
    leader.signal('SIGKILL');
    await waitFor('the failover', () => !this.failingOver, { signal });
  }

  /** Runs until `signal` aborts. */
  async tend(agent: AgentProcess, restartMs: number, signal: AbortSignal): Promise<never> {
    for (;;) {
      const exit = await agent.exited(signal);
      if (!this.#killedMs.has(agent)) {
        this.#say(`${agent.name} ended with ${exit.signal ?? `status ${exit.code ?? 0}`}`);
        if (agent === this.#lastLeader) this.#killedMs.set(agent, performance.now());
      }
      const killedMs = this.#killedMs.get(agent);
      if (killedMs !== undefined) this.failovers.push(await this.#failover(agent, killedMs, signal));
      this.#killedMs.delete(agent);
      await sleep(restartMs, undefined, { signal });
      agent.start();
      this.#say(`${agent.name} started again, pid ${agent.pid ?? ''}`);
    }
  }

  async #failover(dead: AgentProcess, killedMs: number, signal: AbortSignal): Promise<Failover> {
    const cached = this.cachedHosts;
    const record = { from: dead.name, to: null, seconds: null, cacheEntries: cached.length, cacheEntriesLost: 0 };
    const agreed = (): Promise<AgentProcess | null> => agreedLeader(this.#cluster.runningAgents);
    const leader = await waitFor('a leader', agreed, { ...FAILOVER_PATIENCE, signal }).catch(() => null);
    const seconds = (performance.now() - killedMs) / 1000;
    signal.throwIfAborted();
    if (!leader) {
      this.#say(`no new leader within ${FAILOVER_PATIENCE.timeoutMs / 1000} s`);
      return record;
    }
    this.#lastLeader = leader;

    let lost = 0;
    const nothingLost = async (): Promise<boolean> => {
      const kept = await cachedHosts(leader);
      lost = cached.filter((host) => kept?.includes(host) === false).length;
      return lost === 0;
    };
    await waitFor('the cache', nothingLost, CACHE_PATIENCE).catch(() => undefined);
    const cache = `${cached.length - lost} of ${cached.length} cache entries`;
    this.#say(`${leader.name} leads after ${(seconds * 1000).toFixed(0)} ms, with ${cache}`);
    return { ...record, to: leader.name, seconds, cacheEntriesLost: lost };
  }
}
