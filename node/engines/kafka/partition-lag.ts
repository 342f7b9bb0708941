// One partition's true lag, from an offset that moves only at each commit.
//
// End minus committed is a saw-tooth: it climbs between commits even if the consumer is idle and waiting. Only at a
// commit does it show what was really left. So the lag is taken then, and kept until the next. If that is overdue, the
// consumer has stalled and every uncommitted record counts.
import { LONGEST_DELAY_SECONDS } from '../../model/delay.ts';
import { clamp } from '../../model/numbers.ts';
import { PartitionArrivals } from './arrivals.ts';

export interface Offsets {
  /** Where the next record will be written; under read_committed, the last stable offset. */
  readonly end: number;
  /** Null if the group has never committed this partition. */
  readonly committed: number | null;
  /** The oldest record that is kept, if that was asked. */
  readonly start?: number;
}

export interface LookContext {
  readonly atMs: number;
  readonly intervalMs: number;
  /** How long records may wait for a commit. */
  readonly patienceMs: number;
  /** The consumers skip aborted transactions, and some never commit past them. */
  readonly skipsAborted: boolean;
}

/** A transaction's closing marker takes an offset that some consumers never commit. */
const MARKER = 1;
/** After a longer gap between looks, a commit may be of any age, and the lag that it left cannot be told. */
const CONTINUOUS_INTERVALS = 3;

const recordsBetween = (from: number, to: number): number => (to - from > MARKER ? to - from : 0);

export class PartitionLag {
  end: number;
  /** `lag` records from `offset` on were waiting at `waitingMs`, as the look at `atMs` showed. */
  taken = { atMs: -Infinity, waitingMs: -Infinity, offset: 0, lag: 0, overdue: false };
  /** How often the consumer's position has moved for another reason than reading. */
  jumps = 0;
  readonly #arrivals: PartitionArrivals;
  #lookedMs: number;
  #committed: number | null;
  /** The first record that counts as unread. */
  #position: number;
  /** Records from one offset to the other have no commit, yet the consumer may rightly have passed them by. */
  #doubted: { from: number; to: number } | null;
  #waitingSinceMs: number;
  /** The look that saw the last commit; null if one may have come unseen. */
  #committedMs: number | null = null;

  constructor({ end, committed, start = 0 }: Offsets, atMs: number) {
    this.end = end;
    this.#arrivals = new PartitionArrivals(end, atMs);
    this.#lookedMs = this.#waitingSinceMs = atMs;
    this.#committed = committed;
    // A consumer without a commit starts at either end of the log. It owes at least what comes from now on.
    this.#position = Math.min(committed ?? end, end);
    this.#doubted = this.#position === committed ? null : { from: start, to: end };
  }

  /** Nothing shows whether some of its records still wait. */
  get isInDoubt(): boolean {
    return this.#doubted !== null && recordsBetween(this.#doubted.from, this.#doubted.to) > 0;
  }

  /** Whether it matters now how much retention has removed. */
  needsStart({ end, committed }: Offsets, look: LookContext): boolean {
    return this.isInDoubt || ((committed ?? this.#committed) === this.#committed && this.#isOverdue(end, look));
  }

  /** The age of the oldest waiting record when the lag was taken. */
  delaySeconds(consumedPerSecond: number): number {
    const { lag, offset, waitingMs } = this.taken;
    if (lag === 0) return 0;
    const ageMs = waitingMs - this.#arrivals.likelyMs(offset + MARKER, consumedPerSecond);
    return clamp(ageMs / 1000, 0, LONGEST_DELAY_SECONDS);
  }

  /** `end` must not have fallen. Gives the time between the last two commits, if this look saw the second. */
  observe({ end, committed, start = 0 }: Offsets, look: LookContext): number | null {
    const { atMs } = look;
    const before = { end: this.end, atMs: this.#lookedMs, committedMs: this.#committedMs };
    const isContinuous = atMs - before.atMs <= CONTINUOUS_INTERVALS * look.intervalMs;
    [this.end, this.#lookedMs] = [end, atMs];
    this.#arrivals.add(end, atMs);

    const hasCommitted = committed !== null && committed !== this.#committed;
    if (hasCommitted) {
      if (committed < this.#position) this.jumps++;
      [this.#committed, this.#position, this.#doubted] = [committed, Math.min(committed, end), null];
      [this.#committedMs, this.#waitingSinceMs] = [atMs, atMs];
    }
    // A commit beyond the end says nothing until the end gets there.
    if (committed !== null && committed <= end) this.#position = Math.max(this.#position, committed);
    if (!isContinuous) this.#committedMs = null;
    this.#passRemoved(Math.min(start, end));
    if (look.skipsAborted && this.#isOverdue(end, look)) this.#passAborted(look);

    if (recordsBetween(this.#position, end) === 0) {
      this.#waitingSinceMs = atMs;
      this.#take(end, atMs, false);
    } else if (hasCommitted && isContinuous) {
      // The commit came after the previous look, so records since then may not have been there to read.
      this.#take(before.end, before.atMs, false);
    } else if (this.#isOverdue(end, look)) {
      this.#take(end, atMs, true);
    }
    return hasCommitted && isContinuous && before.committedMs !== null ? atMs - before.committedMs : null;
  }

  #isOverdue(end: number, { atMs, patienceMs }: LookContext): boolean {
    return recordsBetween(this.#position, end) > 0 && atMs - this.#waitingSinceMs > patienceMs;
  }

  #passRemoved(start: number): void {
    if (this.#doubted) this.#doubted.from = Math.max(this.#doubted.from, start);
    if (start <= this.#position) return;
    this.#position = start;
    this.jumps++;
  }

  /** A transaction becomes readable all at once, so such a tail may be an aborted one. A second tail is a stall. */
  #passAborted({ intervalMs }: LookContext): void {
    const spanMs = this.#arrivals.latestMs(this.end - 1) - this.#arrivals.latestMs(this.#position + MARKER);
    if (this.isInDoubt || spanMs > CONTINUOUS_INTERVALS * intervalMs) return;
    this.#doubted = { from: this.#position, to: this.end };
    this.#position = this.end;
  }

  #take(end: number, waitingMs: number, overdue: boolean): void {
    const offset = this.#position;
    this.taken = { atMs: this.#lookedMs, waitingMs, offset, lag: recordsBetween(offset, end), overdue };
    this.#arrivals.forgetBefore(offset);
  }
}
