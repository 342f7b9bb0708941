/** A member this new gives way to an older cluster, since its own may have been founded in ignorance of that one. */
const SETTLE_MS = 60_000;
const ORDINARY_WAIT_MS = 5000;

/** What this run of the agent has had to do with its cluster. None of it is stored, so a restart asks afresh. */
export class MemberStanding {
  /** When the agent started, or last dropped its log. */
  readonly sinceMs: number;
  #stage: 'new' | 'served' | 'removed' = 'new';
  #joinedMs = -Infinity;
  #refusal: string | null = null;
  #wait: string | null = null;

  constructor(nowMs: number) {
    this.sinceMs = nowMs;
  }

  get served(): boolean {
    return this.#stage !== 'new';
  }

  get removed(): boolean {
    return this.#stage === 'removed';
  }

  /** Why this agent is not in the cluster, as far as it knows. */
  get obstacle(): string | null {
    return this.#refusal ?? this.#wait;
  }

  /** 0 for a lone agent, 1 for a recent member of a larger cluster, 2 for a settled one. */
  seniority(memberCount: number, nowMs: number): number {
    return memberCount <= 1 ? 0 : nowMs - this.#joinedMs < SETTLE_MS ? 1 : 2;
  }

  /** True once the wait is long enough to report. */
  waits(reason: string, nowMs: number): boolean {
    if (nowMs - this.sinceMs > ORDINARY_WAIT_MS) this.#wait = reason;
    return this.#wait !== null;
  }

  joined(nowMs: number): void {
    this.#joinedMs = nowMs;
    this.#wait = null;
  }

  serves(): void {
    this.#stage = 'served';
    this.#refusal = null;
  }

  refused(reason: string, removed: boolean): void {
    this.#refusal = reason;
    if (removed) this.#stage = 'removed';
  }
}
