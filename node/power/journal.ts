import path from 'node:path';
import { messageOf } from '../model/errors.ts';
import { formatJournal, type JournalEntry, type ParsedJournal, parseJournal } from './journal-format.ts';
import type { Disk, Ports } from './ports.ts';
import { readProc } from './sysfs.ts';

export type Leftover =
  | { readonly kind: 'none' }
  | { readonly kind: 'found'; readonly entries: readonly JournalEntry[]; readonly sameBoot: boolean }
  | { readonly kind: 'damaged'; readonly reason: string };

function load(disk: Disk, file: string): ParsedJournal | null {
  try {
    const text = disk.read(file);
    return text === null ? null : parseJournal(text);
  } catch (error) {
    return { kind: 'damaged', reason: messageOf(error) };
  }
}

/**
 * Two files of one format. The originals are synced, and rewritten only if they change. The live copy also says which
 * values are ours; it changes with every cap and is never synced, since the page cache lasts as long as the limits do.
 */
export class Journal {
  readonly file: string;
  readonly #disk: Disk;
  readonly #liveFile: string;
  readonly #bootId: string | null;
  #synced: string | null = null;

  constructor({ files, disk }: Pick<Ports, 'files' | 'disk'>, dataDir: string, procRoot: string) {
    this.#disk = disk;
    this.file = path.join(dataDir, 'limits.json');
    this.#liveFile = path.join(dataDir, 'limits-live.json');
    this.#bootId = readProc(files, procRoot, 'sys/kernel/random/boot_id').trim() || null;
  }

  /** What an earlier run left. Either file will do. */
  leftover(): Leftover {
    const copies = [load(this.#disk, this.#liveFile), load(this.#disk, this.file)].filter((copy) => copy !== null);
    const best = copies.find(({ kind }) => kind === 'sound') ?? copies.at(-1);
    if (!best) return { kind: 'none' };
    if (best.kind === 'damaged') return best;
    const { bootId, entries } = best.content;
    return { kind: 'found', entries, sameBoot: bootId === null || this.#bootId === null || bootId === this.#bootId };
  }

  /** Returns once they are on the disk. */
  saveOriginals(originals: readonly Pick<JournalEntry, 'file' | 'original'>[]): void {
    const entries = originals.map((entry) => ({ ...entry, least: 0, most: Number.MAX_SAFE_INTEGER }));
    const text = formatJournal({ bootId: this.#bootId, entries });
    if (text === this.#synced && this.#disk.exists(this.file)) return;
    this.#disk.replace(this.file, text);
    this.#synced = text;
  }

  /** In place, because file systems flush a file that is truncated or renamed over. */
  saveLive(entries: readonly JournalEntry[]): void {
    this.#disk.overwrite(this.#liveFile, formatJournal({ bootId: this.#bootId, entries: [...entries] }));
  }

  /** The live copy goes last: without it, the originals would be written back whatever the files hold. */
  remove(): void {
    for (const file of [this.file, this.#liveFile]) this.#disk.remove(file);
    this.#synced = null;
  }

  /** Keeps a damaged journal for a person to read. */
  setAside(): void {
    for (const file of [this.file, this.#liveFile])
      if (this.#disk.exists(file)) this.#disk.rename(file, `${file}.damaged`);
  }
}
