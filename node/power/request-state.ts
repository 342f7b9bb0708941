// Follows `cpufreq_set_policy` and `store_scaling_max_freq` in the kernel's drivers/cpufreq/cpufreq.c.
import type { Knob } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import { type LimitState, roundsTo } from './knob-state.ts';
import type { Sysfs } from './ports.ts';
import { mayBeOurs } from './may-be-ours.ts';
import { type LimitValue, readLimit } from './sysfs.ts';
import { writeLimit, writeOriginal } from './write-limit.ts';

/**
 * A file that takes one request, which all its writers share, and shows the lowest of that and the platform's. A low
 * reading may be either. A probe tells which: the request is raised by a step, and only a writer's limit rises with it.
 */
export class RequestState implements LimitState {
  readonly knob: Knob;
  readonly #files: Sysfs;
  readonly #steps: readonly number[];
  readonly #top: LimitValue;
  original: LimitValue;
  present: number;
  fallback: number | null = null;
  #highest: number;
  #asked: number | null = null;
  /** The last request of others that was certain. */
  #certain: LimitValue;
  /** A reading that is not yet known to be a writer's or the platform's. */
  #doubted: LimitValue | null = null;
  /** The platform's limit, while it is known to hide the request. */
  #platform: number | null = null;
  /** What we have written over since a read last showed anything else. Any of it may still show. */
  readonly #replaced = new Set<number>();
  /** The request may not be the one that we last made, so it is made again. */
  #unconfirmed = false;

  /** `steps` are the values that the hardware has, rising. */
  constructor(files: Sysfs, knob: Knob, steps: readonly number[]) {
    this.knob = knob;
    this.#files = files;
    this.#steps = steps;
    const top = Math.max(...steps);
    this.#certain = this.#top = { text: String(top), value: top };
    this.original = readLimit(files, knob.file);
    this.present = this.#highest = this.original.value;
    this.#adopt(this.original);
  }

  get ours(): boolean {
    return this.#asked !== null;
  }

  get lowered(): boolean {
    return this.present < this.#highest && !roundsTo(this.knob, this.#asked, this.present);
  }

  /** Nothing but a probe may be written over a reading in doubt. */
  get inDoubt(): boolean {
    return this.#doubted !== null;
  }

  inspect(): boolean {
    const found = readLimit(this.#files, this.knob.file);
    const shows = (value: number | null): boolean => roundsTo(this.knob, value, found.value);
    if (!shows(this.#asked) && found.value !== this.present && [...this.#replaced].some(shows)) {
      this.#unconfirmed = this.ours;
      return false;
    }
    this.#replaced.clear();
    if (shows(this.#asked)) {
      [this.present, this.#doubted, this.#platform] = [found.value, null, null];
      return false;
    }
    if (found.value === this.present) return false;
    this.present = found.value;
    if (found.value < (this.#asked ?? 0)) this.#doubted = found;
    else this.#adopt(found);
    return true;
  }

  /** What a probe would write, if one must come before `target` can be set. */
  probeFor(target: number | null): number | null {
    if (!this.#doubted) return null;
    const { value } = this.#doubted;
    // A platform that moves its limit every interval is not probed every interval.
    const due = this.ours ? this.#platform === null || (target ?? 0) < value : target !== null;
    return due ? (this.#steps.find((step) => step > value + (this.knob.step ?? 0)) ?? this.#top.value) : null;
  }

  /** Comes once the kernel has applied the probe. A write or a restore must follow. */
  concludeProbe(): void {
    const doubted = this.#doubted;
    if (!doubted) return;
    [this.#doubted, this.#unconfirmed] = [null, true];
    this.#replaced.clear();
    this.present = readLimit(this.#files, this.knob.file).value;
    const rose = this.present > doubted.value;
    this.#platform = rose ? null : this.present;
    if (rose) this.#certain = doubted;
    else if (this.#certain.value < doubted.value) this.#certain = this.#top;
    this.original = this.#certain;
  }

  target(wanted: number | undefined): number | null {
    return wanted !== undefined && wanted < this.original.value ? wanted : null;
  }

  isAt(target: number | null): boolean {
    return this.inDoubt || (target === this.#asked && !this.#unconfirmed);
  }

  /** A read may show the platform's limit or an older one of ours, so no value below the original is ruled out. */
  entry(next: number | null = null): JournalEntry | null {
    if (!this.ours && next === null) return null;
    const most = Math.max(this.original.value, this.#asked ?? 0, next ?? 0);
    return { file: this.knob.file, original: this.original.text, least: 0, most };
  }

  inherit(entry: JournalEntry): void {
    if (!mayBeOurs(entry, this.original.text)) return;
    this.original = this.#certain = { text: entry.original, value: Number(entry.original) };
    [this.#highest, this.#asked, this.#doubted, this.#unconfirmed] = [this.original.value, this.present, null, true];
  }

  write(value: number): void {
    writeLimit(this.#files, this.knob.file, String(value));
    this.#requested(value);
    this.#asked = value;
  }

  restore(): void {
    if (!this.ours) return;
    writeOriginal(this.#files, this.knob.file, this.original.text, String(this.present));
    this.#requested(this.original.value);
    this.#asked = this.#doubted = null;
  }

  #requested(value: number): void {
    this.#replaced.add(this.present);
    this.#unconfirmed = false;
    this.present = Math.min(value, this.#platform ?? Infinity);
  }

  /** The request is not ours. */
  #adopt(found: LimitValue): void {
    [this.original, this.#asked, this.#platform, this.#unconfirmed] = [found, null, null, false];
    this.#highest = Math.max(this.#highest, found.value);
    if (found.value >= this.#top.value) this.#certain = found;
    this.#doubted = found.value === this.#certain.value ? null : found;
  }
}
