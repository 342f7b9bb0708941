import { policyDirs } from './cpufreq.ts';
import type { Sysfs } from './ports.ts';
import { readText } from './sysfs.ts';

export interface GovernorInUse {
  /** With its driver, as in `powersave (intel_pstate)`. */
  readonly name: string;
  readonly keeps: 'top-speed' | 'one-speed' | 'to-load';
}

function habitOf(governor: string, driver: string): GovernorInUse['keeps'] {
  if (governor === 'performance') return 'top-speed';
  // These drivers give the name `powersave` to their own governor, which does follow the load.
  const isPinned = governor === 'userspace' || (governor === 'powersave' && !/^intel_pstate$|epp$/.test(driver));
  return isPinned ? 'one-speed' : 'to-load';
}

/** Each once. There are none where the firmware picks the frequency. */
export function governorsInUse(files: Sysfs, sysRoot: string): GovernorInUse[] {
  const pairs = policyDirs(files, sysRoot).flatMap((dir) => {
    const governor = readText(files, `${dir}/scaling_governor`);
    return governor === null ? [] : [[governor, readText(files, `${dir}/scaling_driver`) ?? 'cpufreq'] as const];
  });
  return [...new Map(pairs)].map(([governor, driver]) => ({
    name: `${governor} (${driver})`,
    keeps: habitOf(governor, driver),
  }));
}
