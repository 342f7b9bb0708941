import { arrivalOf } from '../../model/delay.ts';
import { clamp, round } from '../../model/numbers.ts';
import { FeedbackTime, isTooSlow } from '../feedback.ts';
import { LATE_LATENESS, showsDelay } from '../health.ts';
import type { JobInput } from '../load.ts';
import type { Observation } from '../strategy.ts';
import { LiftTest } from './lift-test.ts';

/** However old the figures, a step keeps this share of its length. */
const LEAST_STEP_SHARE = 0.25;

export const LIFT_TEST_REASON = 'the job runs without caps for a moment, to show that it keeps up';

/** What the evidence of all of a host's jobs allows in one interval. */
export interface Clearance {
  /** Why no cap may be set, or null. */
  refusal: string | null;
  /** What the evidence lacks, and the setting that would help. */
  caveat: string | undefined;
  /** This host wants all caps of its jobs lifted, to see whether the rate jumps. */
  testing: boolean;
  /** Such a test has just shown that the last cap held a job back. */
  testFailed: boolean;
  /** The jobs whose next reading should have come by now. */
  readonly overdueJobs: string[];
  /** Until then, no job can have become late since its last figures. */
  safeUntilMs: number;
  /** Of the job with the slowest figures. */
  feedbackMs: number;
  /** The share of its length that a step may have, for the age of the figures. */
  stepShare: number;
  /** As `Load` has them, with what is inferred for jobs that show no delay. */
  arrival: number;
  lateness: number;
}

interface Watched {
  readonly feedback: FeedbackTime;
  readonly test: LiftTest;
}

function tooSlowReason(job: JobInput, feedbackMs: number): string {
  const { reading, maxDelaySeconds, advice } = job;
  const figures = `${reading.job} has figures up to ${round(feedbackMs / 1000, feedbackMs < 5000 ? 1 : 0)} s old`;
  const blind = showsDelay(reading, job.intent) ? '' : ' and none of its delay';
  const remedy = advice ? `${advice.fresher}, or raise slo.maxDelay` : 'raise slo.maxDelay';
  return `${figures}${blind}, too old to keep it within ${maxDelaySeconds} s: ${remedy}`;
}

function blindCaveat({ reading, advice }: JobInput): string {
  const cause = `nothing shows the delay of ${reading.job}, so caps are lifted now and then to see that it keeps up`;
  return advice ? `${cause}: to save more, ${advice.delay}` : cause;
}

/** Decides whether there is evidence enough for a cap. It looks at each job alone, since a large one would hide a small one. */
export class Guard {
  readonly #intervalMs: number;
  readonly #jobs = new Map<string, Watched>();
  #wasAsked = false;
  #wasCapped = false;
  #assessedMs = Infinity;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** Called once an interval while the sources are good. */
  assess(observation: Observation): Clearance {
    const clearance: Clearance = {
      refusal: null,
      caveat: undefined,
      testing: false,
      testFailed: false,
      overdueJobs: [],
      safeUntilMs: Infinity,
      feedbackMs: 0,
      stepShare: 1,
      arrival: 0,
      lateness: observation.load.lateness,
    };
    for (const job of observation.jobs) this.#assessJob(job, observation, clearance);
    this.#assessedMs = observation.nowMs;
    this.#wasAsked = observation.liftTest;
    this.#wasCapped = observation.capWatts !== null;
    return clearance;
  }

  #assessJob(job: JobInput, { nowMs, capWatts, liftTest }: Observation, clearance: Clearance): void {
    const { reading, maxDelaySeconds } = job;
    const { feedback, test } = this.#watched(reading.job);
    const [isNew, blind, intervalMs] = [
      feedback.observe(nowMs, reading),
      !showsDelay(reading, job.intent),
      this.#intervalMs,
    ];
    const overdue = !isNew && feedback.isOverdue(nowMs, intervalMs);
    if (overdue) clearance.overdueJobs.push(reading.job);
    clearance.safeUntilMs = Math.min(clearance.safeUntilMs, reading.toMs + LATE_LATENESS * maxDelaySeconds * 1000);
    clearance.feedbackMs = Math.max(clearance.feedbackMs, feedback.ms);
    // Timers are a little late, and that is no age.
    const staleSeconds = Math.max(0, feedback.ms - intervalMs * 1.5) / 1000;
    clearance.stepShare = Math.min(clearance.stepShare, clamp(1 - staleSeconds / maxDelaySeconds, LEAST_STEP_SHARE, 1));
    if (isTooSlow({ feedbackSeconds: feedback.ms / 1000, maxDelaySeconds, intervalMs, blind }))
      clearance.caveat = clearance.refusal = tooSlowReason(job, feedback.ms);
    if (!blind) {
      clearance.arrival += arrivalOf(reading);
      return;
    }

    const context = { nowMs, intervalMs, feedbackMs: feedback.ms, maxDelaySeconds, capped: capWatts !== null };
    // Another host's test serves this one too. The grant that told of it has lifted the cap already.
    if (liftTest && !this.#wasAsked && this.#wasCapped) test.start(nowMs, true);
    // A host that sees nothing asks for nothing, so the others may have capped meanwhile.
    if (overdue || nowMs - this.#assessedMs > intervalMs * 1.5) test.interrupt(nowMs + intervalMs);
    if (isNew && test.observe(reading, context)) clearance.testFailed = true;
    clearance.arrival += Math.max(arrivalOf(reading), test.inputRate ?? 0);
    clearance.lateness = Math.max(clearance.lateness, test.lateness(maxDelaySeconds));
    clearance.caveat ??= blindCaveat(job);
    if (!test.running) return;
    clearance.testing ||= test.inputRate !== null;
    clearance.refusal ??= LIFT_TEST_REASON;
  }

  #watched(name: string): Watched {
    const watched = this.#jobs.get(name) ?? { feedback: new FeedbackTime(), test: new LiftTest() };
    this.#jobs.set(name, watched);
    return watched;
  }
}
