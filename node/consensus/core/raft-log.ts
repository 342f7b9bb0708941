import { applyChange, votersOf, type MemberRecord } from './members.ts';
import { MAX_APPEND_ENTRIES, MAX_PAYLOAD_BYTES, sizeBytes, type Entry, type Snapshot } from './messages.ts';

/** Entries kept in memory behind a snapshot, so that a follower just behind does not need all of it. */
const TAIL_ENTRIES = 32;

export const NO_SNAPSHOT: Snapshot = { index: 0, term: 0, members: [], state: new Uint8Array() };

export interface LogChanges {
  /** Replaces the stored one, and every entry up to its index. */
  readonly snapshot: Snapshot | null;
  /** Each replaces the stored entry at its index. */
  readonly entries: readonly Entry[];
  /** Stored entries beyond it are void. */
  readonly lastIndex: number;
}

/** The log in memory, the membership that it implies, and what of it has yet to be stored. */
export class RaftLog {
  snapshot: Snapshot;
  commit: number;
  /** As of the last entry: a change counts from when it is appended (thesis 4.1). */
  members: readonly MemberRecord[] = [];
  voters: readonly string[] = [];
  /** The index of the last change of membership. */
  membersIndex = 0;
  #base: { index: number; term: number };
  #entries: Entry[];
  #unsavedFrom = Infinity;
  #snapshotUnsaved = false;

  constructor(snapshot: Snapshot, entries: readonly Entry[], commit: number) {
    this.snapshot = this.#base = snapshot;
    this.#entries = [...entries];
    this.commit = commit;
    this.#recount();
  }

  get lastIndex(): number {
    return this.#base.index + this.#entries.length;
  }

  get lastTerm(): number {
    return (this.#entries.at(-1) ?? this.#base).term;
  }

  /** Null beyond either end. */
  termAt(index: number): number | null {
    return index === this.#base.index ? this.#base.term : (this.#entries[index - this.#base.index - 1]?.term ?? null);
  }

  /** Those after `after`, up to and including `upTo`. */
  slice(after: number, upTo = this.lastIndex): Entry[] {
    return this.#entries.slice(Math.max(0, after - this.#base.index), Math.max(0, upTo - this.#base.index));
  }

  /** As `slice`, but no more than fit one message. */
  page(after: number, upTo: number): Entry[] {
    let bytes = 0;
    const entries = this.slice(after, Math.min(upTo, after + MAX_APPEND_ENTRIES));
    return entries.filter((entry, i) => (bytes += sizeBytes(entry)) <= MAX_PAYLOAD_BYTES || i === 0);
  }

  /** Positive if a log that ends so is more up to date than this one, negative if less (5.4.1). */
  compare({ lastTerm, lastIndex }: { lastTerm: number; lastIndex: number }): number {
    return lastTerm - this.lastTerm || lastIndex - this.lastIndex;
  }

  /** Takes entries that continue a matching prefix. Only a conflict cuts the log short (5.3). */
  merge(entries: readonly Entry[]): void {
    const first = entries.find(({ index, term }) => index > this.commit && this.termAt(index) !== term);
    if (first === undefined) return;
    const fresh = entries.slice(entries.indexOf(first));
    this.#entries.splice(first.index - this.#base.index - 1, Infinity, ...fresh);
    this.#unsavedFrom = Math.min(this.#unsavedFrom, first.index);
    if (first.index <= this.membersIndex || fresh.some(({ payload }) => payload.kind === 'members')) this.#recount();
  }

  /** Puts a snapshot in place of the entries that it covers; later ones stay only if they continue it (7). */
  adopt(snapshot: Snapshot): void {
    const continues = this.termAt(snapshot.index) === snapshot.term;
    const base = continues ? this.#entries[snapshot.index - TAIL_ENTRIES - this.#base.index - 1] : snapshot;
    if (base !== undefined) {
      this.#entries = continues ? this.slice(base.index) : [];
      this.#base = { index: base.index, term: base.term };
    }
    this.snapshot = snapshot;
    this.commit = Math.max(this.commit, snapshot.index);
    this.#snapshotUnsaved = true;
    this.#recount();
  }

  /** Null if nothing has changed since the last call. */
  takeChanges(): LogChanges | null {
    if (this.#unsavedFrom === Infinity && !this.#snapshotUnsaved) return null;
    const entries = this.slice(Math.max(this.#unsavedFrom - 1, this.snapshot.index));
    const snapshot = this.#snapshotUnsaved ? this.snapshot : null;
    this.#unsavedFrom = Infinity;
    this.#snapshotUnsaved = false;
    return { snapshot, entries, lastIndex: this.lastIndex };
  }

  #recount(): void {
    this.members = this.snapshot.members;
    this.membersIndex = this.snapshot.index;
    for (const { index, payload } of this.slice(this.snapshot.index)) {
      if (payload.kind !== 'members') continue;
      this.members = applyChange(this.members, payload);
      this.membersIndex = index;
    }
    this.voters = votersOf(this.members);
  }
}
