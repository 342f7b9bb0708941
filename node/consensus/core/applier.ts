import { encode } from 'cborg';
import type * as z from 'zod';
import type { StateMachine } from '../../model/state-machine.ts';
import { decodeAs } from './codec.ts';
import { applyChange, type MemberRecord } from './members.ts';
import { sizeBytes, type Entry, type Snapshot } from './messages.ts';

/** A snapshot is due after this many entries, or once they outweigh both this and the last snapshot. */
export const COMPACT_ENTRIES = 512;
const COMPACT_BYTES = 1024 * 1024;
/** A snapshot would drop for good what only a newer version can read, so it is put off by this factor. */
const UPGRADE_PATIENCE = 16;

/** The state and the membership as of one index of the log. */
export class Applier<State, Command> {
  index = 0;
  term = 0;
  state: State;
  members: readonly MemberRecord[] = [];
  readonly #machine: StateMachine<State, Command>;
  readonly #complain: (text: string) => void;
  #bytesSinceSnapshot = 0;
  /** The log holds something that `state` lacks. */
  #incomplete = false;

  constructor(machine: StateMachine<State, Command>, complain: (text: string) => void) {
    this.#machine = machine;
    this.#complain = complain;
    this.state = machine.initial;
  }

  restore(snapshot: Snapshot): void {
    const { initial, stateSchema } = this.#machine;
    this.#incomplete = false;
    const state = snapshot.state.length === 0 ? initial : this.#read(stateSchema, snapshot.state, snapshot.index);
    this.state = state ?? initial;
    ({ index: this.index, term: this.term, members: this.members } = snapshot);
    this.#bytesSinceSnapshot = 0;
  }

  apply(entry: Entry): void {
    const { payload } = entry;
    if (payload.kind === 'members') this.members = applyChange(this.members, payload);
    if (payload.kind === 'command') {
      const command = this.#read(this.#machine.commandSchema, payload.command, entry.index);
      if (command !== undefined) this.state = this.#machine.apply(this.state, command);
    }
    ({ index: this.index, term: this.term } = entry);
    this.#bytesSinceSnapshot += sizeBytes(entry);
  }

  outgrew(last: Snapshot, entries: number): boolean {
    const patience = this.#incomplete ? UPGRADE_PATIENCE : 1;
    const heavy = this.#bytesSinceSnapshot > patience * Math.max(COMPACT_BYTES, last.state.length);
    return this.index > last.index && (heavy || this.index - last.index >= patience * entries);
  }

  snapshot(): Snapshot {
    if (this.#incomplete) {
      this.#complain('Dropping what this version cannot read; delete dataDir/raft when you upgrade this agent');
    }
    this.#incomplete = false;
    this.#bytesSinceSnapshot = 0;
    return { index: this.index, term: this.term, members: this.members, state: encode(this.state) };
  }

  #read<Value>(schema: z.ZodType<Value>, bytes: Uint8Array, index: number): Value | undefined {
    const value = decodeAs(schema, bytes);
    // A schema drops the fields that it does not know, which leaves less to encode.
    if (value !== undefined && encode(value).length >= bytes.length) return value;
    if (!this.#incomplete) this.#complain(`This version cannot read all of log entry ${index}; upgrade this agent`);
    this.#incomplete = true;
    return value;
  }
}
