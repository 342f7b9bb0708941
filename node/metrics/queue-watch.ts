// How late one series of `backlog` is.
//
// Its backlog over its rate is the usual answer. But a quiet or stuck series has no rate in one window, so the records
// are also followed through the queue: those that waited at a look are gone once as many have left.
import { LONGEST_DELAY_SECONDS } from '../model/delay.ts';
import { TRICKLE_RECORDS, type TimeWindow } from './counters.ts';

/** Kafka ends a transaction with a marker that counts as lag, and that no consumer reads until a record follows. */
const MARKER_RECORDS = 1;
const MOST_MARKS = 32;
/** A level that only wavers rises this many times in a row once in 360,000 looks. */
const STEADY_RISES = 8;
const ROUNDING_RECORDS = 1e-3;

/** Records a second, of one series. Where it has no counter of its own, they are its even share of several. */
export interface Flow {
  readonly throughput: number;
  readonly arrival: number;
  readonly isOwn: boolean;
}

/** By `atMs`, this many records had come in all. */
interface ArrivalMark {
  readonly atMs: number;
  readonly arrived: number;
}

export class QueueWatch {
  #level: number;
  #atMs: number;
  #left = 0;
  /** Oldest first, and only those of which records still wait. */
  #marks: ArrivalMark[] = [];
  /** The last rate that was more than a trickle. */
  #usualRate: number | null = null;
  #changedMs: number;
  #rises = 0;
  #risingSinceMs = 0;
  #delaySeconds = 0;

  constructor(level: number, atMs: number) {
    [this.#level, this.#atMs, this.#changedMs] = [level, atMs, atMs];
    this.#mark();
  }

  get delaySeconds(): number {
    return this.#delaySeconds;
  }

  /** For how long records have waited with none seen to come or go. */
  get stillMs(): number {
    return this.#level > MARKER_RECORDS ? this.#atMs - this.#changedMs : 0;
  }

  /** For how long the level has only risen; 0 until that is more than chance. */
  get risingSeconds(): number {
    return this.#rises >= STEADY_RISES ? (this.#atMs - this.#risingSinceMs) / 1000 : 0;
  }

  /** `jobRate` stands in for the rate of a series that has never shown one. */
  note(level: number, flow: Flow, { fromMs, toMs }: TimeWindow, jobRate: number): void {
    const atMs = Math.max(this.#atMs, toMs);
    this.#left += Math.max((flow.throughput * (atMs - this.#atMs)) / 1000, this.#level - level);
    if (level !== this.#level || (flow.isOwn && flow.throughput > 0)) this.#changedMs = atMs;
    if (level < this.#level) this.#rises = 0;
    else if (level > this.#level && this.#rises++ === 0) this.#risingSinceMs = this.#atMs;
    [this.#level, this.#atMs] = [level, atMs];
    this.#mark();

    const [rate, trickle] = [Math.max(flow.arrival, flow.throughput), (TRICKLE_RECORDS * 1000) / (toMs - fromMs)];
    if (rate >= trickle) this.#usualRate = rate;
    const queuedSeconds =
      level <= MARKER_RECORDS && rate < trickle ? 0 : level / (this.#usualRate ?? Math.max(jobRate, trickle));
    const waitedSeconds = (atMs - (this.#marks[0]?.atMs ?? atMs)) / 1000;
    this.#delaySeconds = Math.min(LONGEST_DELAY_SECONDS, Math.max(queuedSeconds, waitedSeconds));
  }

  #mark(): void {
    const [marks, arrived] = [this.#marks, this.#left + this.#level];
    if (this.#level <= MARKER_RECORDS) return void (marks.length = 0);
    while (marks[0] && marks[0].arrived <= this.#left + ROUNDING_RECORDS) marks.shift();
    if (arrived > (marks.at(-1)?.arrived ?? -Infinity) + ROUNDING_RECORDS) marks.push({ atMs: this.#atMs, arrived });
    if (marks.length <= MOST_MARKS) return;
    const gapsMs = marks.map((_, i) => (marks[i + 1]?.atMs ?? Infinity) - (marks[i - 1]?.atMs ?? -Infinity));
    marks.splice(gapsMs.indexOf(Math.min(...gapsMs)), 1);
  }
}
