import type { JobReading } from '../../model/readings.ts';
import { coversStep } from '../load.ts';

/** The debt that starts a test: this share of the objective, and never more than these seconds of input. */
const DEBT = { share: 0.3, mostSeconds: 2 };
/** The time from one test to the next: this many times the objective, within bounds that keep tests brief and regular. */
const PERIOD = { objectives: 15, leastFeedbacks: 8, mostMs: 120_000 };
/** A rate is measured over this many intervals, and a test lasts for at most this many such measurements. */
const MEASURED_INTERVALS = 1.75;
const MOST_MEASUREMENTS = 3;
/** A rate has jumped if it is higher by this share, and by this many times its usual change from reading to reading. */
const JUMP = { least: 0.05, overNoise: 3 };
/** The weight of a reading in the rate under the cap: lately, and in the long run. */
const WEIGHT = { lately: 0.5, lasting: 0.1 };

export interface TestContext {
  readonly nowMs: number;
  readonly intervalMs: number;
  readonly feedbackMs: number;
  readonly maxDelaySeconds: number;
  /** This host has a cap now. */
  readonly capped: boolean;
}

interface Test {
  liftedMs: number;
  /** The rate under the cap just before; null if there was no cap to blame. */
  readonly cappedRate: number | null;
  readonly whole: Count;
  latest: Count;
  measurements: number;
}

interface Count {
  records: number;
  seconds: number;
}

function add(count: Count, { throughput, fromMs, toMs }: JobReading): void {
  count.records += (throughput * (toMs - fromMs)) / 1000;
  count.seconds += (toMs - fromMs) / 1000;
}

/**
 * Evidence that a job keeps up, where no figure shows its delay. Under a cap, a job that is starved looks just like one
 * with less input. Only lifting the cap tells them apart: if the rate then jumps, the job was behind. So the input is
 * taken to be what the last test found, and all that the job has done less since then counts as a debt.
 */
export class LiftTest {
  /** Records a second that are taken to arrive; null until the job has been seen without a cap. */
  inputRate: number | null = null;
  #debtSeconds = 0;
  #lateRate = 0;
  #lastingRate = 0;
  #noise = 0;
  #testedMs = 0;
  #test: Test | null = null;

  get running(): boolean {
    return this.#test !== null;
  }

  /** The debt, scaled so that it starts a test at the same lateness whatever the objective. */
  lateness(maxDelaySeconds: number): number {
    return (DEBT.share * this.#debtSeconds) / mostDebtSeconds(maxDelaySeconds);
  }

  /** No host of the job has a cap from `liftedMs`. */
  start(liftedMs: number, wasCapped: boolean): void {
    this.#test ??= {
      liftedMs,
      cappedRate: wasCapped && this.inputRate !== null ? this.#lateRate : null,
      whole: { records: 0, seconds: 0 },
      latest: { records: 0, seconds: 0 },
      measurements: 0,
    };
  }

  /** A running test measures anew, from `liftedMs`. */
  interrupt(liftedMs: number): void {
    if (this.#test) Object.assign(this.#test, { liftedMs, latest: { records: 0, seconds: 0 } });
  }

  /** Takes each new reading. Returns true if a test has just shown that the cap held the job back. */
  observe(reading: JobReading, context: TestContext): boolean {
    if (this.#test) return this.#measure(this.#test, reading, context);
    if (this.inputRate === null) {
      this.start(context.capped ? context.nowMs : -Infinity, false);
      return this.observe(reading, context);
    }
    const { throughput, fromMs, toMs } = reading;
    // What shows of a surge may be no more than the cap lets through.
    const surges = throughput > Math.max(this.#lateRate, this.inputRate) * this.#jump;
    this.#noise += (Math.min(1, Math.abs(throughput / this.#lateRate - 1) || 0) - this.#noise) * WEIGHT.lasting;
    this.#lateRate += (throughput - this.#lateRate) * WEIGHT.lately;
    this.#lastingRate += (throughput - this.#lastingRate) * WEIGHT.lasting;
    this.inputRate = context.capped ? Math.max(this.inputRate, this.#lastingRate) : this.#lateRate;
    const shortfall = this.inputRate > 0 ? 1 - throughput / this.inputRate : 0;
    this.#debtSeconds = context.capped ? Math.max(0, this.#debtSeconds + (shortfall * (toMs - fromMs)) / 1000) : 0;
    // The job's other hosts hear of a test within an interval.
    if (context.capped && (surges || this.#isDue(context))) this.start(context.nowMs + context.intervalMs, !surges);
    return false;
  }

  get #jump(): number {
    return 1 + Math.max(JUMP.least, JUMP.overNoise * this.#noise);
  }

  #isDue({ nowMs, feedbackMs, maxDelaySeconds }: TestContext): boolean {
    const wantedMs = Math.min(PERIOD.objectives * maxDelaySeconds * 1000, PERIOD.mostMs);
    const periodMs = Math.max(wantedMs, PERIOD.leastFeedbacks * feedbackMs);
    return this.#debtSeconds >= mostDebtSeconds(maxDelaySeconds) || nowMs - this.#testedMs >= periodMs;
  }

  #measure(test: Test, reading: JobReading, { nowMs, intervalMs, maxDelaySeconds }: TestContext): boolean {
    add(test.whole, reading);
    if (!coversStep(reading, test.liftedMs)) return false;
    add(test.latest, reading);
    if (test.latest.seconds * 1000 < MEASURED_INTERVALS * intervalMs) return false;

    const rate = test.latest.records / test.latest.seconds;
    // A job that catches up runs faster than its input for a while.
    if (rate > (this.inputRate ?? Infinity) * this.#jump && ++test.measurements < MOST_MEASUREMENTS) {
      test.latest = { records: 0, seconds: 0 };
      return false;
    }
    this.inputRate = this.#lateRate = this.#lastingRate = rate;
    this.#debtSeconds = 0;
    this.#testedMs = nowMs;
    this.#test = null;
    if (test.cappedRate === null || rate === 0) return false;
    const caughtUpSeconds = test.whole.records / Math.max(rate, test.cappedRate) - test.whole.seconds;
    return rate > test.cappedRate * this.#jump || caughtUpSeconds > mostDebtSeconds(maxDelaySeconds) / 2;
  }
}

function mostDebtSeconds(maxDelaySeconds: number): number {
  return Math.min(DEBT.share * maxDelaySeconds, DEBT.mostSeconds);
}
