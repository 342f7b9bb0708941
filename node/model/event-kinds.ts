/** Why a host's limit changed. */
export const EVENT_KINDS = {
  lower: 'the strategy lowered the cap',
  raise: 'the strategy raised the cap',
  allowance: "the host's share of the budget changed",
  cap: 'the strategy set a cap where there was none',
  lift: 'the strategy lifted the cap',
  lease: 'no leader renewed the lease',
  metrics: "the jobs' metrics were unknown",
  pause: 'the cluster or the host was paused',
  mode: 'the mode became observe, or a trial ended',
  verify: 'a verification window lifted the cap',
  ceiling: "the operator's or the battery's ceiling changed",
  stop: 'the agent stopped',
  restore: 'the limits were put back after a kill, a freeze or a reboot',
  fault: 'the hardware, the disk or another program got in the way',
} as const;

export type EventKind = keyof typeof EVENT_KINDS;

/** Why a cap was last changed, or why there may be none. */
export interface Cause {
  readonly kind: EventKind;
  readonly reason: string;
  readonly tokenSpent?: boolean;
}

/** These may come every interval. They are stored apart, so that they never push out the rest. */
export const ROUTINE_KINDS: readonly string[] = ['lower', 'raise', 'allowance'] satisfies EventKind[];

/** In a filter, every kind that is not routine. */
export const NOTABLE = 'notable';
