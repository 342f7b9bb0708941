import { clamp } from '../../model/numbers.ts';
import type { Load } from '../load.ts';
import type { Tuning } from '../tuning.ts';

const REMEMBERED_DIPS = 8;
/** A reading dates a dip only to within its own length, so a period must be several times that. */
const LEAST_PERIOD_READINGS = 4;
/** Past this boost, any cap is lifted anyway. */
const MOST_BOOST = 4;

interface Beat {
  periodMs: number;
  /** How many dips the period rests on. */
  dips: number;
  /** When the next burst starts, or when the present one did. */
  dueMs: number;
  /** The capacity that a burst gets, as a multiple of the usual. */
  boost: number;
  /** Of the present burst; null until its dip is seen. */
  peakLateness: number | null;
  /** That of the last one. */
  leftLateness: number;
  missed: number;
}

/**
 * Learns when a job's windows close or its checkpoints run. Each is a burst of work that shows as a dip in throughput.
 * A dip that was expected says nothing about the cap, and the burst gets as much more capacity as keeps the job on time.
 */
export class Rhythm {
  /** The last reading was of an expected burst. */
  inBurst = false;
  readonly #tuning: Tuning;
  #onsetsMs: number[] = [];
  #dipping = false;
  /** Before any dip. A job that lets a spike queue does less than its input, but no less than it did. */
  #usualThroughput = Infinity;
  #spanMs = 0;
  #beat: Beat | null = null;

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
  }

  /** Takes each new reading, with the rate that was expected of it. */
  update(load: Load, rate: number): void {
    const [{ fromMs, toMs, throughput, arrival, busy }, { dipShare, notable }] = [load, this.#tuning];
    // An input that falls at regular times leaves no backlog, and the engine idle.
    const isHeldUp = arrival > throughput * (1 + notable) || (busy ?? 0) > 1 - notable;
    const dips = isHeldUp && throughput < Math.min(rate, this.#usualThroughput) * dipShare;
    if (!dips) this.#usualThroughput = throughput;
    this.#spanMs = toMs - fromMs;
    // The job is taken to have worked as usual, and then to have stood still.
    const onsetMs = dips && !this.#dipping ? fromMs + (this.#spanMs * throughput) / rate : null;
    this.#dipping = dips;
    if (onsetMs !== null) this.#noteDip(onsetMs);
    this.inBurst = this.#beat !== null && this.#follow(this.#beat, load, dips);
  }

  /** The capacity to have until `untilMs`, as a multiple of the usual. */
  boost(untilMs: number): number {
    return this.#beat && untilMs + this.#spanMs / 2 > this.#beat.dueMs ? this.#beat.boost : 1;
  }

  /** The lateness beyond what the last burst has left, if that is worked off evenly until the next. */
  unexpectedLateness({ toMs, lateness }: Load): number {
    if (!this.#beat) return lateness;
    const { dueMs, periodMs, leftLateness, peakLateness } = this.#beat;
    return Math.max(0, lateness - Math.max(peakLateness ?? 0, (leftLateness * (dueMs - toMs)) / periodMs));
  }

  /** The capacity beyond demand, as a share of it, that works the rest off in time. */
  catchUp(nowMs: number, load: Load): number {
    if (!this.#beat) return 0;
    const { dueMs, periodMs } = this.#beat;
    const leftMs = Math.max(this.#spanMs * this.#tuning.settleReadings, dueMs > nowMs ? dueMs - nowMs : periodMs);
    return ((load.lateness - this.unexpectedLateness(load)) * load.maxDelaySeconds * 1000) / leftMs;
  }

  #noteDip(onsetMs: number): void {
    const [beat, before] = [this.#beat, this.#onsetsMs];
    const near = (aMs: number, bMs: number): boolean => Math.abs(aMs - bMs) <= this.#spanMs * (1 + this.#tuning.reach);
    this.#onsetsMs = [...before.slice(1 - REMEMBERED_DIPS), onsetMs];
    if (beat && near(onsetMs, beat.dueMs)) {
      beat.dips = Math.min(beat.dips + 1, REMEMBERED_DIPS);
      beat.periodMs += (onsetMs - beat.dueMs) / 2 / beat.dips;
      beat.dueMs = (beat.dueMs + onsetMs) / 2;
      beat.peakLateness = 0;
    } else if (!beat || beat.dips <= this.#tuning.settleReadings) {
      // Three dips at even spaces make a rhythm, whatever lies between them.
      const middleMs = before.findLast(
        (atMs) =>
          onsetMs - atMs >= this.#spanMs * LEAST_PERIOD_READINGS &&
          before.some((firstMs) => near(atMs - firstMs, onsetMs - atMs)),
      );
      if (middleMs === undefined) return;
      this.#beat = {
        periodMs: onsetMs - middleMs,
        dips: 3,
        dueMs: onsetMs,
        boost: 1,
        peakLateness: 0,
        leftLateness: 0,
        missed: 0,
      };
    }
  }

  /** Returns whether the reading is of the burst. */
  #follow(beat: Beat, { toMs, lateness, arrival, throughput }: Load, dips: boolean): boolean {
    const { burstLateness, quickWeight, notable, settleReadings, reach } = this.#tuning;
    const seen = beat.peakLateness !== null;
    if (seen) beat.peakLateness = Math.max(beat.peakLateness ?? 0, lateness);
    const goesOn = seen ? dips : toMs <= beat.dueMs + this.#spanMs * (1 + reach);
    // A dip that outlasts half of the period is a stall, or a fall in the input.
    if (toMs > beat.dueMs + beat.periodMs / 2) beat.missed = settleReadings;
    else if (!goesOn) {
      // With power enough, a burst may pass unseen. Each host's boost also fades, so that all come to the same one.
      beat.missed = seen || beat.boost > 1 ? 0 : beat.missed + 1;
      const factor = Math.max(1 - reach, (beat.peakLateness ?? 0) / burstLateness);
      beat.boost = clamp(beat.boost ** (1 - quickWeight) * factor, 1, MOST_BOOST);
      [beat.dueMs, beat.leftLateness, beat.peakLateness] = [beat.dueMs + beat.periodMs, beat.peakLateness ?? 0, null];
    }
    if (beat.missed >= settleReadings) this.#beat = null;
    return this.#beat !== null && seen && (dips || arrival > throughput * (1 + notable));
  }
}
