import path from 'node:path';
import { messageOf } from '../model/errors.ts';
import { copiesOf, type GateFolders } from './folders.ts';
import { formatJournal, type JournalEntry, type ParsedJournal, parseJournal } from './journal-format.ts';
import type { Disk, Ports, Sysfs } from './ports.ts';
import { mayBeOurs } from './may-be-ours.ts';
import { readProc, readText } from './sysfs.ts';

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
 * Files of one format. The originals are synced, and rewritten only if they change. The live copies also say which
 * values are ours; they change with every cap and are never synced, since the page cache lasts as long as the limits do.
 * A live copy that cannot be written is removed, so any one of them will do.
 */
export class Journal {
  readonly file: string;
  readonly #files: Sysfs;
  readonly #disk: Disk;
  readonly #liveFiles: readonly string[];
  readonly #bootId: string | null;
  #synced: string | null = null;

  constructor({ files, disk }: Pick<Ports, 'files' | 'disk'>, folders: GateFolders, procRoot: string) {
    this.#files = files;
    this.#disk = disk;
    this.file = path.join(folders.dataDir, 'limits.json');
    this.#liveFiles = copiesOf(folders, 'limits-live.json');
    this.#bootId = readProc(files, procRoot, 'sys/kernel/random/boot_id').trim() || null;
  }

  /**
   * What an earlier run left. A data folder may have come back from a backup, and an older release passes the spare one
   * over, so the best copy is the one of this boot that accounts for most of the present limits.
   */
  leftover(): Leftover {
    const live = this.#liveFiles.flatMap((file) => this.#load(file));
    const copies = [...live.sort((a, b) => this.#accountedFor(b) - this.#accountedFor(a)), ...this.#load(this.file)];
    const found = copies.filter((copy) => copy.kind === 'found');
    return found.find(({ sameBoot }) => sameBoot) ?? found[0] ?? copies.at(-1) ?? { kind: 'none' };
  }

  /** Returns once they are on the disk, or if the spare copy can stand in for them. */
  saveOriginals(originals: readonly Pick<JournalEntry, 'file' | 'original'>[]): void {
    const entries = originals.map((entry) => ({ ...entry, least: 0, most: Number.MAX_SAFE_INTEGER }));
    const text = formatJournal({ bootId: this.#bootId, entries });
    if (text === this.#synced && this.#disk.exists(this.file)) return;
    try {
      this.#disk.replace(this.file, text);
      this.#synced = text;
    } catch (error) {
      if (this.#liveFiles.length === 1) throw error;
      this.#disk.remove(this.file);
    }
  }

  /** In place, because file systems flush a file that is truncated or renamed over. Throws unless a copy took it. */
  saveLive(entries: readonly JournalEntry[]): void {
    const text = formatJournal({ bootId: this.#bootId, entries: [...entries] });
    const failures = new Map<string, unknown>();
    for (const file of this.#liveFiles) {
      try {
        this.#disk.overwrite(file, text);
      } catch (error) {
        failures.set(file, error);
      }
    }
    if (failures.size === this.#liveFiles.length) throw [...failures.values()][0];
    for (const file of failures.keys()) this.#disk.remove(file);
  }

  /** The live copies go last: without them, the originals would be written back whatever the files hold. */
  remove(): void {
    for (const file of [this.file, ...this.#liveFiles]) this.#disk.remove(file);
    this.#synced = null;
  }

  /** Keeps a damaged journal for a person to read. */
  setAside(): void {
    for (const file of [this.file, ...this.#liveFiles])
      if (this.#disk.exists(file)) this.#disk.rename(file, `${file}.damaged`);
  }

  #load(file: string): Leftover[] {
    const copy = load(this.#disk, file);
    if (copy?.kind !== 'sound') return copy ? [copy] : [];
    const { bootId, entries } = copy.content;
    return [{ kind: 'found', entries, sameBoot: bootId === null || this.#bootId === null || bootId === this.#bootId }];
  }

  #accountedFor(copy: Leftover): number {
    if (copy.kind !== 'found') return 0;
    return copy.entries.filter((entry) => mayBeOurs(entry, readText(this.#files, entry.file))).length;
  }
}
