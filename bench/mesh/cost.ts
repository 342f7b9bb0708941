// CPU and memory of clusters of 3 and of 20. All run side by side, so that each meets the same machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { mean } from '../../node/model/numbers.ts';
import { startAgents } from './agents.ts';
import { isInstalled, startEtcd, startSerf } from './rivals.ts';
import type { Part, Row } from './row.ts';
import { membersOf, using, type System } from './system.ts';
import { cpuPercents, idleNodeMebibytes, MOST_TIMES_IDLE_NODE, residentMebibytes } from './usage.ts';

const WARM_UP_MS = 120_000;
const WINDOW_MS = 60_000;

interface Cost {
  readonly meanPercent: number;
  readonly leaderPercent: number | undefined;
  readonly followerPercents: number[];
  readonly mostMebibytes: number;
}

const percent = (value: number): string => `${value.toFixed(2)}%`;

async function costOf(system: System, share: number): Promise<Cost> {
  await sleep(WARM_UP_MS * share);
  const pids = membersOf(system).map((member) => system.pid(member));
  const percents = await cpuPercents(pids, WINDOW_MS * share);
  const leader = await system.leaderSeenBy(0);
  return {
    meanPercent: mean(percents),
    leaderPercent: leader === null ? undefined : percents[leader],
    followerPercents: percents.filter((_, member) => member !== leader),
    mostMebibytes: Math.max(...pids.map(residentMebibytes)),
  };
}

export const cost: Part = async (share) => {
  const idleMebibytes = await idleNodeMebibytes();
  const measure = (starting: Promise<System>): Promise<Cost> => using(starting, (system) => costOf(system, share));
  const both = (start: (size: number) => Promise<System>): Promise<[Cost, Cost]> =>
    Promise.all([measure(start(3)), measure(start(20))]);
  const [[few, many], etcd, serf] = await Promise.all([
    both(startAgents),
    // Nobody runs etcd with 20 members.
    isInstalled('etcd') ? measure(startEtcd(3)) : undefined,
    isInstalled('serf') ? both(startSerf) : undefined,
  ]);
  const ofThree = (show: (cost: Cost) => string): Pick<Row, 'wattmesh' | 'etcd' | 'serf'> => ({
    wattmesh: show(few),
    etcd: etcd && show(etcd),
    serf: serf && show(serf[0]),
  });
  const ofFollowers = ({ followerPercents }: Cost): string =>
    `${percent(mean(followerPercents))} (${percent(Math.max(...followerPercents))})`;
  const withLeader = (value: Cost): string =>
    percent(value.meanPercent) + (value.leaderPercent === undefined ? '' : ` (${percent(value.leaderPercent)})`);
  return [
    {
      measure: 'CPU, 3 members: mean (leader)',
      ...ofThree(withLeader),
      target: '2% of a core',
      met: few.meanPercent <= 2,
    },
    { measure: 'CPU of followers, 3 members: mean (busiest)', ...ofThree(ofFollowers), target: '', met: null },
    {
      measure: 'CPU of followers, 20 members: mean (busiest)',
      wattmesh: ofFollowers(many),
      serf: serf && ofFollowers(serf[1]),
      target: 'twice that with 3',
      met: Math.max(...many.followerPercents) <= 2 * mean(few.followerPercents),
    },
    { measure: 'CPU of the leader, 20 members', wattmesh: percent(many.leaderPercent ?? NaN), target: '', met: null },
    {
      measure: 'Resident memory with child processes, 3 members: largest',
      ...ofThree(({ mostMebibytes }) => `${mostMebibytes.toFixed(0)} MiB`),
      target: `${MOST_TIMES_IDLE_NODE} x idle Node (${idleMebibytes.toFixed(0)} MiB)`,
      met: few.mostMebibytes <= MOST_TIMES_IDLE_NODE * idleMebibytes,
    },
  ];
};
