import fs from 'node:fs';
import path from 'node:path';
import { codeOf, messageOf } from '../model/errors.ts';
import { replaceSynced } from '../runtime/replace-file.ts';
import { readProc } from './cpu-load.ts';
import { formatJournal, type JournalEntry, type ParsedJournal, parseJournal } from './journal-format.ts';

const MOST_BYTES = 1 << 20;

export type Leftover =
  | { readonly kind: 'none' }
  | { readonly kind: 'found'; readonly entries: readonly JournalEntry[]; readonly sameBoot: boolean }
  | { readonly kind: 'damaged'; readonly reason: string };

function load(file: string): ParsedJournal | null {
  try {
    if (fs.statSync(file).size > MOST_BYTES) return { kind: 'damaged', reason: 'it is larger than 1 MiB' };
    return parseJournal(fs.readFileSync(file, 'utf8'));
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? null : { kind: 'damaged', reason: messageOf(error) };
  }
}

/**
 * Two files of one format. The originals are synced, and rewritten only if they change. The live copy also says which
 * values are ours; it changes with every cap and is never synced, since the page cache lasts as long as the limits do.
 */
export class Journal {
  readonly file: string;
  readonly #liveFile: string;
  readonly #bootId: string | null;
  #synced: string | null = null;

  constructor(dataDir: string, procRoot: string) {
    this.file = path.join(dataDir, 'limits.json');
    this.#liveFile = path.join(dataDir, 'limits-live.json');
    this.#bootId = readProc(procRoot, 'sys/kernel/random/boot_id').trim() || null;
  }

  /** What an earlier run left. Either file will do. */
  leftover(): Leftover {
    const copies = [load(this.#liveFile), load(this.file)].filter((copy) => copy !== null);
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
    if (text === this.#synced && fs.existsSync(this.file)) return;
    replaceSynced(this.file, text);
    this.#synced = text;
  }

  /** In place, because file systems flush a file that is truncated or renamed over. */
  saveLive(entries: readonly JournalEntry[]): void {
    const text = formatJournal({ bootId: this.#bootId, entries: [...entries] });
    const fd = fs.openSync(this.#liveFile, fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
    try {
      fs.writeFileSync(fd, text);
    } finally {
      fs.closeSync(fd);
    }
  }

  /** The live copy goes last: without it, the originals would be written back whatever the files hold. */
  remove(): void {
    for (const file of [this.file, this.#liveFile]) fs.rmSync(file, { force: true });
    this.#synced = null;
  }

  /** Keeps a damaged journal for a person to read. */
  setAside(): void {
    for (const file of [this.file, this.#liveFile]) if (fs.existsSync(file)) fs.renameSync(file, `${file}.damaged`);
  }
}
