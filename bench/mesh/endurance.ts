// One cluster for half an hour, the first ten minutes of it with every core busy.
import { spawn } from 'node:child_process';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../../node/model/numbers.ts';
import { startAgents, type Agents } from './agents.ts';
import type { Part, Row } from './row.ts';
import { membersOf, using } from './system.ts';
import { folderKibibytes, idleNodeMebibytes, MOST_TIMES_IDLE_NODE, residentMebibytes } from './usage.ts';

const MINUTE_MS = 60_000;
const [BUSY_MINUTES, ALL_MINUTES] = [10, 30];
const SAMPLES_A_MINUTE = 6;
const FLAT_WITHIN = 0.05;
/** LevelDB's write buffer, and as much again while it is compacted. */
const MOST_FOLDER_KIBIBYTES = 2048;
/** With the bounds of the events and the accounts. */
const MOST_WHOLE_KIBIBYTES = MOST_FOLDER_KIBIBYTES + 44 * 1024;

/** Ticks of all cores so far: those spent on anything, and all. */
function cpuTicks(): { busy: number; all: number } {
  const total = { busy: 0, all: 0 };
  for (const { times } of os.cpus()) {
    const busy = times.user + times.nice + times.sys + times.irq;
    total.busy += busy;
    total.all += busy + times.idle;
  }
  return total;
}

async function electionsWhileBusy({ cluster }: Agents, ms: number): Promise<Row> {
  const term = async (): Promise<number> =>
    Math.max(...(await Promise.all(cluster.agents.map(async (agent) => (await agent.status())?.term ?? NaN))));
  const [termBefore, ticksBefore] = [await term(), cpuTicks()];
  const spin = `for (const end = Date.now() + ${ms}; Date.now() < end; );`;
  const burners = os.cpus().map(() => spawn(process.execPath, ['-e', spin], { stdio: 'ignore' }));
  await sleep(ms);
  for (const burner of burners) burner.kill();
  const { busy, all } = cpuTicks();
  const busyPercent = (100 * (busy - ticksBefore.busy)) / (all - ticksBefore.all);
  const elections = (await term()) - termBefore;
  const measure = `Elections in ${ms / MINUTE_MS} minutes with the cores ${busyPercent.toFixed(0)}% busy`;
  return { measure, wattmesh: String(elections), target: 'none', met: elections === 0 };
}

async function growth(agents: Agents, share: number): Promise<Row[]> {
  const idleMebibytes = await idleNodeMebibytes();
  const mebibytes: number[] = [];
  let folderKiB = 0;
  while (mebibytes.length < ALL_MINUTES * SAMPLES_A_MINUTE) {
    await sleep((MINUTE_MS * share) / SAMPLES_A_MINUTE);
    mebibytes.push(Math.max(...membersOf(agents).map((member) => residentMebibytes(agents.pid(member)))));
    folderKiB = Math.max(folderKiB, ...agents.cluster.agents.map(({ dataDir }) => folderKibibytes(`${dataDir}/raft`)));
  }
  const upTo = (minute: number): number =>
    quantile(mebibytes.slice((minute - 5) * SAMPLES_A_MINUTE, minute * SAMPLES_A_MINUTE), 0.5) ?? NaN;
  const wholeKiB = Math.max(...agents.cluster.agents.map(({ dataDir }) => folderKibibytes(dataDir)));
  const peak = Math.max(...mebibytes);
  const minutes = [10, 20, ALL_MINUTES];
  return [
    {
      measure: `Memory of the largest agent at minute ${minutes.map((minute) => minute * share).join(', ')} (peak)`,
      wattmesh: `${minutes.map((minute) => upTo(minute).toFixed(1)).join(', ')} (${peak.toFixed(1)}) MiB`,
      target: `flat within ${100 * FLAT_WITHIN}%, under ${(MOST_TIMES_IDLE_NODE * idleMebibytes).toFixed(0)} MiB`,
      met: upTo(ALL_MINUTES) <= upTo(10) * (1 + FLAT_WITHIN) && peak <= MOST_TIMES_IDLE_NODE * idleMebibytes,
    },
    {
      measure: 'Largest Raft store in that time',
      wattmesh: `${folderKiB.toFixed(0)} KiB`,
      target: `${MOST_FOLDER_KIBIBYTES} KiB`,
      met: folderKiB <= MOST_FOLDER_KIBIBYTES,
    },
    {
      measure: 'Largest data folder at the end, with its events and accounts',
      wattmesh: `${wholeKiB.toFixed(0)} KiB`,
      target: `${MOST_WHOLE_KIBIBYTES} KiB`,
      met: wholeKiB <= MOST_WHOLE_KIBIBYTES,
    },
  ];
}

export const endurance: Part = (share) =>
  using(startAgents(5), async (agents) => {
    const busyMs = BUSY_MINUTES * MINUTE_MS * share;
    return (await Promise.all([electionsWhileBusy(agents, busyMs), growth(agents, share)])).flat();
  });
