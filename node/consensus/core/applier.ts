import { encode } from 'cborg';
import type * as z from 'zod';
import { decodeAs } from './codec.ts';
import { applyChange, type Member } from './members.ts';
import { sizeBytes, type Entry, type Snapshot } from './messages.ts';

/** What Raft replicates beside membership. States are immutable values that CBOR can hold. */
export interface StateMachine<State, Command> {
  readonly initial: State;
  readonly stateSchema: z.ZodType<State>;
  readonly commandSchema: z.ZodType<Command>;
  apply(state: State, command: Command): State;
}

/** A snapshot is due after this many entries, or once they outweigh both this and the last snapshot. */
export const COMPACT_ENTRIES = 512;
const COMPACT_BYTES = 1024 * 1024;

/** The state and the membership as of one index of the log. */
export class Applier<State, Command> {
  index = 0;
  term = 0;
  state: State;
  members: readonly Member[] = [];
  readonly #machine: StateMachine<State, Command>;
  readonly #unreadable: (index: number) => void;
  #bytesSinceSnapshot = 0;

  constructor(machine: StateMachine<State, Command>, unreadable: (index: number) => void) {
    this.#machine = machine;
    this.#unreadable = unreadable;
    this.state = machine.initial;
  }

  restore(snapshot: Snapshot): void {
    const { initial, stateSchema } = this.#machine;
    const state = snapshot.state.length === 0 ? initial : decodeAs(stateSchema, snapshot.state);
    if (state === undefined) this.#unreadable(snapshot.index);
    this.state = state ?? initial;
    ({ index: this.index, term: this.term, members: this.members } = snapshot);
    this.#bytesSinceSnapshot = 0;
  }

  apply(entry: Entry): void {
    const { payload } = entry;
    if (payload.kind === 'members') this.members = applyChange(this.members, payload);
    if (payload.kind === 'command') {
      const command = decodeAs(this.#machine.commandSchema, payload.command);
      if (command === undefined) this.#unreadable(entry.index);
      else this.state = this.#machine.apply(this.state, command);
    }
    ({ index: this.index, term: this.term } = entry);
    this.#bytesSinceSnapshot += sizeBytes(entry);
  }

  outgrew(last: Snapshot, entries: number): boolean {
    const heavy = this.#bytesSinceSnapshot > Math.max(COMPACT_BYTES, last.state.length);
    return this.index > last.index && (heavy || this.index - last.index >= entries);
  }

  snapshot(): Snapshot {
    this.#bytesSinceSnapshot = 0;
    return { index: this.index, term: this.term, members: this.members, state: encode(this.state) };
  }
}
