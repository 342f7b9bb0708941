// Follows the kernel's Documentation/ABI/testing/sysfs-class-power.
import path from 'node:path';
import type { Sysfs } from './ports.ts';
import { readText } from './sysfs.ts';

/** Whether a battery or UPS that feeds the host discharges, and no other supply is online. */
export function onBattery(files: Sysfs, sysRoot: string): boolean {
  const root = path.join(sysRoot, 'class/power_supply');
  let discharging = false;
  for (const name of files.list(root)) {
    const read = (attribute: string): string | null => readText(files, path.join(root, name, attribute));
    // The battery of a mouse or a pen has the scope `Device`.
    if (read('scope') === 'Device') continue;
    if (['Battery', 'UPS'].includes(read('type') ?? '')) discharging ||= read('status') === 'Discharging';
    else if (Number(read('online')) > 0) return false;
  }
  return discharging;
}
