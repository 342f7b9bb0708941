import type { Replica } from '../consensus/replica.ts';
import type { SharedCommand, SharedState } from '../control/shared-state.ts';

/** Long enough for an election in between. */
const COMMIT_TIMEOUT_MS = 5000;

/** For a loop, which has no caller to give it a deadline. On rejection the command may still commit. */
export function commitInTime(
  replica: Pick<Replica<SharedState, SharedCommand>, 'propose'>,
  command: SharedCommand,
): Promise<void> {
  return replica.propose(command, AbortSignal.timeout(COMMIT_TIMEOUT_MS));
}
