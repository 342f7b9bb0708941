import fs from 'node:fs/promises';
import { messageOf } from '../model/errors.ts';
import { sum } from '../model/numbers.ts';
import type { Log } from './log.ts';
import { MAX_SEGMENT_BYTES, RecordFiles, type RecordFormat } from './record-files.ts';

const LEAST_SEGMENTS = 8;
/** What may wait for a slow or full disk. Beyond it, new records are dropped. */
const MAX_WAITING_BYTES = 256 * 1024;

export interface RecordLogOptions<Entry> extends RecordFormat<Entry> {
  /** For all its files together. The oldest file goes first, so at least about 7/8 of this is kept. */
  readonly maxBytes: number;
  readonly log: Log;
}

interface Segment {
  readonly number: number;
  bytes: number;
}

/**
 * A bounded, append-only store of JSON lines with one writer. Appending never waits and never throws. Records go to the
 * page cache at once, which `kill -9` does not lose, and are never synced, which spares flash.
 */
export class RecordLog<Entry extends object> extends RecordFiles<Entry> {
  readonly #options: RecordLogOptions<Entry>;
  readonly #segmentBytes: number;
  readonly #waiting: Buffer[] = [];
  #waitingBytes = 0;
  /** Null until the folder has been looked at, and again after a failure. */
  #segments: Segment[] | null = null;
  #writing: Promise<void> | null = null;
  #problem: string | null = null;
  #dropped = 0;

  constructor(options: RecordLogOptions<Entry>) {
    super(options);
    this.#options = options;
    this.#segmentBytes = Math.min(MAX_SEGMENT_BYTES, Math.floor(options.maxBytes / LEAST_SEGMENTS));
  }

  /** Why the last write failed, or null. The next `append` or `flush` tries again. */
  get problem(): string | null {
    return this.#problem;
  }

  /** A record may take up to an eighth of `maxBytes`. */
  append(entry: Entry): void {
    // The line break comes first, so a record never joins a torn one, and counts only once its last byte is written.
    const line = Buffer.from(`\n${JSON.stringify(entry)}`);
    if (line.length > this.#segmentBytes || this.#waitingBytes + line.length > MAX_WAITING_BYTES) this.#dropped++;
    else {
      this.#waiting.push(line);
      this.#waitingBytes += line.length;
    }
    void this.flush();
  }

  /** Resolves when all that was appended can be read, or writing has failed. Never rejects. */
  flush(): Promise<void> {
    if (this.#waiting.length > 0) this.#writing ??= this.#drain();
    return this.#writing ?? Promise.resolve();
  }

  async #drain(): Promise<void> {
    const { name, log } = this.#options;
    try {
      while (this.#waiting.length > 0) await this.#writeSome();
      if (this.#dropped > 0) log.warn({ store: name, dropped: this.#dropped }, 'Some records were not stored');
      [this.#problem, this.#dropped] = [null, 0];
    } catch (error) {
      if (this.#problem === null)
        log.warn({ store: name, cause: messageOf(error) }, 'Records cannot be stored for now');
      [this.#problem, this.#segments] = [messageOf(error), null];
    }
    this.#writing = null;
  }

  async #writeSome(): Promise<void> {
    const segments = (this.#segments ??= await this.#survey());
    let last = segments.at(-1);
    if (!last || last.bytes + (this.#waiting[0]?.length ?? 0) > this.#segmentBytes) {
      last = { number: (last?.number ?? 0) + 1, bytes: 0 };
      segments.push(last);
    }
    const batch = this.#waiting.slice(0, this.#linesWithin(this.#segmentBytes - last.bytes));
    const text = Buffer.concat(batch);
    while (sum(segments.map(({ bytes }) => bytes)) + text.length > this.#options.maxBytes) {
      await fs.rm(this.pathOf(segments.shift()?.number ?? 0), { force: true });
    }
    const handle = await fs.open(this.pathOf(last.number), 'a', 0o600);
    try {
      const { bytesWritten } = await handle.write(text);
      last.bytes += bytesWritten;
      this.#waitingBytes -= sum(this.#waiting.splice(0, this.#linesWithin(bytesWritten)).map(({ length }) => length));
      if (bytesWritten < text.length) throw new Error('the disk took only a part of a write');
    } finally {
      await handle.close();
    }
  }

  #linesWithin(bytes: number): number {
    let left = bytes;
    const beyond = this.#waiting.findIndex(({ length }) => (left -= length) < 0);
    return beyond < 0 ? this.#waiting.length : beyond;
  }

  async #survey(): Promise<Segment[]> {
    await fs.mkdir(this.#options.dir, { recursive: true, mode: 0o700 });
    const segments: Segment[] = [];
    for (const number of await this.segments())
      segments.push({ number, bytes: (await fs.stat(this.pathOf(number))).size });
    return segments;
  }
}
