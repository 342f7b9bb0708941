import type { WattsOrigin } from '../../model/readings.ts';
import { FeedbackTime } from '../feedback.ts';
import type { Readings } from '../host-controller.ts';
import { jobSampleOf, type JobInput } from '../load.ts';
import type { Entry } from './bookkeeper.ts';
import type { Window } from './windows.ts';

/** What was in force during an interval. */
export interface Conditions {
  readonly window: Window | null;
  /** An allowance or a ceiling. */
  readonly bounded: boolean;
  readonly wattsOrigin: WattsOrigin;
}

/** Turns a host's readings into entries for its account. A job's figures may be older than the meter's. */
export class IntervalAccounting {
  #previousMs: number | null = null;
  #cappedAtMs = -Infinity;
  #limitedAtMs = -Infinity;
  #entered = { id: NaN, atMs: 0 };
  /** Of the jobs that were last seen here, by name. */
  #feedback = new Map<string, FeedbackTime>();

  /** Called once an interval, before the controller acts on `readings`. */
  note(nowMs: number, { power, sources }: Readings, { window, bounded, wattsOrigin }: Conditions): Entry {
    const fromMs = this.#previousMs ?? nowMs;
    this.#previousMs = nowMs;
    if (power.capWatts !== null) this.#cappedAtMs = nowMs;
    if (power.capWatts !== null || bounded) this.#limitedAtMs = nowMs;
    if (window && window.id !== this.#entered.id) this.#entered = { id: window.id, atMs: fromMs };

    const jobs = sources.kind === 'good' ? sources.jobs : [];
    const oldestMs = Math.min(fromMs, ...jobs.map(({ reading }) => reading.fromMs));
    const freeMs = oldestMs - Math.max(this.#entered.atMs, this.#cappedAtMs);
    return {
      seconds: (nowMs - fromMs) / 1000,
      watts: power.watts,
      wattsOrigin,
      jobs: jobs.map(jobSampleOf),
      unseenJobs: sources.kind === 'good' ? this.#overdue(jobs, fromMs, nowMs) : [...this.#feedback.keys()],
      uncapped: oldestMs > this.#limitedAtMs,
      window: window && { ...window, settled: freeMs >= window.settleMs, bounded },
    };
  }

  #overdue(jobs: readonly JobInput[], fromMs: number, nowMs: number): string[] {
    const known = this.#feedback;
    this.#feedback = new Map();
    return jobs.flatMap(({ reading }) => {
      const feedback = known.get(reading.job) ?? new FeedbackTime();
      this.#feedback.set(reading.job, feedback);
      return !feedback.observe(nowMs, reading) && feedback.isOverdue(nowMs, nowMs - fromMs) ? reading.job : [];
    });
  }
}
