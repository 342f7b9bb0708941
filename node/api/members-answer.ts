// The JSON of the membership routes, apart from the internal types so that it stays stable.

export interface MemberAnswer {
  readonly name: string;
  readonly id: string;
  readonly address: string;
  readonly role: 'voter' | 'learner';
  readonly leader: boolean;
  /** Whether the agent that answered is linked to it. Null where it does not try to be: only the leader links to all. */
  readonly connected: boolean | null;
}

export interface MembersAnswer {
  readonly self: string;
  readonly leader: string | null;
  readonly term: number;
  /** Why the agent that answered takes no part in the cluster, if it knows. */
  readonly problem: string | null;
  readonly members: readonly MemberAnswer[];
}
