// A trial: the host first learns its curve, and then has its cap in one window of every two, at random.
import { LEAST_WINDOW_INTERVALS } from '../../config/verification.ts';
import type { TrialAnswer } from '../../api/report-answer.ts';
import type { Random } from '../../model/random.ts';
import { Bookkeeper, type BookedInterval } from './bookkeeper.ts';
import { LEAST_LIFTS, summarise } from './estimate.ts';
import { findingOf, JOULES_PER_KWH } from './finding.ts';
import { objectivesOf } from './objectives.ts';
import { WindowDraw, type WindowPace } from './windows.ts';

const LEARNING_SHARE = 0.2;
const WINDOWS = 24;

type TrialResult = Pick<
  TrialAnswer,
  'wattsOrigin' | 'verdict' | 'lacking' | 'windows' | 'saving' | 'worstDelaySeconds' | 'jobs'
>;

export class Trial {
  readonly windows: WindowDraw;
  readonly #pace: NonNullable<WindowPace>;
  readonly #books = new Bookkeeper();
  #worstDelaySeconds: number | null = null;

  constructor(nowMs: number, durationMs: number, intervalMs: number, random: Random) {
    const windowMs = Math.max((durationMs * (1 - LEARNING_SHARE)) / WINDOWS, LEAST_WINDOW_INTERVALS * intervalMs);
    this.#pace = { share: 0.5, windowSeconds: windowMs / 1000 };
    this.windows = new WindowDraw(this.#pace, nowMs + durationMs * LEARNING_SHARE, random);
  }

  record(entry: BookedInterval): void {
    this.#books.record(entry);
    for (const { delaySeconds } of entry.jobs) {
      if (delaySeconds !== null) this.#worstDelaySeconds = Math.max(this.#worstDelaySeconds ?? 0, delaySeconds);
    }
  }

  close(): void {
    this.#books.closeWindow();
  }

  /** Lifted windows save nothing, so all of the saving is set against the capped ones: that is what enforcing would do. */
  get result(): TrialResult {
    const { account } = this.#books;
    const summary = summarise(account);
    const comparison = summary.comparison && { ...summary.comparison, used: account.capped };
    const { verdict, lacking, saving, windows } = findingOf([{ ...summary, comparison }], this.#pace);
    const [seconds, joules] = account.capped;
    const watts = (kwh: number): number => (kwh * JOULES_PER_KWH) / seconds;
    const brief = `It had ${windows.lifted} lifted windows, and an estimate needs ${LEAST_LIFTS}. Let a trial run for longer.`;
    const unseen = "Its lifted windows ended before the jobs' figures showed them. Let a trial run for longer.";
    return {
      wattsOrigin: account.origin,
      verdict,
      lacking:
        lacking && (windows.lifted < LEAST_LIFTS ? brief : summary.groups < LEAST_LIFTS ? unseen : lacking.reason),
      windows,
      saving: saving && {
        cappedWatts: joules / seconds,
        savedWatts: {
          value: watts(saving.savedKwh.value),
          low: watts(saving.savedKwh.low),
          high: watts(saving.savedKwh.high),
        },
        savedPercent: saving.savedPercent,
      },
      worstDelaySeconds: this.#worstDelaySeconds,
      jobs: objectivesOf([[account.total[0], account.jobs]]),
    };
  }
}
