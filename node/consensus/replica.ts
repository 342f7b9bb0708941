import type { Peer } from '../model/peer.ts';

export interface Member extends Peer {
  readonly role: 'voter' | 'learner';
}

export interface Leadership {
  readonly term: number;
  /** Null while none is known. */
  readonly leader: Peer | null;
}

/** This agent's part in Raft: the pure core, its store and its timers. */
export interface Replica<State, Command> {
  /** All committed commands, applied. After a restart, as much as this host's own store knows to be committed. */
  readonly state: State;
  /** Empty until the cluster is founded or this agent is admitted. The same array until membership changes. */
  readonly members: readonly Member[];
  readonly leadership: Leadership;
  /**
   * How long ago a quorum last confirmed this agent as leader. Null unless it leads, is connected to a quorum, and has
   * committed an entry in its term, so that `state` is up to date.
   */
  quorumAgeMs(): number | null;
  /** From any member. Resolves once the command is committed and applied here; on rejection it may still commit. */
  propose(command: Command, signal: AbortSignal): Promise<void>;
  /** Called after `state`, `members` or `leadership` changed, and when a new leader's `quorumAgeMs` gets a value. */
  watch(listener: () => void): void;
  /** After the mesh has started. */
  start(): void;
  /** Before the mesh stops. A leader hands over first. */
  stop(): Promise<void>;
}
