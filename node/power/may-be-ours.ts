import { COARSEST_UNIT_UW } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import { parseLimit } from './sysfs.ts';

/** A value that cannot be read may be ours. */
export function mayBeOurs({ original, least, most, fallback = 0 }: JournalEntry, found: string | null): boolean {
  const value = parseLimit(found ?? '');
  if (found === original || value === null) return found !== original;
  return (
    (value >= least && value <= most) || (fallback > 0 && value <= fallback && value > fallback - COARSEST_UNIT_UW)
  );
}
