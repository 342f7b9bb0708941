// Every message costs CPU on a host that is meant to save it, so heartbeats are slow and a disconnect does the fast work.

export const HEARTBEAT_MS = 500;
export const LEARNER_HEARTBEAT_MS = 5000;
/** Three heartbeats may be lost before the first voter gives its leader up. */
export const ELECTION_TIMEOUT_MS = 2000;
export const LEARNER_TIMEOUT_MS = 3 * LEARNER_HEARTBEAT_MS + HEARTBEAT_MS;
/** A voter that heard its leader this recently helps no rival. */
export const LEADER_STICKINESS_MS = 1400;
/** The head start that a voter has over the next in rank: enough for a pre-vote, so that votes do not split. */
export const STAGGER_MS = 60;
/** The wait after a failed pre-vote or vote doubles from the first to the last. */
export const FIRST_RETRY_MS = 150;
export const LAST_RETRY_MS = 1000;
/** A leader that no quorum has answered for this long resigns. */
export const QUORUM_TIMEOUT_MS = 2500;
export const TRANSFER_TIMEOUT_MS = 1000;
/** A timer this late means that this process stood still, so the silence may be its own. */
export const STALL_MS = 250;
