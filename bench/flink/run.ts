// One run: fresh agents on a job that is fed at the given rates, watched once a second.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentProcess } from '../../node/sim/rig/agent-process.ts';
import type { BridgeTotals } from './bridge.ts';
import { drain } from './calibrate.ts';
import type { FedJob, Progress } from './fed-job.ts';
import { createAgents, leaderOf, type Control } from './fleet.ts';
import type { Testbed } from './testbed.ts';

/** How long the killed leader stays down, as if a supervisor were slow to restart it. */
const DOWN_SECONDS = 10;

export interface Plan {
  /** Records a second, for each second of the run. */
  readonly rates: readonly number[];
  readonly control: Control;
  readonly killLeader: boolean;
  readonly onSample?: (sample: Sample) => void;
  readonly say: (line: string) => void;
}

/** The state at the end of one second. Counts and totals are since the start of the run. */
export interface Sample extends BridgeTotals {
  readonly second: number;
  readonly rate: number;
  readonly offered: number;
  readonly processed: number;
  /** How long ago the oldest record that has not reached the last stage was offered. */
  readonly delaySeconds: number;
  /** As status gives it: that of the worst host, a reading or two late. */
  readonly seenDelaySeconds: number | null;
  readonly leader: string | null;
  readonly hosts: readonly {
    readonly name: string;
    /** Modelled. */
    readonly watts: number;
    readonly capWatts: number | null;
    /** As this host's agent reads them from Flink. */
    readonly throughput: number | null;
    readonly backPressure: number | null;
  }[];
}

export interface Run {
  readonly samples: readonly Sample[];
  readonly failoverSeconds: number | null;
  readonly limitsRestored: boolean;
  /** By host. Each agent logs its readings and its reasons once an interval. */
  readonly logs: ReadonlyMap<string, string>;
}

export function delaySeconds(history: readonly Progress[]): number {
  const now = history.at(-1);
  const index = history.findIndex(({ offered }) => offered > (now?.processed ?? Infinity));
  const after = history[index];
  if (!now || !after) return 0;
  const before = history[index - 1] ?? after;
  const share = before === after ? 0 : (now.processed - before.offered) / (after.offered - before.offered);
  return (now.atMs - before.atMs - share * (after.atMs - before.atMs)) / 1000;
}

/** Gives a function that takes the next sample. */
async function sampler(
  testbed: Testbed,
  fed: FedJob,
  agents: readonly AgentProcess[],
  signal: AbortSignal,
): Promise<(rate: number) => Promise<Sample>> {
  const first = await fed.progress(signal);
  const history = [first];
  const start = testbed.totals;
  const joulesNow = (): number[] => [...testbed.bridges.values()].map(({ totals }) => totals.joules);
  let last = { atMs: performance.now(), joules: joulesNow() };

  return async (rate) => {
    const [progress, ...statuses] = await Promise.all([fed.progress(signal), ...agents.map((agent) => agent.status())]);
    history.push(progress);
    const [earlier, { cpuSeconds, joules, uncappedJoules }] = [last, testbed.totals];
    last = { atMs: performance.now(), joules: joulesNow() };
    const hosts = [...testbed.bridges].map(([name, { capWatts }], index) => {
      const own = statuses[index]?.nodes.find((node) => node.name === name);
      const watts = (1000 * ((last.joules[index] ?? 0) - (earlier.joules[index] ?? 0))) / (last.atMs - earlier.atMs);
      return { name, watts, capWatts, throughput: own?.throughput ?? null, backPressure: own?.backPressure ?? null };
    });
    const led = statuses.find((status) => status?.leader);
    return {
      second: history.length - 1,
      rate,
      offered: progress.offered - first.offered,
      processed: progress.processed - first.offered,
      delaySeconds: delaySeconds(history),
      seenDelaySeconds: led?.jobs[0]?.delaySeconds ?? null,
      leader: led?.leader ?? null,
      cpuSeconds: cpuSeconds - start.cpuSeconds,
      joules: joules - start.joules,
      uncappedJoules: uncappedJoules - start.uncappedJoules,
      hosts,
    };
  };
}

/** Resolves with the seconds until the others agreed on a new leader, once the old one is running again. */
async function failOver(agents: readonly AgentProcess[], say: Plan['say'], signal: AbortSignal): Promise<number> {
  const old = await leaderOf(agents, signal);
  const killedMs = performance.now();
  await old.stop('SIGKILL');
  const survivors = agents.filter((agent) => agent !== old);
  const next = await leaderOf(survivors, signal);
  const seconds = (performance.now() - killedMs) / 1000;
  say(`Killed the leader, ${old.name}; ${next.name} took over after ${seconds.toFixed(2)} s`);
  await sleep(DOWN_SECONDS * 1000, undefined, { signal });
  old.start();
  say(`Started ${old.name}'s agent again`);
  return seconds;
}

export async function run(testbed: Testbed, fed: FedJob, plan: Plan, signal: AbortSignal): Promise<Run> {
  const agents = await createAgents(testbed, fed.job.name, plan.control);
  const samples: Sample[] = [];
  const over = new AbortController();
  let failover: Promise<number> | undefined;
  let failoverSeconds: number | undefined;
  try {
    for (const agent of agents) agent.start();
    await leaderOf(agents, signal);
    const sample = await sampler(testbed, fed, agents, signal);
    const startMs = performance.now();
    await fed.setRate(plan.rates[0] ?? 0, signal);
    for (const [index, rate] of plan.rates.entries()) {
      if (plan.killLeader && index === Math.floor(plan.rates.length / 2)) {
        failover = failOver(agents, plan.say, AbortSignal.any([signal, over.signal]));
        // It is awaited after the loop, and may fail before that.
        failover.catch(() => undefined);
      }
      await sleep(Math.max(0, startMs + (index + 1) * 1000 - performance.now()), undefined, { signal });
      await fed.setRate(plan.rates[index + 1] ?? rate, signal);
      const latest = await sample(rate);
      samples.push(latest);
      plan.onSample?.(latest);
    }
    failoverSeconds = await failover;
    // An agent that has crashed must fail the run, not pass for one that saved nothing.
    await leaderOf(agents, signal);
  } finally {
    over.abort();
    await Promise.all(agents.map((agent) => agent.stop()));
  }
  const limitsRestored = [...testbed.bridges.values()].every(({ tree }) => tree.isRestored());
  await drain(fed, signal);
  const logs = new Map(agents.map((agent) => [agent.name, agent.log()]));
  return { samples, failoverSeconds: failoverSeconds ?? null, limitsRestored, logs };
}
