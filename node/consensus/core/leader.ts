import { encode } from 'cborg';
import { applyChange, isQuorum, quorumValue, votersOf, type MembershipChange } from './members.ts';
import { MAX_PAYLOAD_BYTES, type MessageOf, type Payload, type Send } from './messages.ts';
import type { RaftLog } from './raft-log.ts';
import { HEARTBEAT_MS, LEARNER_HEARTBEAT_MS, TRANSFER_TIMEOUT_MS } from './timing.ts';

const MAX_UNCOMMITTED_ENTRIES = 1024;
const MAX_REMEMBERED_PROPOSALS = 4096;
const NO_CHUNK = { index: 0, offset: 0 };

/** What a leader knows of one other member. */
export interface Progress {
  /** It is a member for certain once this index is committed. */
  readonly sinceIndex: number;
  /** Its log is known to match up to here. */
  match: number;
  /** The next append follows this index. */
  prev: number;
  /** The commit index that it was last told. */
  toldCommit: number;
  /** When the one unanswered delivery was sent. Until it is answered, heartbeats carry nothing. */
  awaitingMs: number | null;
  sentMs: number;
  /** When the latest message that it has answered was sent. */
  confirmedMs: number;
  /** When it last answered, or else when this leader first knew of it. */
  heardMs: number;
  chunk: { index: number; offset: number };
}

export interface LeaderContext {
  readonly id: string;
  readonly log: RaftLog;
  readonly send: Send;
  reaches(id: string): boolean;
}

/** One term of leadership: replication, commitment and handing over. */
export class RaftLeader {
  readonly progress = new Map<string, Progress>();
  readonly #raft: LeaderContext;
  readonly #log: RaftLog;
  readonly #term: number;
  #handover: { to: string; untilMs: number } | null = null;
  /** The latest, so that one that arrives twice is appended once. */
  #proposals = new Set<string>();
  #encoded: { index: number; bytes: Uint8Array } | null = null;

  constructor(raft: LeaderContext, term: number, nowMs: number) {
    this.#raft = raft;
    this.#log = raft.log;
    this.#term = term;
    this.#track(nowMs);
    this.#append({ kind: 'noop' }, nowMs);
    this.#replicate(nowMs);
  }

  /** Whether an entry of this term is committed, and with it everything that earlier leaders committed (8). */
  get established(): boolean {
    return this.#log.termAt(this.#log.commit) === this.#term;
  }

  /** One change at a time, and none before this term has a committed entry, lest two disjoint majorities arise. */
  get mayChange(): boolean {
    return this.established && this.#log.membersIndex <= this.#log.commit && this.#handover === null;
  }

  /** The latest time as of which a quorum is known to have followed this leader. */
  confirmedMs(nowMs: number): number {
    return this.#quorumValue(nowMs, ({ confirmedMs }) => confirmedMs);
  }

  /** False if the entry was not appended. */
  propose(payload: Extract<Payload, { kind: 'command' }>, nowMs: number): boolean {
    const log = this.#log;
    if (this.#handover !== null || log.lastIndex - log.commit >= MAX_UNCOMMITTED_ENTRIES) return false;
    if (this.#proposals.has(payload.proposal)) return true;
    if (this.#proposals.size >= MAX_REMEMBERED_PROPOSALS)
      this.#proposals = new Set([...this.#proposals].slice(MAX_REMEMBERED_PROPOSALS / 2));
    this.#proposals.add(payload.proposal);
    this.#append(payload, nowMs);
    return true;
  }

  /** False if it is too early, or if the change is not safe. A leader hands over rather than unseat itself. */
  change(change: MembershipChange, nowMs: number): boolean {
    const [before, after] = [this.#log.voters, votersOf(applyChange(this.#log.members, change))];
    const moved = [...before, ...after].filter((id) => before.includes(id) !== after.includes(id));
    if (!this.mayChange || moved.length > 1 || !after.includes(this.#raft.id)) return false;
    this.#append({ kind: 'members', ...change }, nowMs);
    return true;
  }

  /** Takes no more entries, and tells the fittest voter to take over once it has them all (thesis 3.10). */
  handOver(nowMs: number, wanted?: string): string | null {
    const [fittest] = [...this.progress]
      .filter(([id]) => this.#log.voters.includes(id) && this.#raft.reaches(id) && (wanted ?? id) === id)
      .filter(([, { confirmedMs }]) => nowMs - confirmedMs < 3 * HEARTBEAT_MS)
      .sort(([, a], [, b]) => b.match - a.match || b.confirmedMs - a.confirmedMs);
    if (fittest === undefined) return null;
    const [to, progress] = fittest;
    this.#handover = { to, untilMs: nowMs + TRANSFER_TIMEOUT_MS };
    // It is told when it answers, so that a voter that has just frozen does not depose a later leader on waking.
    this.#deliver(to, progress, nowMs);
    return to;
  }

  heartbeat(nowMs: number): void {
    if (this.#handover !== null && nowMs >= this.#handover.untilMs) this.#handover = null;
    for (const [id, progress] of this.progress) {
      const urgent = this.#log.voters.includes(id) || progress.awaitingMs !== null;
      if (urgent || nowMs - progress.sentMs >= LEARNER_HEARTBEAT_MS) this.greet(id, nowMs);
    }
  }

  /** A heartbeat to one member, now. */
  greet(id: string, nowMs: number): void {
    const progress = this.progress.get(id);
    if (progress !== undefined) this.#deliver(id, progress, nowMs);
  }

  answered(from: string, reply: MessageOf<'appended' | 'pieced'>, nowMs: number): void {
    const progress = this.progress.get(from);
    if (progress === undefined || reply.sentMs > nowMs) return;
    progress.heardMs = nowMs;
    progress.confirmedMs = Math.max(progress.confirmedMs, reply.sentMs);
    const current = reply.sentMs >= (progress.awaitingMs ?? -Infinity);
    if (current) progress.awaitingMs = null;

    if (reply.type === 'pieced') {
      if (current) progress.chunk = { index: reply.index, offset: reply.offset };
    } else if (reply.ok && reply.index <= this.#log.lastIndex) {
      progress.match = Math.max(progress.match, reply.index);
      progress.prev = Math.max(progress.prev, progress.match);
      this.#commit(nowMs);
    } else if (current) {
      // Below `match` only if the refusal is late, or the member's disk was rolled back. Sending again suits both.
      progress.prev = Math.min(progress.prev, reply.index);
      progress.match = Math.min(progress.match, progress.prev);
      progress.toldCommit = 0;
    }

    if (this.#handover?.to === from && progress.match === this.#log.lastIndex) {
      this.#raft.send(from, { type: 'take-over', term: this.#term });
    } else this.#update(from, progress, nowMs);
  }

  reachesQuorum(): boolean {
    return isQuorum(this.#log.voters, (id) => this.#raft.reaches(id));
  }

  #quorumValue(own: number, valueOf: (progress: Progress) => number): number {
    return quorumValue(this.#log.voters, (id) => {
      const progress = this.progress.get(id);
      return progress === undefined ? own : valueOf(progress);
    });
  }

  #append(payload: Payload, nowMs: number): void {
    this.#log.merge([{ index: this.#log.lastIndex + 1, term: this.#term, payload }]);
    if (payload.kind === 'members') this.#track(nowMs);
    this.#commit(nowMs);
    this.#replicate(nowMs);
  }

  #track(nowMs: number): void {
    const others = new Set(this.#log.members.map(({ id }) => id).filter((id) => id !== this.#raft.id));
    for (const id of this.progress.keys()) if (!others.has(id)) this.progress.delete(id);
    for (const id of others) {
      if (this.progress.has(id)) continue;
      const times = { awaitingMs: null, sentMs: -Infinity, confirmedMs: -Infinity, heardMs: nowMs };
      const indices = { sinceIndex: this.#log.membersIndex, match: 0, prev: this.#log.lastIndex, toldCommit: 0 };
      this.progress.set(id, { ...indices, ...times, chunk: NO_CHUNK });
    }
  }

  #commit(nowMs: number): void {
    const index = this.#quorumValue(this.#log.lastIndex, ({ match }) => match);
    // Counting replicas commits only an entry of this term (5.4.2).
    if (index <= this.#log.commit || this.#log.termAt(index) !== this.#term) return;
    this.#log.commit = index;
    this.#replicate(nowMs);
  }

  #replicate(nowMs: number): void {
    for (const [id, progress] of this.progress) this.#update(id, progress, nowMs);
  }

  /** A learner gets an entry once it is committed, which takes one message instead of two. */
  #dueIndex(id: string): number {
    return this.#log.voters.includes(id) ? this.#log.lastIndex : this.#log.commit;
  }

  #update(id: string, progress: Progress, nowMs: number): void {
    if (progress.awaitingMs !== null) return;
    const behind = progress.prev < this.#dueIndex(id) || progress.toldCommit < this.#log.commit;
    if (behind) this.#deliver(id, progress, nowMs);
  }

  #deliver(id: string, progress: Progress, nowMs: number): void {
    // An applicant that was greeted, and whose admission was then lost, would take itself for removed.
    const admitted = progress.sinceIndex <= this.#log.commit || this.#log.voters.includes(id);
    if (!admitted || !this.#raft.reaches(id)) return;
    const empty = progress.awaitingMs !== null;
    const [term, sentMs] = [this.#term, nowMs];
    const { commit, snapshot } = this.#log;
    const prevTerm = this.#log.termAt(progress.prev);
    progress.sentMs = nowMs;

    if (prevTerm === null) {
      const { index } = snapshot;
      if (this.#encoded?.index !== index) this.#encoded = { index, bytes: encode(snapshot) };
      const offset = progress.chunk.index === index ? progress.chunk.offset : 0;
      const bytes = this.#encoded.bytes.subarray(offset, empty ? offset : offset + MAX_PAYLOAD_BYTES);
      progress.awaitingMs ??= nowMs;
      this.#raft.send(id, {
        type: 'piece',
        term,
        sentMs,
        index,
        offset,
        totalBytes: this.#encoded.bytes.length,
        bytes,
      });
      return;
    }
    const entries = empty ? [] : this.#log.page(progress.prev, this.#dueIndex(id));
    if (entries.length > 0 || progress.toldCommit < commit) progress.awaitingMs ??= nowMs;
    if (!empty) progress.toldCommit = commit;
    this.#raft.send(id, { type: 'append', term, sentMs, prevIndex: progress.prev, prevTerm, entries, commit });
  }
}
