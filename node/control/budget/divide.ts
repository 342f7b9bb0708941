// Spends watts where they buy the most utility.
import { sum } from '../../model/numbers.ts';
import { CAP_STEP_WATTS } from '../strategy.ts';
import type { HostWant, JobWant } from './wants.ts';

/** One stretch of a job's levels, and its worth for each watt. */
interface Climb {
  readonly job: JobWant;
  readonly from: number;
  readonly to: number;
  readonly yield: number;
}

/** The upper hull of worth over watts, so that a job which is worth nothing until it keeps up is judged as a whole. */
function climbsOf(job: JobWant): Climb[] {
  const costs = job.worths.map((_, level) => sum(job.hosts.map((host) => host.wattsAt(level) / host.sharers)));
  const climb = (from: number, to: number): Climb => {
    const [worth, watts] = [job.worths, costs].map((values) => (values[to] ?? 0) - (values[from] ?? 0));
    return { job, from, to, yield: (worth ?? 0) / Math.max(1e-9, watts ?? 0) };
  };
  const climbs: Climb[] = [];
  for (let level = 1; level < job.worths.length; level++) {
    let next = climb(level - 1, level);
    for (let last = climbs.at(-1); last && last.yield < next.yield; last = climbs.at(-1)) {
      climbs.pop();
      next = climb(last.from, level);
    }
    climbs.push(next);
  }
  return climbs;
}

/** What no job needs is shared in proportion, so that a rise in load finds it there without a write to Raft. */
function spread(parts: Map<HostWant, number>, spareWatts: number): void {
  const usedWatts = sum([...parts.values()]);
  let leftWatts = spareWatts;
  let openWatts = usedWatts;
  const byRoom = [...parts].sort(([a, aWatts], [b, bWatts]) => a.topWatts / aWatts - b.topWatts / bWatts || 0);
  for (const [host, watts] of byRoom) {
    const moreWatts = Math.min(host.topWatts - watts, (leftWatts * watts) / openWatts);
    parts.set(host, watts + moreWatts);
    leftWatts -= moreWatts;
    openWatts -= watts;
  }
}

/** Allowances by host. They add up to no more than `watts`, unless the floors do. */
export function divide(wants: readonly JobWant[], watts: number): Map<string, number> {
  const step = (part: number, how: typeof Math.ceil): number => how(part / CAP_STEP_WATTS) * CAP_STEP_WATTS;
  const parts = new Map(
    wants.flatMap(({ hosts }) => hosts.map((host) => [host, step(host.floorWatts, Math.ceil)] as const)),
  );
  let leftWatts = watts - sum([...parts.values()]);
  const priceOf = ({ hosts }: JobWant, level: number): number =>
    sum(hosts.map((host) => Math.max(0, host.wattsAt(level) - (parts.get(host) ?? 0))));

  const stopped = new Set<JobWant>();
  for (const { job, from, to } of wants.flatMap(climbsOf).sort((a, b) => b.yield - a.yield)) {
    if (stopped.has(job)) continue;
    let level = to;
    while (level > from && priceOf(job, level) > leftWatts) level--;
    if (level < to) stopped.add(job);
    if ((job.worths[level] ?? 0) <= (job.worths[from] ?? 0) && level < to) continue;
    leftWatts -= priceOf(job, level);
    for (const host of job.hosts) parts.set(host, Math.max(parts.get(host) ?? 0, host.wattsAt(level)));
  }
  if (leftWatts > 0) spread(parts, leftWatts);
  return new Map([...parts].map(([{ host }, part]) => [host, step(part, Math.floor)]));
}

function worthAt({ hosts, worths }: JobWant, allowances: (host: string) => number): number {
  const fits = (level: number): boolean =>
    hosts.every((want) => want.wattsAt(level) <= allowances(want.host) + CAP_STEP_WATTS);
  return worths.findLast((_, level) => fits(level)) ?? 0;
}

/** What moving would gain in all, as a share of the lowest priority that gains, so that no job is too small to count. */
export function gainOf(
  wants: readonly JobWant[],
  from: (host: string) => number,
  to: (host: string) => number,
): number {
  let [gain, priority] = [0, Infinity];
  for (const job of wants) {
    const more = worthAt(job, to) - worthAt(job, from);
    gain += more;
    if (more > 0) priority = Math.min(priority, job.priority);
  }
  return Math.max(0, gain / priority);
}
