import type { Envelope } from './envelope.ts';
import type { ProposalOutcome } from './proposals.ts';
import type { LogChanges } from './raft-log.ts';
import type { Head, Write } from './stored.ts';

/** Beyond this, while a write hangs, messages are dropped as a network might drop them. */
const MAX_MESSAGES = 20_000;
const MAX_REMEMBERED_NOTES = 64;

/** A line for the log. */
export interface Note {
  readonly level: 'info' | 'warn' | 'error';
  readonly text: string;
}

export interface Batch {
  /** First. Nothing else in the batch, nor the participant's state as of the batch, may be let out until it is done. */
  readonly write: Write | null;
  readonly messages: readonly { readonly peerId: string; readonly envelope: Envelope }[];
  readonly outcomes: readonly ProposalOutcome[];
  readonly notes: readonly Note[];
}

/** Gathers a participant's effects into batches. */
export class Outbox {
  readonly #messages: { peerId: string; envelope: Envelope }[] = [];
  readonly #notes: Note[] = [];
  readonly #complaints = new Set<string>();
  #written: Head;

  constructor(written: Head) {
    this.#written = written;
  }

  send(peerId: string, envelope: Envelope): void {
    if (this.#messages.length < MAX_MESSAGES) this.#messages.push({ peerId, envelope });
  }

  /** A complaint is made once, since its cause is met again with every retry. */
  note(level: Note['level'], text: string): void {
    if (this.#complaints.has(text) || this.#notes.length >= MAX_REMEMBERED_NOTES) return;
    if (this.#complaints.size >= MAX_REMEMBERED_NOTES) this.#complaints.clear();
    if (level !== 'info') this.#complaints.add(text);
    this.#notes.push({ level, text });
  }

  take(head: Head, log: LogChanges | null, outcomes: readonly ProposalOutcome[]): Batch {
    const last = this.#written;
    const sync = log !== null || head.term !== last.term || head.vote !== last.vote;
    const write = sync || head.commit !== last.commit ? { head, log, sync } : null;
    this.#written = head;
    return { write, messages: this.#messages.splice(0), outcomes, notes: this.#notes.splice(0) };
  }
}
