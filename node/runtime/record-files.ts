// The files of a record log, and how to read them. Reading needs no lock, so it works beside a writer and after one.
import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf } from '../model/errors.ts';

/** No writer makes a larger file, so the rest of one is not read. */
export const MAX_SEGMENT_BYTES = 512 * 1024;

export interface RecordFormat<Entry> {
  readonly dir: string;
  /** Files are called `NAME.vVERSION.NUMBER.jsonl`. Those of other versions are neither read nor removed. */
  readonly name: string;
  readonly version: number;
  /** Undefined for what is not a record, as from `schema.safeParse(json).data`. */
  readonly parse: (json: unknown) => Entry | undefined;
}

export class RecordFiles<Entry> {
  readonly #format: RecordFormat<Entry>;
  readonly #prefix: string;

  constructor(format: RecordFormat<Entry>) {
    this.#format = format;
    this.#prefix = `${format.name}.v${format.version}.`;
  }

  pathOf(segment: number): string {
    return path.join(this.#format.dir, `${this.#prefix}${String(segment).padStart(6, '0')}.jsonl`);
  }

  /** Their numbers, the oldest first. */
  async segments(): Promise<number[]> {
    const names = await fs.readdir(this.#format.dir).catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return [];
      throw error;
    });
    return names
      .filter((name) => name.startsWith(this.#prefix) && /^\d{6,15}\.jsonl$/.test(name.slice(this.#prefix.length)))
      .map((name) => parseInt(name.slice(this.#prefix.length)))
      .sort((a, b) => a - b);
  }

  async *newestFirst(): AsyncGenerator<Entry> {
    for (const segment of (await this.segments()).reverse())
      yield* this.#parsed((await this.#lines(segment)).reverse());
  }

  /** `isBefore` holds for the records up to some point. They are left out, and most of their files are not read. */
  async *oldestFirst(isBefore: (entry: Entry) => boolean = () => false): AsyncGenerator<Entry> {
    const segments = await this.segments();
    let [low, high] = [0, segments.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      const [first] = this.#parsed(await this.#lines(segments[middle] ?? 0));
      if (first !== undefined && isBefore(first)) low = middle;
      else high = middle - 1;
    }
    for (const segment of segments.slice(low)) {
      for (const entry of this.#parsed(await this.#lines(segment))) if (!isBefore(entry)) yield entry;
    }
  }

  async #lines(segment: number): Promise<string[]> {
    let handle: fs.FileHandle | undefined;
    try {
      handle = await fs.open(this.pathOf(segment));
      const buffer = Buffer.allocUnsafe(Math.min((await handle.stat()).size, MAX_SEGMENT_BYTES));
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, 0);
      return buffer.toString('utf8', 0, bytesRead).split('\n');
    } catch (error) {
      // The writer has just removed it.
      if (codeOf(error) === 'ENOENT') return [];
      throw error;
    } finally {
      await handle?.close();
    }
  }

  *#parsed(lines: readonly string[]): Generator<Entry> {
    for (const line of lines) {
      const entry = line === '' ? undefined : this.#parse(line);
      if (entry !== undefined) yield entry;
    }
  }

  #parse(line: string): Entry | undefined {
    try {
      return this.#format.parse(JSON.parse(line));
    } catch {
      // No beginning of an object or an array is JSON, so a torn line ends here.
      return undefined;
    }
  }
}
