import { round } from '../../model/numbers.ts';
import type { Moment } from '../simulator/scenario.ts';

const MOST_POINTS = 1440;
/** More lines than this cannot be told apart. */
const MOST_HOSTS = 8;

/** A run over time, one value of each series for each stretch of it. Watts are modelled, and summed over the hosts. */
export interface Timeline {
  readonly seconds: number[];
  /** In the trace's own unit. */
  readonly load: number[];
  readonly watts: number[];
  readonly uncappedWatts: number[];
  readonly idealWatts: number[];
  readonly worstDelaySeconds: number[];
  /** One series a host: its mean cap, or null if it had none for most of the stretch. */
  readonly capWatts: (number | null)[][];
}

export class TimelineRecorder {
  readonly timeline: Timeline = {
    seconds: [],
    load: [],
    watts: [],
    uncappedWatts: [],
    idealWatts: [],
    worstDelaySeconds: [],
    capWatts: [],
  };
  readonly #durationSeconds: number;
  readonly #loadPerRate: number;
  #from = { seconds: 0, offered: 0, joules: 0, uncappedJoules: 0, idealJoules: 0 };
  #intervals = 0;
  #worstDelaySeconds = 0;
  #caps: { totalWatts: number; intervals: number }[] = [];

  /** `loadPerRate` turns the simulator's rates back into the trace's. */
  constructor(durationSeconds: number, loadPerRate: number) {
    this.#durationSeconds = durationSeconds;
    this.#loadPerRate = loadPerRate;
  }

  record(moment: Moment): void {
    const { job, seconds } = moment;
    this.#intervals++;
    this.#worstDelaySeconds = Math.max(this.#worstDelaySeconds, job.delaySeconds);
    job.hosts.slice(0, MOST_HOSTS).forEach(({ capWatts }, i) => {
      const cap = (this.#caps[i] ??= { totalWatts: 0, intervals: 0 });
      if (capWatts === Infinity) return;
      cap.totalWatts += capWatts;
      cap.intervals++;
    });
    const dueSeconds = Math.min(this.#from.seconds + this.#durationSeconds / MOST_POINTS, this.#durationSeconds);
    if (seconds >= dueSeconds) this.#closeStretch(moment);
  }

  #closeStretch({ job, seconds }: Moment): void {
    const [from, to, { timeline }] = [this.#from, { seconds, offered: job.offered, ...job.energy }, this];
    const perSecond = (total: keyof typeof to): number => (to[total] - from[total]) / (seconds - from.seconds);
    timeline.seconds.push(seconds);
    timeline.load.push(Number((perSecond('offered') * this.#loadPerRate).toPrecision(4)));
    timeline.watts.push(round(perSecond('joules'), 1));
    timeline.uncappedWatts.push(round(perSecond('uncappedJoules'), 1));
    timeline.idealWatts.push(round(perSecond('idealJoules'), 1));
    timeline.worstDelaySeconds.push(round(this.#worstDelaySeconds, 2));
    this.#caps.forEach(({ totalWatts, intervals }, i) => {
      (timeline.capWatts[i] ??= []).push(intervals > this.#intervals / 2 ? round(totalWatts / intervals, 1) : null);
    });
    this.#from = to;
    this.#intervals = this.#worstDelaySeconds = 0;
    this.#caps = [];
  }
}
