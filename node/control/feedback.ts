// How long it takes until a job's figures show what a cap did, and whether that is soon enough to cap at all.
import { quantile } from '../model/numbers.ts';
import type { JobReading } from '../model/readings.ts';

/** Figures that come within this many intervals are as fresh as the control loop can use. */
export const PROMPT_INTERVALS = 2.5;
/** Where no figure shows the delay, it takes a second reading to see that the first one fell. */
const BLIND_READINGS = 1.5;
/** The median of this many readings counts, so that one that comes late changes nothing. */
const REMEMBERED = 5;
const OVERDUE_FEEDBACKS = 1.25;

export interface Feedback {
  /** From a change in the job until a reading shows it, at worst: the time between readings, plus their age on arrival. */
  readonly feedbackSeconds: number;
  readonly maxDelaySeconds: number;
  readonly intervalMs: number;
  /** Some part of the job has no figure for its delay. */
  readonly blind?: boolean;
}

/** A job can miss its objective before figures this slow show any sign of it. */
export function isTooSlow({ feedbackSeconds, maxDelaySeconds, intervalMs, blind = false }: Feedback): boolean {
  if (blind) return feedbackSeconds * BLIND_READINGS > maxDelaySeconds;
  return feedbackSeconds > Math.max(maxDelaySeconds, (PROMPT_INTERVALS * intervalMs) / 1000);
}

/** Learns one job's feedback time from when its readings come. */
export class FeedbackTime {
  ms = 0;
  readonly #recentMs: number[] = [];
  #toMs: number | null = null;

  /** Called once an interval. Returns whether the reading is a new one. */
  observe(nowMs: number, { fromMs, toMs }: JobReading): boolean {
    if (toMs <= (this.#toMs ?? -Infinity)) return false;
    const waitedMs = nowMs - (this.#toMs ?? fromMs);
    this.#toMs = toMs;
    if (this.#recentMs.push(waitedMs) > REMEMBERED) this.#recentMs.shift();
    this.ms = quantile(this.#recentMs, 0.5) ?? waitedMs;
    return true;
  }

  /** A newer reading should have come by now, though the last is still within its `maxAge`. */
  isOverdue(nowMs: number, intervalMs: number): boolean {
    return nowMs - (this.#toMs ?? nowMs) > this.ms * OVERDUE_FEEDBACKS + intervalMs / 2;
  }
}
