// Follows the kernel's drivers/platform/x86/amd/hsmp/hwmon.c: one hwmon device a socket, registered in their order.
import { type Discovery, type Knob, NOTHING } from './driver.ts';
import { meterOf } from './energy-counter.ts';
import { findChips, gauge } from './hwmon.ts';
import { type CappedPackage, packageDriver } from './package-driver.ts';
import type { Sysfs } from './ports.ts';
import { readFailure, readNumber } from './sysfs.ts';

function socket(files: Sysfs, dir: string, id: number): CappedPackage {
  const rated = readNumber(files, `${dir}/power1_cap_max`) ?? 0;
  const limit: Knob = { file: `${dir}/power1_cap`, role: 'limit', step: 1000, rated, clips: true };
  return {
    id,
    knobs: [limit],
    limit,
    ceilingWatts: (limits) => limits.allowed(limit) / 1e6,
    values: (limitUw) => [[limit, limitUw]],
  };
}

export function findHsmp(files: Sysfs, sysRoot: string): Discovery {
  const dirs = findChips(files, sysRoot).flatMap(({ name, dir }) => (name === 'amd_hsmp_hwmon' ? [dir] : []));
  if (dirs.length === 0) return NOTHING;
  for (const file of dirs.flatMap((dir) => [`${dir}/power1_input`, `${dir}/power1_cap`])) {
    const code = readFailure(files, file);
    if (code === null) continue;
    return { ...NOTHING, problems: [{ cause: `${file} cannot be read (${code})`, remedy: 'Enable HSMP in the BIOS' }] };
  }
  const gauges = dirs.map((dir) => gauge(files, `${dir}/power1_input`));
  const sockets = dirs.map((dir, id) => socket(files, dir, id));
  return {
    meter: meterOf('HSMP socket power', gauges),
    drivers: [packageDriver('hsmp', sockets)],
    problems: [],
    packages: dirs.length,
  };
}
