// One partition's rates from window to window. Offsets also move when they are reset or records are removed, and
// that is no work of the job's.
import type { PartitionLag } from './partition-lag.ts';

export interface PartitionFigures {
  /** Records a second. */
  readonly arrived: number;
  readonly consumed: number;
  readonly lag: number;
  readonly delaySeconds: number;
  /** Its commit is, or was just now, overdue. */
  readonly stalled: boolean;
}

/** A consumer that seems to speed up by more than this within one window has skipped records. */
const MOST_SPEED_UP = 4;

interface OffsetMark {
  readonly atMs: number;
  readonly end: number;
  readonly jumps: number;
  readonly taken: PartitionLag['taken'];
}

export class PartitionFlow {
  /** Of the last window in which it answered. */
  figures: PartitionFigures | undefined;
  #of: PartitionLag | undefined;
  #mark: OffsetMark | undefined;
  /** The faster of its two offsets in the last window, believed or not: a speed that lasts is true. */
  #pace: number | undefined;

  /** Ends a window. False if there is no start to measure from, so that the rates are still the old ones. */
  close(partition: PartitionLag, atMs: number): boolean {
    const [from, last] = [this.#of === partition ? this.#mark : undefined, this.figures];
    const { end, jumps, taken } = partition;
    [this.#of, this.#mark] = [partition, { atMs, end, jumps, taken }];
    const { arrived, consumed } = from ? this.#ratesSince(from, this.#mark) : (last ?? { arrived: 0, consumed: 0 });
    const stalled = taken.overdue || from?.taken.overdue === true;
    this.figures = { arrived, consumed, lag: taken.lag, delaySeconds: partition.delaySeconds(consumed), stalled };
    return from !== undefined;
  }

  #ratesSince(from: OffsetMark, to: OffsetMark): Pick<PartitionFigures, 'arrived' | 'consumed'> {
    const seconds = (to.atMs - from.atMs) / 1000;
    const arrived = (to.end - from.end) / seconds;
    const passed = Math.max(0, arrived - (to.taken.lag - from.taken.lag) / seconds);
    const pace = this.#pace;
    const usual = pace === undefined ? arrived : (this.figures?.consumed ?? arrived);
    if (to.jumps > from.jumps) return { arrived, consumed: to.taken.overdue ? 0 : usual };
    this.#pace = Math.max(arrived, passed);
    // A late commit covers the whole stall. Counted in this window alone, it would show a speed that the job never had.
    const isLateCommit = from.taken.overdue && !to.taken.overdue;
    const isSkip = passed > MOST_SPEED_UP * Math.max(arrived, pace ?? (arrived || Infinity));
    return { arrived, consumed: isLateCommit || isSkip ? Math.min(passed, Math.max(arrived, usual)) : passed };
  }
}
