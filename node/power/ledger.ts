import path from 'node:path';
import { lowest } from '../model/bounds.ts';
import { codeOf } from '../model/errors.ts';
import type { Driver, Knob, KnobValues } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import type { Journal } from './journal.ts';
import { KnobState } from './knob-state.ts';
import type { GuardianPort, Sysfs } from './ports.ts';

/** Where the way back is kept. The journal throws if it cannot be. */
interface Safekeeping {
  readonly journal: Journal;
  readonly guardian: GuardianPort;
}

export interface ForeignWrite {
  readonly file: string;
  readonly from: number;
  readonly to: number;
}

/** All of a driver's knobs. It never writes one before the way back is in safekeeping. */
export class Ledger implements KnobValues {
  readonly driver: Driver;
  readonly #states: ReadonlyMap<Knob, KnobState>;
  /** Those that we may write, in the order of restoring. */
  readonly #undoOrder: readonly KnobState[];
  readonly #safekeeping: Safekeeping;
  #kept = '[]';

  constructor(files: Sysfs, driver: Driver, safekeeping: Safekeeping, inherited: readonly JournalEntry[] = []) {
    // Written back later, the kernel's passing limit would become a lasting one.
    if (driver.masked?.()) throw new Error("the kernel's cooling or the platform's limit hides the original limits");
    this.driver = driver;
    this.#states = new Map(driver.knobs.map((knob) => [knob, new KnobState(files, knob)]));
    this.#undoOrder = [...this.#states.values()].filter(({ knob }) => knob.role !== 'watched').reverse();
    this.#safekeeping = safekeeping;
    for (const entry of inherited) this.#undoOrder.find(({ knob }) => knob.file === entry.file)?.inherit(entry);
  }

  /** Whether anything of ours is in force, or still recorded as such. */
  get outstanding(): boolean {
    return this.#kept !== '[]' || this.writing;
  }

  /** Whether a file holds a value of ours. */
  get writing(): boolean {
    return this.#undoOrder.some(({ ours }) => ours);
  }

  allowed(knob: Knob): number {
    return this.#states.get(knob)?.original.value ?? Infinity;
  }

  present(knob: Knob): number {
    return this.#states.get(knob)?.present ?? Infinity;
  }

  lowered(knob: Knob): boolean {
    return this.#states.get(knob)?.lowered ?? false;
  }

  /** Reads every file. */
  inspect(): ForeignWrite[] {
    return this.driver.masked?.() ? [] : [...this.#states.values()].flatMap((state) => this.#inspect(state));
  }

  /** No limit goes above `bound`, whose values also take the originals' place when the guardian steps in. */
  apply(values: ReadonlyMap<Knob, number>, bound?: ReadonlyMap<Knob, number>): void {
    for (const state of this.#undoOrder) state.fallback = state.target(bound?.get(state.knob));
    const wanted = ({ knob }: KnobState): number | undefined => lowest(values.get(knob), bound?.get(knob)) ?? undefined;
    const targets = new Map(this.#undoOrder.map((state) => [state, state.target(wanted(state))]));
    const changes = [...targets].filter(([state, target]) => !state.isAt(target)).reverse();
    if (changes.length > 0) {
      this.#safekeeping.journal.saveOriginals(
        this.#undoOrder.map(({ knob, original }) => ({ file: knob.file, original: original.text })),
      );
      this.#record(new Map(changes));
    }
    // Limits fall before others rise, so that their sum never overshoots; and a zone is switched on last.
    const turn = ([{ knob, present }, target]: [KnobState, number | null]): number =>
      knob.role === 'limit' ? Number((target ?? Infinity) > present) : 2;
    try {
      for (const [state, target] of changes.sort((a, b) => turn(a) - turn(b))) {
        if (target === null) state.restore();
        else state.write(target);
      }
    } finally {
      // After a failure too: another writer's value within the range of a write that never took would pass for ours.
      this.#record();
    }
  }

  /** Tries every file, and then throws the first failure, if any. What failed stays in safekeeping. */
  restore(): void {
    const failures: unknown[] = [];
    for (const state of this.driver.masked?.() ? [] : this.#undoOrder.filter(({ ours }) => ours)) {
      try {
        this.#inspect(state);
      } catch {
        // A value that cannot be read may well be ours.
      }
    }
    for (const state of this.#undoOrder) {
      state.fallback = null;
      try {
        state.restore();
      } catch (error) {
        if (codeOf(error) === 'ENOENT') state.forget();
        else failures.push(error);
      }
    }
    this.#record();
    if (failures.length > 0) throw failures[0];
  }

  #inspect(state: KnobState): ForeignWrite[] {
    const from = state.present;
    if (!state.inspect()) return [];
    const { file } = state.knob;
    // Switching the zone off again would lift the limit that the other writer has just lowered.
    for (const other of state.lowered ? this.#undoOrder : []) {
      if (other.knob.role === 'switch' && path.dirname(other.knob.file) === path.dirname(file)) other.keep();
    }
    return [{ file, from, to: state.present }];
  }

  #record(next?: ReadonlyMap<KnobState, number | null>): void {
    const entries = this.#undoOrder.flatMap((state) => state.entry(next?.get(state)) ?? []);
    const text = JSON.stringify(entries);
    if (text === this.#kept) return;
    // If this fails halfway, the next restore records afresh.
    this.#kept = '';
    this.#safekeeping.guardian.watch(this.#guarded(entries));
    this.#safekeeping.journal.saveLive(entries);
    this.#kept = text;
  }

  /** Under a bound the settings that go with it stay, and limits fall before others rise. */
  #guarded(entries: readonly JournalEntry[]): readonly JournalEntry[] {
    const staying = this.#undoOrder.filter(({ knob, fallback }) => knob.role !== 'limit' && fallback !== null);
    const rises = ({ fallback, most }: JournalEntry): number => Number(fallback === undefined || fallback >= most);
    return entries
      .filter(({ file }) => !staying.some(({ knob }) => knob.file === file))
      .sort((a, b) => rises(a) - rises(b))
      .map((entry) => (entry.fallback === undefined ? entry : { ...entry, original: String(entry.fallback) }));
  }
}
