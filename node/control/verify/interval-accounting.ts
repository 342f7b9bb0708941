import type { WattsOrigin } from '../../model/readings.ts';
import { jobSampleOf, type DatedJob, type Readings } from '../load.ts';
import type { BookedInterval } from './bookkeeper.ts';
import type { Window } from './windows.ts';

/** Turns a host's readings into entries for its account. A job's figures may be older than the meter's. */
export class IntervalAccounting {
  #previousMs: number | null = null;
  #cappedAtMs = -Infinity;
  #limitedAtMs = -Infinity;
  #entered = { id: NaN, atMs: 0 };
  readonly #wattsOrigin: WattsOrigin;

  constructor(wattsOrigin: WattsOrigin) {
    this.#wattsOrigin = wattsOrigin;
  }

  /** `window`, and whether an allowance or a ceiling had it `bounded`, are as they were during the interval. */
  note(nowMs: number, { power, sources }: Readings<DatedJob>, window: Window | null, bounded: boolean): BookedInterval {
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
      wattsOrigin: this.#wattsOrigin,
      jobs: jobs.map(jobSampleOf),
      unseenJobs:
        sources.kind === 'good' ? jobs.filter((job) => job.overdue).map((job) => job.reading.job) : sources.lastSeen,
      uncapped: oldestMs > this.#limitedAtMs,
      window: window && { ...window, settled: freeMs >= window.settleMs, bounded },
    };
  }
}
