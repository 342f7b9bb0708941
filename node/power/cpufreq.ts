// Follows the kernel's Documentation/admin-guide/pm/cpufreq.rst.
import path from 'node:path';
import { sum } from '../model/numbers.ts';
import type { Driver, Knob, KnobValues } from './driver.ts';
import type { Heat } from './heat.ts';
import { Pace, type WattsKnowledge } from './pace.ts';
import type { Sysfs } from './ports.ts';
import { readNumber, readText } from './sysfs.ts';

/** Drivers without a table have P-states about this far apart, and round down to one. */
const STEP_KHZ = 100_000;
const SATURATED = 0.9;

interface Policy {
  readonly knob: Knob;
  readonly topKhz: number;
  /** Rising, and never empty. */
  readonly stepsKhz: readonly number[];
}

export function policyDirs(files: Sysfs, sysRoot: string): string[] {
  const root = path.join(sysRoot, 'devices/system/cpu/cpufreq');
  return files.list(root).flatMap((name) => (/^policy\d+$/.test(name) ? [path.join(root, name)] : []));
}

/** None for a policy whose CPUs are all offline, which gives EBUSY. */
function readPolicy(files: Sysfs, dir: string): Policy[] {
  const khz = (name: string): number | null => readNumber(files, `${dir}/${name}`);
  const [bottomKhz, topKhz] = [khz('cpuinfo_min_freq'), khz('cpuinfo_max_freq')];
  if (bottomKhz === null || !topKhz || khz('scaling_max_freq') === null) return [];
  // A maximum below the administrator's minimum would lower that too.
  const leastKhz = Math.min(topKhz, Math.max(bottomKhz, khz('scaling_min_freq') ?? 0));
  const table = readText(files, `${dir}/scaling_available_frequencies`)?.match(/\d+/g)?.map(Number);
  const grid = Array.from({ length: Math.min(100, topKhz / STEP_KHZ) }, (_, i) => (i + 1) * STEP_KHZ);
  const stepsKhz = [...(table ?? [leastKhz, ...grid]), topKhz].filter((step) => step >= leastKhz).sort((a, b) => a - b);
  const knob: Knob = { file: `${dir}/scaling_max_freq`, role: 'limit', step: STEP_KHZ - 1, steps: stepsKhz };
  return [{ knob, topKhz, stepsKhz }];
}

/** Tells whether the BIOS or intel_pstate's global setting has come down from the highest that it was seen at. */
function watchPlatformLimits(files: Sysfs, sysRoot: string): () => boolean {
  const limits = ['cpufreq/policy0/bios_limit', 'intel_pstate/max_perf_pct']
    .map((name) => path.join(sysRoot, 'devices/system/cpu', name))
    .map((file) => ({ file, highest: readNumber(files, file) ?? 0 }))
    .filter(({ highest }) => highest > 0);
  return () =>
    limits.some((limit) => {
      const now = readNumber(files, limit.file) ?? limit.highest;
      limit.highest = Math.max(limit.highest, now);
      return now < limit.highest;
    });
}

/** Every policy runs at the same share of its own top frequency, so big and little cores keep their proportion. */
export function findCpufreq(files: Sysfs, sysRoot: string, knowledge: WattsKnowledge, heat: Heat): Driver | null {
  const policies = policyDirs(files, sysRoot).flatMap((dir) => readPolicy(files, dir));
  if (policies.length === 0) return null;
  const slowest = Math.min(...policies.map(({ stepsKhz, topKhz }) => (stepsKhz[0] ?? topKhz) / topKhz));
  const platformLimited = watchPlatformLimits(files, sysRoot);
  const pace = new Pace(knowledge, Math.max(slowest, 0.01));
  const speed = (limits: KnobValues): number => {
    const shares = policies.map(({ knob, topKhz }) => limits.present(knob) / topKhz).filter(Number.isFinite);
    return shares.length === 0 ? 1 : sum(shares.map((share) => Math.min(1, share))) / shares.length;
  };

  return {
    name: 'cpufreq',
    knobs: policies.map(({ knob }) => knob),
    capsInWatts: false,
    speed,
    masked: () => heat.cooling() || platformLimited(),

    observe(sample, capWatts, limits) {
      pace.observe(sample, capWatts, () => speed(limits));
      return policies.some(({ knob }) => limits.lowered(knob)) && (sample.load?.busy ?? 1) > SATURATED;
    },

    plan(capWatts, _, limits) {
      const share = pace.speedFor(capWatts);
      if (share === null) return null;
      const values = policies.map(({ knob, topKhz, stepsKhz }): [Knob, number] => [
        knob,
        stepsKhz.findLast((step) => step <= share * topKhz * 1.001) ?? stepsKhz[0] ?? topKhz,
      ]);
      return { values: new Map(values), capWatts: () => pace.capAt(speed(limits), capWatts) };
    },
  };
}
