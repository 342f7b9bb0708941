// The JSON of /v1/tokens. Programs depend on it: add fields, and change none.

/** A host needs a token of each of its jobs to lower its cap. */
export interface JobTokensAnswer {
  readonly name: string;
  /** Each interval: one for each host while the job is healthy, half of that while it is strained, and else none. */
  readonly minted: number;
  /** Since this leader first heard of the job. */
  readonly granted: number;
  /** Hosts that asked to lower their caps in the last interval, and got no token. */
  readonly waiting: number;
}

export interface TokensAnswer {
  readonly leader: string | null;
  /** Null if the leader could not be asked, and then `problem` says why. */
  readonly jobs: readonly JobTokensAnswer[] | null;
  readonly problem: string | null;
}
