import type { JournalEntry } from './journal-format.ts';
import type { Sysfs } from './ports.ts';
import { isUnfinished, restoreEntry } from './restore.ts';

/** Caps in files that the driver in use does not hold: an earlier run's or driver's, or those of offline CPUs. */
export class Leftovers {
  entries: readonly JournalEntry[];
  /** Why the last `undo` left one that is not merely offline. */
  failure: string | null = null;
  readonly #files: Sysfs;

  constructor(files: Sysfs, entries: readonly JournalEntry[]) {
    this.#files = files;
    this.entries = entries;
  }

  add(entry: JournalEntry | null): void {
    if (entry) this.entries = [...this.entries, entry];
  }

  /** The caller answers for it from now on. */
  take(file: string): JournalEntry | undefined {
    const taken = this.entries.find((entry) => entry.file === file);
    if (taken) this.entries = this.entries.filter((entry) => entry !== taken);
    return taken;
  }

  undo(): void {
    this.failure = null;
    if (this.entries.length === 0) return;
    this.entries = this.entries.filter((entry) => {
      const result = restoreEntry(this.#files, entry);
      if (result.outcome === 'failed') this.failure ??= result.error;
      return isUnfinished(result);
    });
  }
}
