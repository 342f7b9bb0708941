// The hosts of a plan, from the file, from Flink and from what the agents have learned.
import type { PlanFile } from '../../config/plan-file.ts';
import { HostPower, type Curve } from '../../control/placement/host-power.ts';
import type { SlotHost } from '../../control/placement/slots.ts';
import type { JobProfile } from '../../engines/flink/profile.ts';
import type { CacheAnswer } from '../../api/answers.ts';

type Entries = CacheAnswer['entries'];

/** Only a curve learned with the job alone on the host counts that job's records. The newest is the last. */
function learnedCurve(entries: Entries, host: string, job: string | undefined): Curve | undefined {
  const own = entries.filter((entry) => entry.host === host && entry.jobs.length === 1 && entry.jobs[0] === job);
  const entry = own.findLast(({ strategy }) => strategy === 'curve') ?? own.at(-1);
  return entry && { points: entry.points, idleWatts: entry.idleWatts, origin: entry.wattsOrigin };
}

/** Empty if neither the file nor the cache names a host. */
export function hostsOf(file: PlanFile, entries: Entries, slotsPerHost: number): SlotHost[] {
  const learned = [...new Set(entries.map(({ host }) => host))].filter((host) =>
    learnedCurve(entries, host, file.name),
  );
  const listed: PlanFile['hosts'] = file.hosts.length > 0 ? file.hosts : learned.sort().map((name) => ({ name }));
  return listed.map(({ name, slots, rack, staticWatts, curve: written }) => {
    const curve = written ?? learnedCurve(entries, name, file.name);
    const power = curve ? new HostPower(curve, staticWatts ?? null) : null;
    return { name, slots: slots ?? slotsPerHost, rack: rack ?? null, power };
  });
}

/** The hosts that the cache knows to have run something else. */
export function hostsWithOtherJobs(entries: Entries, job: string | undefined): Set<string> {
  return new Set(entries.filter(({ jobs }) => jobs.some((name) => name !== job)).map(({ host }) => host));
}

/** A TaskManager belongs to the agent whose name starts its id or its address, and else is a host of its own. */
export function hostsOfTaskManagers(
  taskManagers: JobProfile['taskManagers'],
  entries: Entries,
): { name: string; slots: number }[] {
  const agents = entries.map(({ host }) => host).sort((a, b) => b.length - a.length);
  const slotsByHost = new Map<string, number>();
  for (const { id, address, slots } of taskManagers) {
    const starts = (text: string, name: string): boolean =>
      text.startsWith(name) && !/^\w/.test(text.slice(name.length));
    const name = agents.find((agent) => starts(id, agent) || starts(address, agent)) ?? id;
    if (slots > 0) slotsByHost.set(name, (slotsByHost.get(name) ?? 0) + slots);
  }
  return [...slotsByHost].map(([name, slots]) => ({ name, slots })).sort((a, b) => a.name.localeCompare(b.name));
}
