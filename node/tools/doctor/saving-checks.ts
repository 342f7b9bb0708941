// Settings that save power with no agent at all. An operator should know of them before trying caps.
import { governorsInUse } from '../../power/governors.ts';
import type { Sysfs } from '../../power/ports.ts';
import { readText } from '../../power/sysfs.ts';
import { type Check, fine, flaw } from './check.ts';

/** C1 and C1E, which only stop the clock, wake within this. https://docs.kernel.org/admin-guide/pm/cpuidle.html */
const SHALLOW_LATENCY_MICROS = 10;

export function checkIdleStates(files: Sysfs, sysRoot: string): Check[] {
  const dir = `${sysRoot}/devices/system/cpu/cpu0/cpuidle`;
  const states = files.list(dir).map((state) => ({
    name: readText(files, `${dir}/${state}/name`) ?? state,
    isDeep: Number(readText(files, `${dir}/${state}/latency`)) > SHALLOW_LATENCY_MICROS,
    isOff: readText(files, `${dir}/${state}/disable`) === '1',
  }));
  const driver = readText(files, `${sysRoot}/devices/system/cpu/cpuidle/current_driver`);
  // A guest's idle states are its host's business.
  if (states.length === 0 ? driver !== 'none' : driver === 'haltpoll') return [];

  const deep = states.filter(({ isDeep }) => isDeep);
  const names = (some: typeof states): string => some.map(({ name }) => name).join(', ');
  const on = deep.filter(({ isOff }) => !isOff);
  if (on.length > 0) return [fine('idle', `Deep idle states are on: ${names(on)}`)];
  if (states.length === 0)
    return [fine('idle', 'The kernel has no idle driver. Outside a guest, look for idle=poll or cpuidle.off=1')];
  const cost = 'so an idle CPU draws power that no cap can save';
  const problem =
    deep.length > 0
      ? {
          cause: `${names(deep)} switched off, ${cost}`,
          remedy: 'Unless wake-up time matters, run `cpupower idle-set -E`',
        }
      : {
          cause: `No idle state is deeper than ${states.at(-1)?.name ?? 'C1'}, ${cost}`,
          remedy:
            "Unless wake-up time matters, allow C-states in the BIOS, and drop max_cstate from the kernel's command line",
        };
  return [flaw('idle', 'warning', problem)];
}

export function checkGovernor(files: Sysfs, sysRoot: string): Check[] {
  return governorsInUse(files, sysRoot).map(({ name, keeps }) => {
    if (keeps === 'top-speed')
      return fine('governor', `${name}, where caps save the most. schedutil would save a part of that with no agent`);
    if (keeps === 'to-load')
      return fine('governor', `${name} already follows the load, so caps save less than under performance`);
    const cause = `${name} holds the CPU at one frequency, so a raised cap may not speed it up`;
    return flaw('governor', 'warning', { cause, remedy: 'Choose performance or schedutil' });
  });
}
