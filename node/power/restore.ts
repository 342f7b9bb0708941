import { codeOf, messageOf } from '../model/errors.ts';
import { COARSEST_UNIT_UW, type Diagnosis } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import type { Journal, Leftover } from './journal.ts';
import type { Sysfs } from './ports.ts';
import { parseLimit, readText } from './sysfs.ts';

export interface Restored {
  readonly file: string;
  readonly original: string;
  /** What the file held before; null if it could not be read. */
  readonly found: string | null;
  /** `left`: the value was another writer's. `gone`: the device or the cgroup no longer exists. */
  readonly outcome: 'restored' | 'unchanged' | 'left' | 'gone' | 'failed';
  readonly error: string | null;
}

/** A value that cannot be read may be ours. */
export function mayBeOurs({ original, least, most, fallback = 0 }: JournalEntry, found: string | null): boolean {
  const value = parseLimit(found ?? '');
  if (found === original || value === null) return found !== original;
  return (
    (value >= least && value <= most) || (fallback > 0 && value <= fallback && value > fallback - COARSEST_UNIT_UW)
  );
}

/** The rule of the guardian's script. `found` is empty for a file that cannot be read. */
export function guardianRestores({ file, original, least, most }: JournalEntry, found: string): boolean {
  return mayBeOurs({ file, original, least, most }, found);
}

function restoreEntry(files: Sysfs, entry: JournalEntry): Restored {
  const { file, original } = entry;
  const found = readText(files, file);
  const result = (outcome: Restored['outcome'], error: string | null = null): Restored => {
    return { file, original, found, outcome, error };
  };
  if (!mayBeOurs(entry, found)) return result(found === original ? 'unchanged' : 'left');
  try {
    files.write(file, original);
    // A frequency limit shows only later.
    const ignored = found !== null && !file.endsWith('scaling_max_freq') && readText(files, file) === found;
    return ignored ? result('failed', 'the write gave no error, and changed nothing') : result('restored');
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? result('gone') : result('failed', messageOf(error));
  }
}

export type Recovery =
  | { readonly kind: 'done' | 'discarded'; readonly limits: readonly Restored[] }
  /** The journal stays, and nothing may be capped: a leftover cap would be taken for the original. */
  | { readonly kind: 'stuck'; readonly limits: readonly Restored[]; readonly cause: string; readonly remedy: string };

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
  if (leftover.kind === 'damaged') return { kind: 'stuck', limits: [], ...damagedJournal(journal, leftover.reason) };

  const limits = entriesInForce(files, leftover).map((entry) => restoreEntry(files, entry));
  const failed = limits.find(({ outcome }) => outcome === 'failed');
  if (failed) {
    const cause = `An earlier run's cap is still in ${failed.file} (${failed.error ?? ''})`;
    return {
      kind: 'stuck',
      limits,
      cause,
      remedy: 'Run `wattmesh restore` as root while the agent is stopped; `--discard` gives up on it',
    };
  }
  journal.remove();
  return { kind: 'done', limits };
}
