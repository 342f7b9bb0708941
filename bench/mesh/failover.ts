// The time from a signal to the leader until every other member names the same new one, polled over HTTP.
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../../node/model/numbers.ts';
import { startAgents } from './agents.ts';
import { isInstalled, startEtcd } from './rivals.ts';
import type { Part } from './row.ts';
import { leaderOf, membersOf, using, type System } from './system.ts';

const SIZE = 5;
const SETTLE_MS = 1000;

async function failoverSeconds(system: System, signal: 'SIGKILL' | 'SIGSTOP', rounds: number): Promise<number[]> {
  const seconds = [];
  while (seconds.length < rounds) {
    await leaderOf(system);
    // At a random moment between two heartbeats.
    await sleep(SETTLE_MS * (1 + Math.random()));
    const leader = await leaderOf(system);
    const others = membersOf(system).filter((member) => member !== leader);
    const startMs = performance.now();
    process.kill(system.pid(leader), signal);
    await leaderOf(system, others);
    seconds.push((performance.now() - startMs) / 1000);
    if (signal === 'SIGSTOP') process.kill(system.pid(leader), 'SIGCONT');
    else await system.restart(leader);
  }
  return seconds;
}

/** One system after the other, so that neither slows the other down. */
async function compare(signal: 'SIGKILL' | 'SIGSTOP', rounds: number): Promise<[number[], number[] | undefined]> {
  const measure = (start: (size: number) => Promise<System>): Promise<number[]> =>
    using(start(SIZE), (system) => failoverSeconds(system, signal, rounds));
  return [await measure(startAgents), isInstalled('etcd') ? await measure(startEtcd) : undefined];
}

const median = (seconds: number[]): number => quantile(seconds, 0.5) ?? NaN;
const summary = (seconds: number[]): string => `${median(seconds).toFixed(3)} s (${Math.max(...seconds).toFixed(3)})`;

export const kill: Part = async (share) => {
  const [ours, etcd] = await compare('SIGKILL', Math.ceil(20 * share));
  return [
    {
      measure: `New leader after kill -9, ${SIZE} members: median (worst) of ${ours.length}`,
      wattmesh: summary(ours),
      etcd: etcd && summary(etcd),
      target: "a fifth of etcd's",
      met: etcd === undefined ? null : median(ours) <= median(etcd) / 5,
    },
  ];
};

export const freeze: Part = async (share) => {
  const [ours, etcd] = await compare('SIGSTOP', Math.ceil(10 * share));
  return [
    {
      measure: `New leader after a freeze, ${SIZE} members: median (worst) of ${ours.length}`,
      wattmesh: summary(ours),
      etcd: etcd && summary(etcd),
      target: '3 s',
      met: Math.max(...ours) <= 3,
    },
  ];
};
