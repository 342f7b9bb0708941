// Follows the kernel's Documentation/scheduler/sched-bwc.rst and admin-guide/cgroup-v2.rst.
import path from 'node:path';
import { type CpuCurve, wattsAtSpeed } from '../model/cpu-curve.ts';
import type { Diagnosis, Driver, Knob } from './driver.ts';
import { Pace, type WattsKnowledge } from './pace.ts';
import type { Sysfs } from './ports.ts';
import { readNumber, readText } from './sysfs.ts';

/** The kernel refuses less. */
const LEAST_QUOTA_US = 1000;
const MOST_GROUPS = 2000;
/** Containers come and go, but walking the tree every interval would cost more than all else. */
const PLANS_BETWEEN_WALKS = 30;
const SLOWEST = 0.01;

interface QuotaRange {
  readonly leastUs: number;
  readonly mostUs: number;
}

/** How many CPUs a v1 group may use; null for no limit or no group. */
function cpusOfV1(files: Sysfs, dir: string): number | null {
  const quotaUs = readNumber(files, `${dir}/cpu.cfs_quota_us`) ?? -1;
  const periodUs = readNumber(files, `${dir}/cpu.cfs_period_us`);
  return quotaUs > 0 && periodUs ? quotaUs / periodUs : null;
}

/** v1 refuses a quota above that of any group over it, or below that of any group under it. */
function boundsOfV1(files: Sysfs, dir: string, periodUs: number): QuotaRange {
  let mostCpus = Infinity;
  for (let at = dir; at !== path.dirname(at); at = path.dirname(at)) {
    mostCpus = Math.min(mostCpus, cpusOfV1(files, path.dirname(at)) ?? Infinity);
  }
  let leastCpus = 0;
  const groups = [dir];
  for (const group of groups) {
    for (const child of files.list(group).map((name) => path.join(group, name))) {
      if (groups.length >= MOST_GROUPS || /^(cpu|cpuacct|cgroup)\.[a-z_.]+$/.test(path.basename(child))) continue;
      const cpus = cpusOfV1(files, child);
      if (cpus === null) groups.push(child);
      else leastCpus = Math.max(leastCpus, cpus);
    }
  }
  const burstUs = readNumber(files, `${dir}/cpu.cfs_burst_us`) ?? 0;
  return { leastUs: Math.max(burstUs, Math.ceil(leastCpus * periodUs)), mostUs: Math.floor(mostCpus * periodUs) };
}

/** A quota leaves the frequency alone, so power is a straight line from idle to flat out. */
function straighten(curve: CpuCurve | null): CpuCurve | null {
  return curve && [curve[0], { speed: 1, watts: wattsAtSpeed(curve, 1) }];
}

/** For a `power.cgroupDir` in which `findCgroup` finds nothing. */
export function whyNoQuota(files: Sysfs, dir: string | undefined): Diagnosis {
  const remedy = "Set power.cgroupDir to the engine's cgroup, below the root and with the cpu controller enabled";
  if (dir === undefined) return { cause: 'power.cgroupDir is not set', remedy };
  // Every v2 group but the root has a type.
  if (readText(files, `${dir}/cgroup.type`) === null)
    return { cause: `${dir} has no CPU quota that can be set`, remedy };
  const name = path.basename(dir);
  return {
    cause: `${dir} has no cpu.max, since the cpu controller is not enabled for it`,
    remedy: /\.(slice|service|scope)$/.test(name)
      ? `Run \`systemctl set-property ${name} CPUWeight=100\`, which makes systemd enable it and leaves the weight at its default`
      : `Write +cpu to ${path.dirname(dir)}/cgroup.subtree_control, and first to any above it that lacks it`,
  };
}

export function findCgroup(files: Sysfs, dir: string, cpus: number, { meter, curve }: WattsKnowledge): Driver | null {
  const v2PeriodUs = Number(/^(?:max|\d+) (\d+)$/.exec(readText(files, `${dir}/cpu.max`) ?? '')?.[1]);
  const periodUs = v2PeriodUs || readNumber(files, `${dir}/cpu.cfs_period_us`);
  // v1's root has the files, but refuses every write.
  if (!periodUs || readText(files, `${dir}/cgroup.sane_behavior`) !== null) return null;
  const knob: Knob = v2PeriodUs
    ? { file: `${dir}/cpu.max`, role: 'limit', suffix: ` ${periodUs}` }
    : { file: `${dir}/cpu.cfs_quota_us`, role: 'limit' };
  const readBounds = (): QuotaRange =>
    v2PeriodUs
      ? { leastUs: readNumber(files, `${dir}/cpu.max.burst`) ?? 0, mostUs: Infinity }
      : boundsOfV1(files, dir, periodUs);
  const pace = new Pace({ meter, curve: straighten(curve) }, SLOWEST);
  const allUs = cpus * periodUs;
  let [bounds, plans] = [readBounds(), 0];

  return {
    name: 'cgroup',
    knobs: [knob],
    capsInWatts: false,

    observe(sample, capWatts, limits) {
      pace.observe(sample, capWatts, () => Math.min(1, limits.present(knob) / allUs));
      const binds = limits.lowered(knob) && limits.present(knob) === limits.allowed(knob);
      return binds && (sample.load?.busy ?? 1) >= (0.9 * limits.allowed(knob)) / allUs;
    },

    plan(capWatts, _, limits) {
      const share = pace.speedFor(capWatts);
      if (share === null) return null;
      if (++plans % PLANS_BETWEEN_WALKS === 0) bounds = readBounds();
      const quotaUs = Math.min(bounds.mostUs, Math.max(LEAST_QUOTA_US, bounds.leastUs, Math.floor(share * allUs)));
      return {
        values: new Map(share < 1 ? [[knob, quotaUs]] : []),
        capWatts: () => pace.capAt(Math.min(1, limits.present(knob) / allUs), capWatts),
      };
    },
  };
}
