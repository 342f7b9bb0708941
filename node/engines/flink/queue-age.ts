/** Ten minutes of readings. An older head is dated by the pace of the oldest that are kept. */
const MOST_MARKS = 600;

/** Totals up to that moment. */
interface Mark {
  readonly atSeconds: number;
  readonly entered: number;
  readonly left: number;
}

/**
 * Dates the head of a first-in, first-out queue: it entered when as much had entered as has now left. Unlike the queue's
 * length over a rate, this holds through a stall, and takes no burst for an old backlog.
 */
export class QueueAge {
  #marks: Mark[] = [];

  /** `left` is a running total. Gives seconds, or 0 while there is nothing to date by: at first, and after a reset. */
  next(atSeconds: number, left: number, queued: number): number {
    const earlier = this.#marks.filter((mark) => mark.left <= left).slice(1 - MOST_MARKS);
    const marks = [...earlier, { atSeconds, entered: left + queued, left }];
    const passed = marks.findLastIndex(({ entered }) => entered <= left);
    this.#marks = marks.slice(Math.max(0, passed));
    const [before, after] = this.#marks;
    if (!before || !after) return 0;
    // A head from before the first mark may be part of a burst, which came in at least as fast as it leaves.
    const moved = Math.max(after.entered - before.entered, passed < 0 ? after.left - before.left : 0);
    const share = moved > 0 ? (left - before.entered) / moved : 0;
    return atSeconds - before.atSeconds - share * (after.atSeconds - before.atSeconds);
  }
}
