import type { Entry } from './messages.ts';
import type { Raft } from './raft.ts';

const MAX_PENDING_PROPOSALS = 256;
const RESEND_MS = 1000;

export interface ProposalOutcome {
  readonly proposal: string;
  /** Null once it is committed and applied; otherwise why its fate is unknown. */
  readonly failure: string | null;
}

/** This member's own proposals, until they are applied, each at most once. */
export class Proposals {
  /** `term` is the only term in which it can have been appended; null while it is unsent. */
  readonly #pending = new Map<string, { command: Uint8Array; term: number | null; sentMs: number }>();
  #outcomes: ProposalOutcome[] = [];

  add(proposal: string, command: Uint8Array): void {
    if (this.#pending.size < MAX_PENDING_PROPOSALS) this.#pending.set(proposal, { command, term: null, sentMs: 0 });
    else this.#outcomes.push({ proposal, failure: `${MAX_PENDING_PROPOSALS} changes already wait for a leader` });
  }

  withdraw(proposal: string): void {
    this.#pending.delete(proposal);
  }

  flush(raft: Raft, nowMs: number): void {
    const { leader, leaderId, term } = raft;
    if (leaderId === null) return;
    for (const [proposal, pending] of this.#pending) {
      // Within a term the leader drops repeats, so one that the network may have lost is safe to send again.
      const overdue = leader === null && pending.term === term && nowMs - pending.sentMs >= RESEND_MS;
      if (pending.term !== null && !overdue) continue;
      const { command } = pending;
      if (leader === null) raft.send(leaderId, { type: 'forward', term, proposal, command });
      else if (!leader.propose({ kind: 'command', proposal, command }, nowMs)) return;
      [pending.term, pending.sentMs] = [term, nowMs];
    }
  }

  applied({ term, payload }: Entry): void {
    if (payload.kind === 'command' && this.#pending.delete(payload.proposal)) {
      this.#outcomes.push({ proposal: payload.proposal, failure: null });
    }
    // Terms never fall along the log, so what was sent in an earlier one and has not been applied never will be.
    for (const pending of this.#pending.values()) if (pending.term !== null && pending.term < term) pending.term = null;
  }

  /** The log was replaced, and does not show whether those that were sent are in it. */
  lostTrack(): void {
    for (const [proposal, { term }] of this.#pending) {
      if (term === null) continue;
      this.#pending.delete(proposal);
      this.#outcomes.push({ proposal, failure: 'this agent fell behind the leader before it saw the change commit' });
    }
  }

  abandon(failure: string): void {
    for (const proposal of this.#pending.keys()) this.#outcomes.push({ proposal, failure });
    this.#pending.clear();
  }

  takeOutcomes(): ProposalOutcome[] {
    return this.#outcomes.splice(0);
  }
}
