import { decodeAs } from './codec.ts';
import { snapshotSchema, type Message, type MessageOf } from './messages.ts';
import type { RaftLog } from './raft-log.ts';

/** A follower's side of replication. The caller has checked that each message is from the current term's leader. */
export class Follower {
  /** The highest index that any leader has said is committed. */
  toldCommit = 0;
  readonly #log: RaftLog;
  #partial: { key: string; bytes: Uint8Array; offset: number } | null = null;

  constructor(log: RaftLog) {
    this.#log = log;
  }

  append({ term, sentMs, prevIndex, prevTerm, entries, commit }: MessageOf<'append'>): Message {
    const log = this.#log;
    this.toldCommit = Math.max(this.toldCommit, commit);
    const matches = prevIndex < log.commit || log.termAt(prevIndex) === prevTerm;
    if (!matches || entries.some(({ index }, i) => index !== prevIndex + 1 + i)) {
      // What is committed matches for certain, and the rest is short, so one refusal finds the place.
      const index = prevIndex > log.lastIndex ? log.lastIndex : log.commit;
      return { type: 'appended', term, sentMs, ok: false, index };
    }
    log.merge(entries);
    const index = prevIndex + entries.length;
    log.commit = Math.max(log.commit, Math.min(commit, index));
    return { type: 'appended', term, sentMs, ok: true, index };
  }

  snapshotChunk({ term, sentMs, index, offset, totalBytes, bytes }: MessageOf<'piece'>): Message {
    this.toldCommit = Math.max(this.toldCommit, index);
    const done: Message = { type: 'appended', term, sentMs, ok: true, index };
    if (index <= this.#log.commit) return done;

    const key = `${term} ${index} ${totalBytes}`;
    if (this.#partial?.key !== key) this.#partial = { key, bytes: new Uint8Array(totalBytes), offset: 0 };
    const partial = this.#partial;
    if (offset === partial.offset && offset + bytes.length <= totalBytes) {
      partial.bytes.set(bytes, offset);
      partial.offset += bytes.length;
    }
    if (partial.offset < totalBytes) return { type: 'pieced', term, sentMs, index, offset: partial.offset };

    this.#partial = null;
    const snapshot = decodeAs(snapshotSchema, partial.bytes);
    if (snapshot?.index !== index) return { type: 'pieced', term, sentMs, index, offset: 0 };
    this.#log.adopt(snapshot);
    return done;
  }
}
