import type { JournalEntry } from './journal-format.ts';
import type { Journal } from './journal.ts';
import type { GuardianPort } from './ports.ts';

export interface Safekeepers {
  /** It throws if it cannot be written. */
  readonly journal: Journal;
  readonly guardian: GuardianPort;
}

/** Keeps the way back with the journal and the guardian, and troubles them only when it has changed. */
export class Safekeeping {
  readonly #keepers: Safekeepers;
  #kept: string;

  /** With `recorded`, they hold something already. */
  constructor(keepers: Safekeepers, recorded: boolean) {
    this.#keepers = keepers;
    this.#kept = recorded ? '' : '[]';
  }

  get empty(): boolean {
    return this.#kept === '[]';
  }

  saveOriginals(originals: readonly Pick<JournalEntry, 'file' | 'original'>[]): void {
    this.#keepers.journal.saveOriginals(originals.map(({ file, original }) => ({ file, original })));
  }

  /** The guardian leaves the files in `staying` alone: they are the settings that go with a bound. */
  record(entries: readonly JournalEntry[], staying: (file: string) => boolean): void {
    const text = JSON.stringify(entries);
    if (text === this.#kept) return;
    // If this fails halfway, the next restore records afresh.
    this.#kept = '';
    this.#keepers.guardian.watch(guarded(entries.filter(({ file }) => !staying(file))));
    this.#keepers.journal.saveLive(entries);
    this.#kept = text;
  }
}

/** A bound takes the original's place, and limits fall before others rise. */
function guarded(entries: JournalEntry[]): JournalEntry[] {
  const rises = ({ fallback, most }: JournalEntry): number => Number(fallback === undefined || fallback >= most);
  return entries
    .sort((a, b) => rises(a) - rises(b))
    .map((entry) => (entry.fallback === undefined ? entry : { ...entry, original: String(entry.fallback) }));
}
