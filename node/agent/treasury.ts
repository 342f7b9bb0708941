import type { Arbiter, Authority } from '../control/arbiter.ts';
import type { Parts } from './parts.ts';

const COMMIT_TIMEOUT_MS = 3000;

/** Takes the leader's allotments to Raft, one at a time. */
export class Treasury {
  readonly #parts: Pick<Parts, 'replica'>;
  /** The version of the table on which the proposal under way is based. */
  #proposedOn: number | null = null;

  constructor(parts: Pick<Parts, 'replica'>) {
    this.#parts = parts;
  }

  step(arbiter: Arbiter, authority: Authority, tick: boolean): void {
    const { replica } = this.#parts;
    if (this.#proposedOn === authority.state.budget.version) return;
    const command = arbiter.allot(authority, replica.members, tick);
    if (!command) return;
    this.#proposedOn = command.base;
    // If this fails, the next step finds the same to do.
    const done = (): void => {
      if (this.#proposedOn === command.base) this.#proposedOn = null;
    };
    replica.propose(command, AbortSignal.timeout(COMMIT_TIMEOUT_MS)).then(done, done);
  }
}
