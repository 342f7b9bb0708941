import type { Disk } from '../../node/power/ports.ts';
import { systemError } from './cpu.ts';

/** The gate's files. Only `replace` syncs, so any other change is lost at a power cut. */
export class DataFolder implements Disk {
  full = false;
  /** It has been emptied, and nothing says that all that it held is back. */
  emptied = false;
  #cached = new Map<string, string>();
  readonly #durable = new Map<string, string>();

  read(file: string): string | null {
    return this.#cached.get(file) ?? null;
  }

  exists(file: string): boolean {
    return this.#cached.has(file);
  }

  overwrite(file: string, text: string): void {
    if (this.full) throw systemError('ENOSPC');
    this.#cached.set(file, text + (this.#cached.get(file) ?? '').slice(text.length));
  }

  replace(file: string, text: string): void {
    if (this.full) throw systemError('ENOSPC');
    for (const files of [this.#cached, this.#durable]) files.set(file, text);
  }

  remove(file: string): void {
    this.#cached.delete(file);
  }

  rename(from: string, to: string): void {
    const text = this.#cached.get(from);
    if (text === undefined) throw systemError('ENOENT');
    this.#cached.set(to, text).delete(from);
  }

  /** Whether some file that would outlast a power cut has all these words. */
  keeps(...words: string[]): boolean {
    return [...this.#durable].some(([file, text]) => this.exists(file) && words.every((word) => text.includes(word)));
  }

  losePower(): void {
    this.#cached = new Map(this.#durable);
  }

  empty(): void {
    for (const files of [this.#cached, this.#durable]) files.clear();
    this.emptied = true;
  }
}
