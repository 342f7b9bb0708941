import type { PowerConfig } from '../config/power.ts';
import { SettingError } from '../model/errors.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { BoundsFile, NO_BOUNDS } from './bounds-file.ts';
import { BoundsKeeper } from './bounds-keeper.ts';
import { lockDataDir } from './data-lock.ts';
import { noGuardian, reachGuardian } from './guardian-link.ts';
import { Guardian } from './guardian.ts';
import { findHardware, type Hardware, lackOf } from './hardware.ts';
import type { JournalEntry } from './journal-format.ts';
import { Journal } from './journal.ts';
import { PowerGate } from './power-gate.ts';
import type { Gate } from './power.ts';
import { entriesInForce, recover } from './restore.ts';
import { type Sysfs, sysfs } from './sysfs.ts';

export interface GateOptions {
  readonly dataDir: string;
  /** Without it, nothing is written but the undoing of an earlier run's cap. */
  readonly enforce: boolean;
  readonly clock: Clock;
  readonly log: Log;
  readonly files?: Sysfs;
}

/** Returns why nothing may be capped, or null. */
function undoEarlierRun(files: Sysfs, journal: Journal, log: Log): string | null {
  const recovery = recover(files, journal);
  const limits = recovery.limits.filter(({ outcome }) => outcome === 'restored');
  if (limits.length > 0) log.warn({ limits }, 'Restored the limits that an earlier run left behind');
  if (recovery.kind !== 'stuck') return null;
  const ban = `${recovery.cause}. ${recovery.remedy}`;
  log.error(ban);
  return ban;
}

/** Under a bound, what an earlier run left is taken over: undoing it would lift the bound for a moment. */
function inheritance(hardware: Hardware, journal: Journal): readonly JournalEntry[] {
  const [driver] = hardware.drivers;
  const entries = driver?.holdsWatts ? entriesInForce(hardware.files, journal.leftover()) : [];
  return entries.every(({ file }) => driver?.knobs.some((knob) => knob.file === file)) ? entries : [];
}

/** `auto` makes do with what there is; a driver that was asked for by name must work. */
function checkHardware(config: PowerConfig, hardware: Hardware, enforce: boolean, log: Log): void {
  const lack = lackOf(config, hardware, enforce);
  if (!lack) return;
  if (config.driver !== 'auto') throw new SettingError('power.driver', lack.cause, lack.remedy);
  log.warn(`${lack.cause}. ${lack.remedy}`);
}

/** A guardian behind pipes keeps one list, which a second agent would replace. So its folder is locked first. */
async function startGuardian(
  guardian: Guardian,
  dir: string | undefined,
  unlocks: (() => Promise<void>)[],
): Promise<void> {
  const unlock = dir === undefined ? null : await lockDataDir(dir, 'power.guardianDir');
  if (await guardian.start()) {
    if (unlock) unlocks.push(unlock);
    return;
  }
  await guardian.close();
  await unlock?.();
  const { cause, remedy } = noGuardian(dir);
  throw new SettingError(dir === undefined ? 'control.mode' : 'power.guardianDir', cause, remedy);
}

/** Takes the data folder, undoes what a crashed run left, finds the hardware and, to enforce, starts the guardian. */
export async function openGate(config: PowerConfig, options: GateOptions): Promise<Gate> {
  const { dataDir, enforce, clock, log, files = sysfs } = options;
  const unlocks = [await lockDataDir(dataDir)];
  const unlock = async (): Promise<void> => {
    await Promise.all(unlocks.map((each) => each()));
  };
  const { guardianDir } = config;
  const guardian = new Guardian(clock, log, guardianDir === undefined ? undefined : () => reachGuardian(guardianDir));
  try {
    const journal = new Journal(dataDir, config.procRoot);
    const boundsFile = new BoundsFile(dataDir);
    if (!enforce) boundsFile.save(NO_BOUNDS);
    const found = boundsFile.exists ? await findHardware(config, files) : null;
    const inherited = found ? inheritance(found, journal) : [];
    const stuck = inherited.length > 0 ? null : undoEarlierRun(files, journal, log);
    const hardware = found ?? (await findHardware(config, files));
    let guarded: Promise<void> | null = null;
    const arm = async (): Promise<void> => {
      checkHardware(config, hardware, true, log);
      if (stuck !== null || hardware.drivers.length === 0) return;
      // A trial and a reload may ask at once.
      await (guarded ??= startGuardian(guardian, guardianDir, unlocks).catch((error: unknown) => {
        guarded = null;
        throw error;
      }));
    };
    if (enforce) await arm();
    else checkHardware(config, hardware, false, log);
    const keeper = new BoundsKeeper({ config, files, file: enforce && stuck === null ? boundsFile : null, log });
    return new PowerGate({
      hardware,
      journal,
      guardian,
      keeper,
      inherited,
      stuck,
      enforce,
      floorWatts: config.floorWatts,
      boundsFile,
      arm,
      clock,
      log,
      unlock,
    });
  } catch (error) {
    await guardian.close();
    await unlock();
    throw error;
  }
}
