import type { Disk } from '../../node/power/ports.ts';
import { systemError } from './cpu.ts';

export const DATA_DIR = '/data';
const BOUNDS = `${DATA_DIR}/bounds.json`;
const isData = (file: string): boolean => file.startsWith(DATA_DIR);

/**
 * The gate's files. In the data folder only `replace` syncs, so any other change is lost at a power cut. The spare
 * folder is in memory, and loses everything.
 */
export class Folders implements Disk {
  /** The data folder is. */
  full = false;
  /** It has been emptied or damaged, and so may know of no bound after a boot. */
  forgetful = false;
  /** The saved bounds cannot be replaced. */
  #boundsFixed = false;
  #cached = new Map<string, string>();
  readonly #durable = new Map<string, string>();

  read(file: string): string | null {
    return this.#cached.get(file) ?? null;
  }

  exists(file: string): boolean {
    return this.#cached.has(file);
  }

  overwrite(file: string, text: string): void {
    if (this.full && isData(file)) throw systemError('ENOSPC');
    this.#cached.set(file, text + (this.#cached.get(file) ?? '').slice(text.length));
  }

  replace(file: string, text: string): void {
    if (this.full && isData(file)) throw systemError('ENOSPC');
    if (this.#boundsFixed && file === BOUNDS) throw systemError('EIO');
    this.#cached.set(file, text);
    if (isData(file)) this.#durable.set(file, text);
  }

  remove(file: string): void {
    this.#cached.delete(file);
  }

  rename(from: string, to: string): void {
    const text = this.#cached.get(from);
    if (text === undefined) throw systemError('ENOENT');
    this.#cached.set(to, text).delete(from);
  }

  /** Whether some file that lasts as long as the limits do has all these words. */
  keeps(...words: string[]): boolean {
    return [...this.#cached.values()].some((text) => words.every((word) => text.includes(word)));
  }

  losePower(): void {
    this.#cached = new Map(this.#durable);
  }

  empty(): void {
    for (const file of [...this.#cached.keys()].filter(isData)) this.#cached.delete(file);
    this.#durable.clear();
    [this.forgetful, this.#boundsFixed] = [true, false];
  }

  damageBounds(): void {
    for (const files of [this.#cached, this.#durable]) if (files.has(BOUNDS)) files.set(BOUNDS, '{');
    [this.forgetful, this.#boundsFixed] = [true, false];
  }

  /** Unless the saved allowance is above `mostWatts`, it can never be replaced from now on. */
  fixBounds(mostWatts: number): void {
    const text = this.forgetful ? undefined : this.#cached.get(BOUNDS);
    const { allowanceWatts = Infinity } = JSON.parse(text ?? '{}') as { allowanceWatts?: number };
    this.#boundsFixed ||= allowanceWatts <= mostWatts;
  }
}
