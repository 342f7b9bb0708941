import type { RestoreConfig } from '../config/load.ts';
import { UserError } from '../model/errors.ts';
import { monotonicMs as clock } from '../runtime/clock.ts';
import { createLog } from '../runtime/log.ts';
import { BoundsFile, NO_BOUNDS } from '../power/bounds-file.ts';
import { spareDirOf } from '../power/folders.ts';
import { Journal } from '../power/journal.ts';
import { lockFolders } from '../power/lock-folders.ts';
import { openGate } from '../agent/open-gate.ts';
import { recover, type Recovery } from '../power/restore.ts';
import { disk, sysfs } from '../power/real-files.ts';

/** A speed is kept only while an agent runs, whatever locked limits lie above it. */
const setsSpeed = (driver: string | null): boolean => driver === 'cpufreq' || driver === 'cgroup';

/** Where a bound is saved, `wattmesh restore` goes back to that. Returns its watts, or null if there is none to keep. */
export async function restoreBounds({ dataDir, power }: RestoreConfig): Promise<number | null> {
  if (setsSpeed(power.driver) || !new BoundsFile(disk, { dataDir, spareDir: spareDirOf(power) }).exists) return null;
  // The guardian in another container may be the very one that has died, and a bound needs no curve.
  const config = { ...power, batteryCeilingWatts: undefined, guardianDir: undefined, curveFile: undefined };
  const gate = await openGate(config, { dataDir, enforce: true, rescue: true, clock, log: createLog('silent') });
  const { boundWatts, mostWatts, trouble } = gate.standing;
  const { driver } = gate.info;
  await gate.close();
  if (mostWatts === null || setsSpeed(driver)) return null;
  // A bound that is in force will do, even if the data folder cannot take it.
  if (trouble === null || boundWatts !== null) return boundWatts;
  throw new UserError(`The allowance or ceiling cannot be set: ${trouble}`, 'Run it as root, or add --unbound');
}

/** The work of `wattmesh restore`. With `discard`, a journal that is of no use is set aside; `unbound` ends the bounds. */
export async function restoreLimits(
  { dataDir, power }: RestoreConfig,
  { discard, unbound }: { discard?: boolean; unbound?: boolean },
): Promise<Recovery> {
  const folders = await lockFolders(dataDir, power, true);
  try {
    if (unbound) new BoundsFile(disk, folders).save(NO_BOUNDS);
    const journal = new Journal({ files: sysfs, disk }, folders, power.procRoot);
    const recovery = recover(sysfs, journal);
    if (recovery.kind === 'done' || !discard) return recovery;
    journal.setAside();
    return { kind: 'discarded', limits: recovery.limits };
  } finally {
    await folders.unlock();
  }
}
