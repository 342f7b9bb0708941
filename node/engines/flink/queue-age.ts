/** Ten minutes of readings. An older head is dated by the pace since the oldest. */
const MOST_MARKS = 600;
/** As a multiple of the time that has been watched. The pace of a queue that nearly stalls would date it days back. */
const FURTHEST_GUESS = 10;

/** Totals up to that moment. */
interface QueueTotals {
  readonly atSeconds: number;
  readonly entered: number;
  readonly left: number;
}

/**
 * Dates the head of a first-in, first-out queue: it entered when as much had entered as has now left. Unlike the queue's
 * length over a rate, this holds through a stall, and takes no burst for an old backlog.
 */
export class QueueAge {
  #marks: QueueTotals[] = [];

  /** `left` is a running total. Gives seconds, or 0 while there is nothing to date by: at first, and after a reset. */
  next(atSeconds: number, left: number, queued: number): number {
    const earlier = this.#marks.filter((mark) => mark.left <= left).slice(1 - MOST_MARKS);
    const marks = [...earlier, { atSeconds, entered: left + queued, left }];
    const passed = marks.findLastIndex(({ entered }) => entered <= left);
    this.#marks = marks.slice(Math.max(0, passed));
    const [before, after] = this.#marks;
    if (!before || !after) return 0;
    const sinceSeconds = atSeconds - before.atSeconds;
    if (passed >= 0) {
      const share = (left - before.entered) / (after.entered - before.entered);
      return sinceSeconds - share * (after.atSeconds - before.atSeconds);
    }
    // The head is from before the first mark. It may be part of a burst, which came in at least as fast as it leaves.
    const moved = Math.max(left + queued - before.entered, left - before.left);
    return sinceSeconds * (1 + (moved > 0 ? Math.min(FURTHEST_GUESS, (before.entered - left) / moved) : 0));
  }
}
