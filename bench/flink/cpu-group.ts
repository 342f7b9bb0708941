// A cgroup of our own, below the one that this process runs in, that limits and counts one process's CPU time.
import fs from 'node:fs';
import path from 'node:path';
import { UserError, messageOf } from '../../node/model/errors.ts';

/** With the kernel's default of 100 ms, a limited process stalls in long bursts instead of running slower. */
const PERIOD_US = 20_000;
/** The kernel refuses less. */
const LEAST_QUOTA_US = 1000;
const LONGEST_PERIOD_US = 1_000_000;
/** In ordinary processes. On a busy machine the quota must still be what limits a group, not its neighbours. */
const WEIGHT = 50;

export interface CpuGroup {
  add(pid: number): void;
  /** Null lifts the limit. */
  limit(cores: number | null): void;
  usedSeconds(): number;
  /** Its processes must have ended. */
  remove(): void;
}

const read = (...parts: string[]): string => fs.readFileSync(path.join(...parts), 'utf8').trim();
const write = (dir: string, file: string, value: string | number): void =>
  fs.writeFileSync(path.join(dir, file), String(value));

/** The folder of this process's cgroup for a v1 controller, or for v2 if `controller` is empty. */
export function ownCgroup(procSelf: string, controller: string): string | undefined {
  const own = read(procSelf, 'cgroup')
    .split('\n')
    .map((line) => /^\d+:([^:]*):(.*)$/.exec(line) ?? [])
    .find(([, controllers]) => controllers?.split(',').includes(controller))?.[2];
  for (const line of read(procSelf, 'mountinfo').split('\n')) {
    const [, root, mountPoint, type, options] = /^(?:\S+ ){3}(\S+) (\S+) .* - (\S+) \S+ (\S+)$/.exec(line) ?? [];
    const fits = controller === '' ? type === 'cgroup2' : type === 'cgroup' && options?.split(',').includes(controller);
    if (fits && own !== undefined) return path.join(mountPoint ?? '', path.relative(root ?? '/', own));
  }
  return undefined;
}

function bandwidthUs(cores: number): { quota: number; period: number } {
  const period = Math.min(LONGEST_PERIOD_US, Math.max(PERIOD_US, Math.ceil(LEAST_QUOTA_US / cores)));
  return { quota: Math.max(LEAST_QUOTA_US, Math.round(cores * period)), period };
}

function createV1(cpu: string, cpuacct: string): CpuGroup {
  const dirs = [...new Set([cpu, cpuacct])];
  for (const dir of dirs) fs.mkdirSync(dir);
  write(cpu, 'cpu.shares', WEIGHT * 1024);
  return {
    add: (pid) => dirs.forEach((dir) => write(dir, 'cgroup.procs', pid)),
    limit(cores) {
      const { quota, period } = cores === null ? { quota: -1, period: PERIOD_US } : bandwidthUs(cores);
      write(cpu, 'cpu.cfs_period_us', period);
      write(cpu, 'cpu.cfs_quota_us', quota);
    },
    usedSeconds: () => Number(read(cpuacct, 'cpuacct.usage')) / 1e9,
    remove: () => dirs.forEach((dir) => fs.rmdirSync(dir)),
  };
}

function createV2(parent: string, name: string): CpuGroup {
  const listsCpu = (file: string): boolean => read(parent, file).split(' ').includes('cpu');
  if (!listsCpu('cgroup.controllers')) throw new Error(`${parent} has no cpu controller`);
  const enablesCpu = !listsCpu('cgroup.subtree_control');
  if (enablesCpu) write(parent, 'cgroup.subtree_control', '+cpu');
  const dir = path.join(parent, name);
  fs.mkdirSync(dir);
  // Below a cgroup that has processes of its own, as ours has, only a threaded one can have any.
  if (read(dir, 'cgroup.type') === 'domain invalid') write(dir, 'cgroup.type', 'threaded');
  write(dir, 'cpu.weight', WEIGHT * 100);
  return {
    add: (pid) => write(dir, 'cgroup.procs', pid),
    limit(cores) {
      const { quota, period } = cores === null ? { quota: 'max', period: PERIOD_US } : bandwidthUs(cores);
      write(dir, 'cpu.max', `${quota} ${period}`);
    },
    usedSeconds: () => Number(/^usage_usec (\d+)/m.exec(read(dir, 'cpu.stat'))?.[1]) / 1e6,
    remove() {
      fs.rmdirSync(dir);
      if (enablesCpu) write(parent, 'cgroup.subtree_control', '-cpu');
    },
  };
}

/** Remove groups in the reverse of the order in which they were created. */
export function createCpuGroup(name: string, procSelf = '/proc/self'): CpuGroup {
  try {
    const [cpu, cpuacct, unified] = ['cpu', 'cpuacct', ''].map((controller) => ownCgroup(procSelf, controller));
    if (cpu !== undefined && cpuacct !== undefined) return createV1(path.join(cpu, name), path.join(cpuacct, name));
    if (unified !== undefined) return createV2(unified, name);
    throw new Error('no cpu controller is mounted');
  } catch (error) {
    throw new UserError(
      `Cannot create a CPU cgroup: ${messageOf(error)}`,
      'Run this as root on Linux; under systemd, put `systemd-run --scope -p Delegate=cpu` before the command',
    );
  }
}
