import { formatDuration } from '../config/fields.ts';
import type { JobReading } from '../model/readings.ts';
import { type SourceResult, unknown } from './source.ts';

/** A source's newest reading, which is given again until there is a newer one or it is too old. */
export class Latest {
  readonly #maxAgeMs: number;
  /** The reading, or why there is none. */
  #state: JobReading | string;

  constructor(maxAgeMs: number, whyNoneYet = 'waiting for the counters to move') {
    this.#maxAgeMs = maxAgeMs;
    this.#state = whyNoneYet;
  }

  set(readingOrReason: JobReading | string): void {
    this.#state = readingOrReason;
  }

  /** `staleAdvice` says what to look at if the data is too old. */
  at(nowMs: number, staleAdvice: string): SourceResult {
    if (typeof this.#state === 'string') return unknown(this.#state);
    if (nowMs - this.#state.toMs <= this.#maxAgeMs) return { kind: 'good', readings: [this.#state] };
    return unknown(`the data is older than maxAge (${formatDuration(this.#maxAgeMs)}): ${staleAdvice}`);
  }
}
