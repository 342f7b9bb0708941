// How far behind one subtask of a source is. `pendingRecords` misses what the reader has fetched, and stands still while
// the reader is full. Event time misses nothing, but holds the producers' delay too. So the later of the two counts.
import { arrivalOf, LONGEST_DELAY_SECONDS, queueDelaySeconds } from '../../model/delay.ts';
import { clamp } from '../../model/numbers.ts';
import { perSecond, type TallySpan } from './rates.ts';
import type { SourceTally } from './tallies.ts';
import { UsualLag } from './usual-lag.ts';

/** A wait this short is a fetch under way, and no queue. */
const IN_FLIGHT_SECONDS = 0.25;
/** A task that waits for input this much of the time keeps up. */
const AMPLE_IDLE = 0.5;
const SLIGHT_BACK_PRESSURE = 0.05;
const ARRIVAL_MEMORY_SECONDS = 5;
/** Event time that passes this many times faster than the clock has jumped, and that many times slower has stalled. */
const WILDEST_PACE = 10;
/** A watermark may make a reader this many times later than its other gauges do, since a partition may have gone quiet. */
const MOST_PARTITION_SKEW = 2.5;

export interface SourceBacklog {
  readonly records: number;
  /** Records a second. */
  readonly growth: number;
}

export interface SourceWait {
  /** The least that it is behind. */
  readonly seconds: number;
  /**
   * Null if it may be further behind. Event time alone does not rule that out, since a generator stamps each record as
   * it emits it, however late.
   */
  readonly backlog: SourceBacklog | null;
  /** It had a backlog once, and has none now. */
  readonly hasLostFigure: boolean;
}

/** A rate that forgets. It keeps its value while next to no time passes. */
class RecentRate {
  perSecond = 0;
  #records = 0;
  #seconds = 0;

  add(records: number, seconds: number, clockSeconds: number): void {
    const kept = Math.exp(-clockSeconds / ARRIVAL_MEMORY_SECONDS);
    this.#records = this.#records * kept + records;
    this.#seconds = this.#seconds * kept + seconds;
    if (this.#seconds > clockSeconds / WILDEST_PACE) this.perSecond = Math.max(0, this.#records / this.#seconds);
  }
}

/** A `SourceFunction` tells no idle time, so only back pressure can speak against it. */
function hasSlack({ before, after, ms }: TallySpan<SourceTally>): boolean {
  if (Number.isNaN(after.idleMs)) return after.backPressuredMs - before.backPressuredMs < SLIGHT_BACK_PRESSURE * ms;
  return after.emptyForMs > 0 || after.idleMs - before.idleMs >= AMPLE_IDLE * ms;
}

/** One partition without input holds a watermark still, so by itself only one that moves says anything. */
const hasMoved = ({ before, after }: TallySpan<SourceTally>): boolean => after.watermarkMs > before.watermarkMs;

export class SourceDelay {
  readonly #emitLag = new UsualLag(0);
  readonly #watermarkLag = new UsualLag(NaN);
  /** Records that came, by the clock and by their own time. */
  readonly #arrival = new RecentRate();
  readonly #eventArrival = new RecentRate();
  #excessMs = 0;
  #hadBacklog = false;
  /** It moved when the reader last kept up. */
  #watermarkFollows = false;

  /** `remoteMs` is any steady clock at the end of the span. */
  next(span: TallySpan<SourceTally>, remoteMs: number, wasCapped: boolean): SourceWait {
    const hasLag = !Number.isNaN(span.after.emitLagMs);
    const eventMs = clamp(span.ms - (span.after.emitLagMs - span.before.emitLagMs || 0), 0, WILDEST_PACE * span.ms);
    if (hasLag) this.#eventArrival.add(span.records, eventMs / 1000, span.ms / 1000);
    const queue = this.#queueOf(span);
    const mayLearn = !wasCapped && span.records > 0 && (queue?.seconds ?? 0) < IN_FLIGHT_SECONDS;
    const watermarkLagMs = this.#watermarkLagMs(span, remoteMs, mayLearn);
    const lagMs = hasLag ? this.#emitLagMs(span, mayLearn) : !queue && hasMoved(span) ? watermarkLagMs : 0;
    const lagSeconds = Math.min(LONGEST_DELAY_SECONDS, lagMs / 1000);

    const isFetched = hasLag && !Number.isNaN(span.after.fetchLagMs);
    let backlog = queue?.backlog ?? (isFetched ? { records: 0, growth: 0 } : null);
    // Where event time explains most of the wait, it is the better guide to the growth too.
    if (backlog && lagSeconds > Math.max(IN_FLIGHT_SECONDS, (queue?.seconds ?? 0) / 2)) {
      const arrival = this.#eventArrival.perSecond;
      backlog = { records: Math.max(backlog.records, lagSeconds * arrival), growth: arrival - perSecond(span) };
    }
    this.#hadBacklog ||= backlog !== null;
    const seconds = this.#ofLatestPartition(span, Math.max(queue?.seconds ?? 0, lagSeconds), watermarkLagMs / 1000);
    return { seconds, backlog, hasLostFigure: this.#hadBacklog && !backlog };
  }

  /** A reader that is behind serves its partitions in turns, and its watermark is that of the one that has waited longest. */
  #ofLatestPartition(span: TallySpan<SourceTally>, seconds: number, watermarkSeconds: number): number {
    if (seconds >= IN_FLIGHT_SECONDS)
      return this.#watermarkFollows ? clamp(watermarkSeconds, seconds, seconds * MOST_PARTITION_SKEW) : seconds;
    this.#watermarkFollows = hasMoved(span);
    return seconds;
  }

  #queueOf(span: TallySpan<SourceTally>): { seconds: number; backlog: SourceBacklog } | null {
    const { before, after, records } = span;
    if (Number.isNaN(after.pending)) return null;
    const [seconds, grown] = [span.ms / 1000, after.pending - before.pending || 0];
    this.#arrival.add(records + grown, seconds, seconds);
    const [throughput, growth] = [perSecond(span), grown / seconds];
    // Kafka's gauge learns of new input only with a fetch. In between it falls, as if there were none.
    const arrival = Math.max(
      arrivalOf({ throughput, backlogGrowth: growth }),
      this.#arrival.perSecond,
      this.#eventArrival.perSecond,
    );
    return {
      seconds: queueDelaySeconds({ backlog: after.pending, throughput, backlogGrowth: arrival - throughput }),
      backlog: { records: after.pending, growth },
    };
  }

  #emitLagMs(span: TallySpan<SourceTally>, mayLearn: boolean): number {
    const { before, after, ms, records } = span;
    // The gauge keeps its last value while the reader is empty. While the task is stuck, it grows.
    if (records === 0 && !(after.emitLagMs > before.emitLagMs && !(after.emptyForMs > 0))) return 0;
    // With nothing pending, the lag at the fetch is all the producers'. Few connectors tell it.
    const fetchLagMs = Number.isNaN(after.fetchLagMs) ? undefined : after.fetchLagMs;
    const keptUp = mayLearn && (fetchLagMs !== undefined || hasSlack(span));
    const lastMs = this.#excessMs;
    this.#excessMs = this.#emitLag.excessMs(after.emitLagMs, keptUp ? ms : 0, fetchLagMs);
    // The last record of a reader that is empty may have been one straggler.
    return after.emptyForMs > 0 ? Math.min(lastMs, this.#excessMs) : this.#excessMs;
  }

  #watermarkLagMs(span: TallySpan<SourceTally>, remoteMs: number, mayLearn: boolean): number {
    if (Number.isNaN(span.after.watermarkMs)) return 0;
    const lagMs = (span.after.ageMs || remoteMs) - span.after.watermarkMs;
    return this.#watermarkLag.excessMs(lagMs, mayLearn && hasMoved(span) && hasSlack(span) ? span.ms : 0) || 0;
  }
}
