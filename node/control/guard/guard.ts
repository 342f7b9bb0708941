import type { Decision } from '../../model/decision.ts';
import { arrivalOf } from '../../model/delay.ts';
import { clamp } from '../../model/numbers.ts';
import { isTooSlow } from '../feedback.ts';
import { LATE_LATENESS, showsDelay } from '../health.ts';
import type { DatedJob } from '../load.ts';
import type { Observation } from '../strategy.ts';
import { LiftTest } from './lift-test.ts';

/** However old the figures, a step keeps this share of its length. */
const LEAST_STEP_SHARE = 0.25;

/** What the evidence of all of a host's jobs allows in one interval. */
export interface Clearance {
  /** Why no cap may be set, or null. */
  refusal: Decision | null;
  /** What the evidence lacks, and the setting that would help. */
  caveat: Decision | undefined;
  /** This host wants all caps of its jobs lifted, to see whether the rate jumps. */
  testing: boolean;
  /** Such a test has just shown that the last cap held a job back. */
  testFailed: boolean;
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

/** Decides whether there is evidence enough for a cap. It looks at each job alone, since a large one would hide a small one. */
export class Guard {
  readonly #intervalMs: number;
  readonly #tests = new Map<string, LiftTest>();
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

  #assessJob(job: DatedJob, { nowMs, capWatts, liftTest }: Observation, clearance: Clearance): void {
    const { reading, maxDelaySeconds, advice, isNew, overdue, feedbackMs } = job;
    const [blind, intervalMs] = [!showsDelay(reading, job.intent), this.#intervalMs];
    clearance.safeUntilMs = Math.min(clearance.safeUntilMs, reading.toMs + LATE_LATENESS * maxDelaySeconds * 1000);
    clearance.feedbackMs = Math.max(clearance.feedbackMs, feedbackMs);
    // Timers are a little late, and that is no age.
    const staleSeconds = Math.max(0, feedbackMs - intervalMs * 1.5) / 1000;
    clearance.stepShare = Math.min(clearance.stepShare, clamp(1 - staleSeconds / maxDelaySeconds, LEAST_STEP_SHARE, 1));
    if (isTooSlow({ feedbackSeconds: feedbackMs / 1000, maxDelaySeconds, intervalMs, blind }))
      clearance.caveat = clearance.refusal = {
        kind: 'figures-too-old',
        job: reading.job,
        feedbackMs,
        maxDelaySeconds,
        blind,
        advice,
      };
    if (!blind) {
      clearance.arrival += arrivalOf(reading);
      return;
    }

    const test = this.#tests.get(reading.job) ?? new LiftTest();
    this.#tests.set(reading.job, test);
    const context = { nowMs, intervalMs, feedbackMs, maxDelaySeconds, capped: capWatts !== null };
    // Another host's test serves this one too. The grant that told of it has lifted the cap already.
    if (liftTest && !this.#wasAsked && this.#wasCapped) test.start(nowMs, true);
    // A host that sees nothing asks for nothing, so the others may have capped meanwhile.
    if (overdue || nowMs - this.#assessedMs > intervalMs * 1.5) test.interrupt(nowMs + intervalMs);
    if (isNew && test.observe(reading, context)) clearance.testFailed = true;
    clearance.arrival += Math.max(arrivalOf(reading), test.inputRate ?? 0);
    clearance.lateness = Math.max(clearance.lateness, test.lateness(maxDelaySeconds));
    clearance.caveat ??= { kind: 'delay-unseen', job: reading.job, advice };
    if (!test.running) return;
    clearance.testing ||= test.inputRate !== null;
    clearance.refusal ??= { kind: 'lift-test' };
  }
}
