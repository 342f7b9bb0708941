import { codeOf } from '../model/errors.ts';
import type { Knob } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import { mayBeOurs } from './restore.ts';
import type { Sysfs } from './ports.ts';
import { parseLimit } from './sysfs.ts';

interface Value {
  readonly text: string;
  readonly value: number;
}

/** A limit that did not take a value. */
export class WriteFailure extends Error {
  override name = 'WriteFailure';
  /** An errno, or `IGNORED` for a write that succeeded and changed nothing, as kernel 6.1 lets happen. */
  readonly code: string;

  constructor(file: string, code: string, detail: string = code) {
    super(`writing ${file} gave ${detail}`);
    this.code = code;
  }
}

/** What one file holds, and whose value that is. */
export class KnobState {
  readonly knob: Knob;
  readonly #files: Sysfs;
  /** What the file would hold without us: the last value that anything else put there. */
  original: Value;
  present: number;
  /** What the file is to hold once our lease has ended; null for the original. */
  fallback: number | null = null;
  #highest: Value;
  /** What we asked for, while the file holds it. */
  #asked: number | null = null;
  /** For a knob that lags: the value that we replaced, which may still show. */
  #replaced: number | null = null;
  /** For a knob that lags: ours, if what took its place is a limit of the kernel's, and it shows again after that. */
  #buried: { readonly asked: number; readonly original: Value } | null = null;

  constructor(files: Sysfs, knob: Knob) {
    this.knob = knob;
    this.#files = files;
    this.original = this.#highest = this.#read();
    this.present = this.original.value;
  }

  get ours(): boolean {
    return this.#asked !== null;
  }

  get lowered(): boolean {
    return (this.knob.role === 'limit' || this.knob.role === 'watched') && this.original.value < this.#highest.value;
  }

  /** Reads the file, and returns whether something else has changed it. */
  inspect(): boolean {
    const found = this.#read();
    const { lags } = this.knob;
    if (lags && found.value !== this.present && this.#roundsTo(this.#replaced, found.value)) return false;
    this.#replaced = null;
    if (found.value === this.present || (lags && this.#roundsTo(this.#asked, found.value))) return false;
    this.present = found.value;
    if (this.ours && this.#roundsTo(this.fallback, found.value)) {
      // The guardian has been here.
      this.#asked = this.fallback;
      return false;
    }
    if (this.#buried && this.#roundsTo(this.#buried.asked, found.value)) {
      [this.#asked, this.original] = [this.#buried.asked, this.#buried.original];
      this.#buried = null;
      return true;
    }
    if (lags && this.#asked !== null) this.#buried = { asked: this.#asked, original: this.original };
    if (found.value > (this.#buried?.asked ?? 0)) this.#buried = null;
    if (this.ours && found.value > Math.max(this.#highest.value, this.knob.rated ?? Infinity)) {
      // It is put right by the next write or restore, like a value of ours.
      this.#asked = found.value;
      this.original = this.#highest;
      return true;
    }
    this.#asked = null;
    this.original = found;
    if (found.value > this.#highest.value) this.#highest = found;
    return true;
  }

  /** What should be written for `wanted`; null if the original will do. */
  target(wanted: number | undefined): number | null {
    const { value } = this.original;
    if (wanted === undefined || this.knob.role === 'switch') return wanted ?? null;
    return wanted === value || (this.knob.role === 'limit' && value > 0 && wanted > value) ? null : wanted;
  }

  isAt(target: number | null): boolean {
    return target === this.#asked;
  }

  /** How to undo what the file holds, and `next` if that is about to be written. */
  entry(next: number | null = null): JournalEntry | null {
    const { file, step = 0, lags, clips } = this.knob;
    const values = this.ours ? [this.present] : [];
    if (next !== null) values.push(Math.max(0, next - step), clips ? Math.max(next, this.original.value) : next);
    if (values.length === 0) return null;
    // A read may show the kernel's lower limit or an older one of ours, so no value below the original is ruled out.
    if (lags) values.push(0, this.original.value);
    const entry = { file, original: this.original.text, least: Math.min(...values), most: Math.max(...values) };
    return this.fallback !== null && this.knob.role === 'limit' ? { ...entry, fallback: this.fallback } : entry;
  }

  /** Takes over a value that an earlier run left, without the original showing in between. */
  inherit(entry: JournalEntry): void {
    if (!mayBeOurs(entry, this.original.text)) return;
    this.original = this.#highest = { text: entry.original, value: parseLimit(entry.original) ?? Infinity };
    this.#asked = this.present;
  }

  write(value: number): void {
    const { file, suffix = '', lags, clips } = this.knob;
    try {
      this.#files.write(file, `${value}${suffix}`);
    } catch (error) {
      throw new WriteFailure(file, codeOf(error) ?? 'EIO');
    }
    if (lags) this.#replaced = this.#asked;
    this.#asked = this.present = value;
    this.#buried = null;
    if (lags) return;
    const found = this.#read().value;
    this.present = found;
    if (clips || this.#roundsTo(value, found)) return;
    // Firmware may have put a value of its own there, which must not be taken for the original.
    this.#asked = found;
    throw new WriteFailure(file, 'IGNORED', `no error, but it holds ${found}, not ${value}`);
  }

  /** Writes the original back. `inspect` comes first, to learn whether the value is still ours. */
  restore(): void {
    if (!this.ours) return;
    const { file, lags } = this.knob;
    const differs = this.present !== this.original.value;
    if (lags || differs) this.#files.write(file, this.original.text);
    // Our value, if it stayed, would pass for another writer's, and so become the original.
    if (differs && !lags && this.#read().value === this.present)
      throw new WriteFailure(file, 'IGNORED', `no error, but it still holds ${this.present}`);
    this.forget();
  }

  /** Takes it that the original is back. */
  forget(): void {
    this.#replaced = this.#asked;
    this.#asked = null;
    this.present = this.original.value;
  }

  /** Makes our value the original. */
  keep(): void {
    this.original = { text: String(this.present), value: this.present };
  }

  #roundsTo(asked: number | null, found: number): boolean {
    return asked !== null && found <= asked && found >= asked - (this.knob.step ?? 0);
  }

  #read(): Value {
    const text = this.#files.read(this.knob.file);
    const value = parseLimit(text);
    if (value === null) throw new Error(`${this.knob.file} holds ${JSON.stringify(text)}, which is not a limit`);
    return { text, value };
  }
}
