// How long it takes until a job's figures show what a cap did, and whether that is soon enough to cap at all.

/** Figures that come within this many intervals are as fresh as the control loop can use. */
const PROMPT_INTERVALS = 2.5;

export interface Feedback {
  /** From a change in the job until a reading shows it, at worst: the time between readings, plus their age on arrival. */
  readonly feedbackSeconds: number;
  readonly maxDelaySeconds: number;
  readonly intervalMs: number;
}

/** A job can miss its objective before figures this slow show any sign of it. */
export function isTooSlow({ feedbackSeconds, maxDelaySeconds, intervalMs }: Feedback): boolean {
  return feedbackSeconds > Math.max(maxDelaySeconds, (PROMPT_INTERVALS * intervalMs) / 1000);
}
