import { codeOf, messageOf } from '../model/errors.ts';
import type { Diagnosis } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import type { Journal, Leftover } from './journal.ts';
import { mayBeOurs } from './may-be-ours.ts';
import type { Sysfs } from './ports.ts';
import { parseLimit, readText } from './sysfs.ts';
import { isOffline, writeOriginal } from './write-limit.ts';

export interface Restored {
  readonly file: string;
  readonly original: string;
  /** What the file held before; null if it could not be read. */
  readonly found: string | null;
  /**
   * `left`: the value was another writer's. `gone`: the device or the cgroup no longer exists.
   * `offline`: its CPUs are, and it keeps our value until they return.
   */
  readonly outcome: 'restored' | 'unchanged' | 'left' | 'gone' | 'offline' | 'failed';
  readonly error: string | null;
}

/** The rule of the guardian's script. `found` is empty for a file that cannot be read. */
export function guardianRestores({ file, original, least, most }: JournalEntry, found: string): boolean {
  return mayBeOurs({ file, original, least, most }, found);
}

/** A package's zone vanishes with its last CPU, but its registers keep their values. */
const RAPL_CONSTRAINT = /\/constraint_\d_\w+$/;

export function isUnfinished({ outcome }: Restored): boolean {
  return outcome === 'failed' || outcome === 'offline';
}

export function restoreEntry(files: Sysfs, entry: JournalEntry): Restored {
  const { file, original } = entry;
  const found = readText(files, file);
  const result = (outcome: Restored['outcome'], error: string | null = null): Restored => {
    return { file, original, found, outcome, error };
  };
  if (!mayBeOurs(entry, found)) return result(found === original ? 'unchanged' : 'left');
  try {
    writeOriginal(files, file, original, found);
    return result('restored');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return result(RAPL_CONSTRAINT.test(file) ? 'offline' : 'gone');
    return isOffline(file, error) ? result('offline') : result('failed', messageOf(error));
  }
}

export type Recovery =
  | { readonly kind: 'done' | 'discarded'; readonly limits: readonly Restored[] }
  /** The journal stays. `unfinished` is what is left of it to undo, and empty if it is damaged. */
  | (Diagnosis & {
      readonly kind: 'stuck';
      readonly limits: readonly Restored[];
      readonly unfinished: readonly JournalEntry[];
    });

export function damagedJournal(journal: Journal, reason: string): Diagnosis {
  return {
    cause: `The journal of original limits, ${journal.file}, cannot be used (${reason}), so a cap may be left in force`,
    remedy: 'Reboot or set the limits by hand, then run `wattmesh restore --discard` while the agent is stopped',
  };
}

/** Firmware sets new originals at boot. Only if every value is exactly ours did the cap survive, as through kexec. */
export function entriesInForce(files: Sysfs, leftover: Leftover): readonly JournalEntry[] {
  const survived = ({ file, most, fallback = most }: JournalEntry): boolean =>
    [most, fallback].includes(parseLimit(readText(files, file) ?? '') ?? -1);
  return leftover.kind === 'found' && (leftover.sameBoot || leftover.entries.every(survived)) ? leftover.entries : [];
}

/** Undoes what an earlier run left. The caller holds the data folder. */
export function recover(files: Sysfs, journal: Journal): Recovery {
  const leftover = journal.leftover();
  if (leftover.kind === 'none') return { kind: 'done', limits: [] };
  if (leftover.kind === 'damaged')
    return { kind: 'stuck', limits: [], unfinished: [], ...damagedJournal(journal, leftover.reason) };

  const entries = entriesInForce(files, leftover);
  const limits = entries.map((entry) => restoreEntry(files, entry));
  const left = limits.filter(isUnfinished);
  const worst = left.find(({ outcome }) => outcome === 'failed') ?? left[0];
  if (!worst) {
    journal.remove();
    return { kind: 'done', limits };
  }
  const step = worst.outcome === 'offline' ? 'Bring them online, and run' : 'Run';
  return {
    kind: 'stuck',
    limits,
    unfinished: entries.filter((entry) => left.some(({ file }) => file === entry.file)),
    cause: `An earlier run's cap is still in ${worst.file} (${worst.error ?? 'its CPUs are offline'})`,
    remedy: `${step} \`wattmesh restore\` as root while the agent is stopped; \`--discard\` gives up on it`,
  };
}
