import type { PowerConfig } from '../config/power.ts';
import type { Log } from '../runtime/log.ts';
import { BoundsFile, NO_BOUNDS } from './bounds-file.ts';
import type { Knob } from './driver.ts';
import type { GateFolders } from './folders.ts';
import { checkHardware, findHardware, type Hardware } from './hardware.ts';
import type { JournalEntry } from './journal-format.ts';
import { Journal } from './journal.ts';
import type { Ports, Sysfs } from './ports.ts';
import { type GateParts, PowerGate } from './power-gate.ts';
import type { Gate } from './power.ts';
import { entriesInForce, recover } from './restore.ts';
import { readNumber } from './sysfs.ts';

export interface GateSettings extends GateFolders {
  /** Without it, nothing is written but the undoing of an earlier run's cap. */
  readonly enforce: boolean;
}

/** The gate inherits what cannot be undone yet, and goes on trying. Only a damaged journal bars capping for good. */
function undoEarlierRun(files: Sysfs, journal: Journal, log: Log): Pick<GateParts, 'inherited' | 'stuck'> {
  const recovery = recover(files, journal);
  const limits = recovery.limits.filter(({ outcome }) => outcome === 'restored');
  if (limits.length > 0) log.warn({ limits }, 'Restored the limits that an earlier run left behind');
  if (recovery.kind !== 'stuck') return { inherited: [], stuck: null };
  if (recovery.unfinished.length > 0) {
    log.warn(`${recovery.cause}. Trying again every interval`);
    return { inherited: recovery.unfinished, stuck: null };
  }
  const ban = `${recovery.cause}. ${recovery.remedy}`;
  log.error(ban);
  return { inherited: [], stuck: ban };
}

/** Under a bound, what an earlier run left is taken over: undoing it would lift the bound for a moment. */
function inheritance(hardware: Hardware, journal: Journal): readonly JournalEntry[] {
  const [driver] = hardware.drivers;
  const entries = driver?.capsInWatts ? entriesInForce(hardware.files, journal.leftover()) : [];
  return entries.some(({ file }) => driver?.knobs.some((knob) => knob.file === file)) ? entries : [];
}

/** Under a bound, the journal has what the guardian was to write in the originals' place. */
function journalledWatts({ drivers: [driver], files }: Hardware, entries: readonly JournalEntry[]): number | null {
  if (entries.every(({ fallback }) => fallback === undefined)) return null;
  const valueOf = ({ file }: Knob): number =>
    entries.find((entry) => entry.file === file)?.fallback ?? readNumber(files, file) ?? Infinity;
  return driver?.peakWatts?.(valueOf) ?? null;
}

/** Undoes what a crashed run left, finds the hardware and applies the saved bounds. The caller has locked the folders. */
export function createGate(config: PowerConfig, { enforce, ...folders }: GateSettings, ports: Ports): Gate {
  const journal = new Journal(ports, folders, config.procRoot);
  const boundsFile = new BoundsFile(ports.disk, folders);
  if (!enforce) boundsFile.save(NO_BOUNDS);
  const found = boundsFile.exists ? findHardware(config, ports) : null;
  const leftover = journal.leftover();
  const boundWatts = found && leftover.kind === 'found' ? journalledWatts(found, leftover.entries) : null;
  const inherited = found ? inheritance(found, journal) : [];
  const earlier = inherited.length > 0 ? { inherited, stuck: null } : undoEarlierRun(ports.files, journal, ports.log);
  const hardware = found ?? findHardware(config, ports);
  checkHardware(config, hardware, enforce, ports.log);
  const earlierRun = { ...earlier, journalledWatts: boundWatts };
  return new PowerGate({ ...ports, config, enforce, hardware, journal, boundsFile, ...earlierRun });
}
