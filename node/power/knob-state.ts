import type { Knob } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import { mayBeOurs } from './may-be-ours.ts';
import type { Sysfs } from './ports.ts';
import { type LimitValue, parseLimit, readLimit } from './sysfs.ts';
import { WriteFailure, writeLimit, writeOriginal } from './write-limit.ts';

/** What one file holds, and whose value that is. */
export interface LimitState {
  readonly knob: Knob;
  /** What the file would hold without us: the last value that anything else put there. */
  readonly original: LimitValue;
  readonly present: number;
  /** What the file is to hold once our lease has ended; null for the original. */
  fallback: number | null;
  readonly ours: boolean;
  readonly lowered: boolean;
  /** Reads the file, and returns whether something else has changed it. */
  inspect(): boolean;
  /** What should be written for `wanted`; null if the original will do. */
  target(wanted: number | undefined): number | null;
  isAt(target: number | null): boolean;
  /** How to undo what the file holds, and `next` if that is about to be written. */
  entry(next?: number | null): JournalEntry | null;
  /** Takes over a value that was left in force, without the original showing in between. */
  inherit(entry: JournalEntry): void;
  write(value: number): void;
  /** Writes the original back. `inspect` comes first, to learn whether the value is still ours. */
  restore(): void;
}

export function roundsTo({ step = 0 }: Pick<Knob, 'step'>, asked: number | null, found: number): boolean {
  return asked !== null && found <= asked && found >= asked - step;
}

/** A file that shows the last value written to it. */
export class KnobState implements LimitState {
  readonly knob: Knob;
  readonly #files: Sysfs;
  original: LimitValue;
  fallback: number | null = null;
  #held: LimitValue;
  #highest: LimitValue;
  /** What we asked for, while the file holds it. */
  #asked: number | null = null;
  /** The knob's, or less once a finer unit has shown: a small change that was ignored then does not pass as rounded. */
  #step: number;

  constructor(files: Sysfs, knob: Knob) {
    this.knob = knob;
    this.#files = files;
    this.#step = knob.step ?? 0;
    this.original = this.#highest = this.#held = readLimit(files, knob.file);
  }

  get present(): number {
    return this.#held.value;
  }

  get ours(): boolean {
    return this.#asked !== null;
  }

  get lowered(): boolean {
    return (this.knob.role === 'limit' || this.knob.role === 'watched') && this.original.value < this.#highest.value;
  }

  inspect(): boolean {
    const found = readLimit(this.#files, this.knob.file);
    if (found.value === this.present) return false;
    this.#held = found;
    if (this.ours && roundsTo(this.knob, this.fallback, found.value)) {
      // The guardian has been here.
      this.#asked = this.fallback;
      return false;
    }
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

  target(wanted: number | undefined): number | null {
    const { value } = this.original;
    if (wanted === undefined) return null;
    return wanted === value || (this.knob.role === 'limit' && value > 0 && wanted > value) ? null : wanted;
  }

  isAt(target: number | null): boolean {
    return target === this.#asked;
  }

  entry(next: number | null = null): JournalEntry | null {
    const { file, step = 0, clips } = this.knob;
    const values = this.ours ? [this.present] : [];
    if (next !== null) values.push(Math.max(0, next - step), clips ? Math.max(next, this.original.value) : next);
    if (values.length === 0) return null;
    const entry = { file, original: this.original.text, least: Math.min(...values), most: Math.max(...values) };
    return this.fallback !== null && this.knob.role === 'limit' ? { ...entry, fallback: this.fallback } : entry;
  }

  inherit(entry: JournalEntry): void {
    if (!mayBeOurs(entry, this.original.text)) return;
    this.original = this.#highest = { text: entry.original, value: parseLimit(entry.original) ?? Infinity };
    this.#asked = this.present;
  }

  write(value: number): void {
    const { file, suffix = '', clips, units } = this.knob;
    const text = `${value}${suffix}`;
    writeLimit(this.#files, file, text);
    [this.#asked, this.#held] = [value, { text, value }];
    const found = (this.#held = readLimit(this.#files, file)).value;
    this.#step = Math.min(this.#step, (units?.find((unit) => found % unit === 0) ?? Infinity) - 1);
    if (clips || roundsTo({ step: this.#step }, value, found)) return;
    // Firmware may have put a value of its own there, which must not be taken for the original.
    this.#asked = found;
    throw new WriteFailure(file, 'IGNORED', `no error, but it holds ${found}, not ${value}`);
  }

  restore(): void {
    if (!this.ours) return;
    if (this.present !== this.original.value)
      writeOriginal(this.#files, this.knob.file, this.original.text, this.#held.text);
    [this.#asked, this.#held] = [null, this.original];
  }
}
