import { lowest } from '../model/bounds.ts';
import { codeOf } from '../model/errors.ts';
import type { Driver, Knob, KnobValues } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import { KnobState, type LimitState } from './knob-state.ts';
import { Leftovers } from './leftovers.ts';
import type { Sysfs } from './ports.ts';
import { RequestState } from './request-state.ts';
import { type Safekeepers, Safekeeping } from './safekeeping.ts';
import { isOffline } from './write-limit.ts';

export interface ForeignWrite {
  readonly file: string;
  readonly from: number;
  readonly to: number;
}

type Changes = ReadonlyMap<LimitState, number | null>;

/** All of a driver's knobs. It never writes one before the way back is in safekeeping. */
export class Ledger implements KnobValues {
  readonly driver: Driver;
  readonly leftovers: Leftovers;
  readonly #files: Sysfs;
  /** An offline policy has none. */
  readonly #states = new Map<Knob, LimitState>();
  /** Those that we may write, in the order of restoring. */
  #undoOrder: readonly LimitState[] = [];
  readonly #safekeeping: Safekeeping;

  /** `inherited` is what an earlier run or ledger has on record, if anything. */
  constructor(files: Sysfs, driver: Driver, keepers: Safekeepers, inherited: readonly JournalEntry[] | null) {
    // A probe cannot see past such a limit, so it would lose an administrator's.
    if (driver.masked?.()) throw new Error("the kernel's cooling or the platform's limit hides the original limits");
    this.driver = driver;
    this.#files = files;
    this.leftovers = new Leftovers(files, inherited ?? []);
    this.#safekeeping = new Safekeeping(keepers, inherited !== null);
    for (const knob of driver.knobs) this.#whileOnline(knob, () => this.#open(knob));
  }

  /** Whether anything of ours is in force, or still recorded as such. */
  get outstanding(): boolean {
    return !this.#safekeeping.empty || this.writing;
  }

  /** Whether one of the driver's files holds a value of ours. */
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

  /** How to undo all that is in force, and `next` if that is about to be written. */
  entries(next?: Changes): JournalEntry[] {
    return [...this.#undoOrder.flatMap((state) => state.entry(next?.get(state)) ?? []), ...this.leftovers.entries];
  }

  /** Reads every file. */
  inspect(): ForeignWrite[] {
    const changes: ForeignWrite[] = [];
    for (const knob of this.driver.masked?.() ? [] : this.driver.knobs) {
      this.#whileOnline(knob, () => {
        const state = this.#states.get(knob) ?? this.#open(knob);
        const from = state.present;
        if (state.inspect()) changes.push({ file: knob.file, from, to: state.present });
      });
    }
    return changes;
  }

  /** No limit goes above `bound`, whose values also take the originals' place when the guardian steps in. */
  apply(values: ReadonlyMap<Knob, number>, bound?: ReadonlyMap<Knob, number>): void {
    for (const state of this.#undoOrder) state.fallback = state.target(bound?.get(state.knob));
    const targetOf = (state: LimitState): number | null =>
      state.target(lowest(values.get(state.knob), bound?.get(state.knob)) ?? undefined);
    this.#probe(targetOf);
    const targets = new Map(this.#undoOrder.map((state) => [state, targetOf(state)]));
    const changes = [...targets].filter(([state, target]) => !state.isAt(target)).reverse();
    if (changes.length > 0) this.#announce(new Map(changes));
    // Limits fall before others rise, so that their sum never overshoots.
    const turn = ([{ knob, present }, target]: [LimitState, number | null]): number =>
      knob.role === 'limit' ? Number((target ?? Infinity) > present) : 2;
    try {
      for (const [state, target] of changes.sort((a, b) => turn(a) - turn(b)))
        this.#whileOnline(state.knob, () => (target === null ? state.restore() : state.write(target)));
      this.leftovers.undo();
    } finally {
      // After a failure too: another writer's value within the range of a write that never took would pass for ours.
      this.#record();
    }
  }

  /** Tries every file, and then throws the first failure, if any. What failed stays in safekeeping. */
  restore(): void {
    // A value that cannot be read or probed may well be ours.
    for (const state of this.driver.masked?.() ? [] : this.#undoOrder) if (state.ours) failureOf(() => state.inspect());
    failureOf(() => this.#probe(() => null));
    const failures = this.#undoOrder.flatMap((state) => {
      state.fallback = null;
      const failure = failureOf(() => this.#whileOnline(state.knob, () => state.restore()));
      if (codeOf(failure[0]) !== 'ENOENT') return failure;
      this.#close(state.knob);
      return [];
    });
    this.leftovers.undo();
    this.#record();
    if (failures.length > 0) throw failures[0];
  }

  /** Learns whose the low readings are that stand in the way. All probes share one wait. */
  #probe(targetOf: (state: LimitState) => number | null): void {
    const probes = new Map<RequestState, number>();
    for (const state of this.#undoOrder) {
      if (!(state instanceof RequestState)) continue;
      const value = state.probeFor(targetOf(state));
      if (value !== null) probes.set(state, value);
    }
    if (probes.size === 0 || this.driver.masked?.()) return;
    this.#announce(probes);
    const written: RequestState[] = [];
    try {
      for (const [state, value] of probes) {
        this.#whileOnline(state.knob, () => {
          state.write(value);
          written.push(state);
        });
      }
    } finally {
      this.#files.awaitRequests();
      for (const state of written) this.#whileOnline(state.knob, () => state.concludeProbe());
    }
  }

  #whileOnline(knob: Knob, act: () => unknown): void {
    try {
      act();
    } catch (error) {
      if (!isOffline(knob.file, error)) throw error;
      this.#close(knob);
    }
  }

  #open(knob: Knob): LimitState {
    const state = knob.steps ? new RequestState(this.#files, knob, knob.steps) : new KnobState(this.#files, knob);
    const entry = knob.role === 'watched' ? undefined : this.leftovers.take(knob.file);
    if (entry) state.inherit(entry);
    this.#states.set(knob, state);
    this.#sort();
    return state;
  }

  #close(knob: Knob): void {
    this.leftovers.add(this.#states.get(knob)?.entry() ?? null);
    if (this.#states.delete(knob)) this.#sort();
  }

  #sort(): void {
    const writable = this.driver.knobs.filter(({ role }) => role !== 'watched');
    this.#undoOrder = writable.flatMap((knob) => this.#states.get(knob) ?? []).reverse();
  }

  #announce(next: Changes): void {
    // These originals are written back whatever the files hold, which a switch or a reading in doubt must never be.
    const unsafe = (state: LimitState): boolean =>
      state.knob.role === 'switch' || (state instanceof RequestState && state.inDoubt);
    const originals = this.#undoOrder
      .filter((state) => state.ours || next.has(state) || !unsafe(state))
      .map(({ knob, original }) => ({ file: knob.file, original: original.text }));
    this.#safekeeping.saveOriginals([...originals, ...this.leftovers.entries]);
    this.#record(next);
  }

  #record(next?: Changes): void {
    this.#safekeeping.record(this.entries(next), (file) =>
      this.#undoOrder.some(({ knob, fallback }) => knob.file === file && knob.role !== 'limit' && fallback !== null),
    );
  }
}

/** What `act` throws, as a list of one or none. */
function failureOf(act: () => unknown): unknown[] {
  try {
    act();
    return [];
  } catch (error) {
    return [error];
  }
}
