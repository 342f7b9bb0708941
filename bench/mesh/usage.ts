// What Linux says that a process and its children cost.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../../node/model/numbers.ts';
import { pidOf } from './system.ts';

const read = (pid: number, file: string): string => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');

function family(pid: number): number[] {
  const children = read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return [pid, ...children.flatMap(family)];
}

/** From the scheduler's nanoseconds for each thread: the usual 10 ms ticks are too coarse for these figures. */
function cpuSeconds(pid: number): number {
  const threads = (member: number): number[] =>
    fs.readdirSync(`/proc/${member}/task`).map((task) => parseInt(read(member, `task/${task}/schedstat`), 10));
  return sum(family(pid).flatMap(threads)) / 1e9;
}

export function residentMebibytes(pid: number): number {
  return sum(family(pid).map((member) => Number(/VmRSS:\s+(\d+)/.exec(read(member, 'status'))?.[1]))) / 1024;
}

/** For each process, its share of one core over the next `ms`. */
export async function cpuPercents(pids: readonly number[], ms: number): Promise<number[]> {
  const [before, startMs] = [pids.map(cpuSeconds), performance.now()];
  await sleep(ms);
  const seconds = (performance.now() - startMs) / 1000;
  return pids.map((pid, i) => (100 * (cpuSeconds(pid) - (before[i] ?? NaN))) / seconds);
}

export function folderKibibytes(dir: string): number {
  const names = fs.readdirSync(dir, { recursive: true, encoding: 'utf8' });
  return sum(names.map((name) => fs.statSync(path.join(dir, name), { throwIfNoEntry: false })?.size ?? 0)) / 1024;
}

/** The target for an agent's memory, with its child processes, as a multiple of an idle Node's. */
export const MOST_TIMES_IDLE_NODE = 2.75;

export async function idleNodeMebibytes(): Promise<number> {
  const idle = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 5000)']);
  await sleep(2000);
  const mebibytes = residentMebibytes(pidOf(idle));
  idle.kill();
  return mebibytes;
}
