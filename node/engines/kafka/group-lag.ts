// A consumer group's true lag, from offsets that move only at each commit.
//
// End minus committed is a saw-tooth: it climbs between commits even if the consumers are idle and waiting. Only at a
// commit does it show what was really left. So a partition's lag is taken when it commits, and kept until it does so
// again. If that is overdue, the consumer has stalled and every uncommitted record counts.
import { quantile, sum } from '../../model/numbers.ts';

export interface Offsets {
  /** Where the next record will be written. */
  readonly end: number;
  /** Null if the group has never committed this partition. */
  readonly committed: number | null;
}

/** The whole group over one window, in which every partition's lag was taken at least once. */
export interface GroupWindow {
  readonly fromMs: number;
  readonly toMs: number;
  /** Records a second. */
  readonly consumed: number;
  readonly lag: number;
  readonly lagGrowth: number;
  /** Some partition's commit is, or was just now, overdue. */
  readonly stalled: boolean;
}

interface Partition {
  readonly end: number;
  readonly committed: number;
  /** Since when it has had records to commit. */
  readonly waitingSinceMs: number;
  /** The look that saw its last commit; null if one may have come unseen. */
  readonly committedMs: number | null;
  /** As last taken, at `takenMs`. */
  readonly lag: number;
  readonly takenMs: number;
  readonly overdue: boolean;
}

/** A transaction's closing marker takes an offset that some consumers never commit. */
const MARKER = 1;
const REMEMBERED_GAPS = 16;

interface Look {
  readonly atMs: number;
  /** False after missed looks, when a commit may be of any age and the lag that it left cannot be told. */
  readonly continuous: boolean;
  readonly patienceMs: number;
}

function advance(before: Partition, offsets: Offsets, { atMs, continuous, patienceMs }: Look): Partition {
  const [end, committed] = [offsets.end, offsets.committed ?? before.committed];
  const leftUpTo = (offset: number): number => (offset - committed > MARKER ? offset - committed : 0);
  const moved = committed > before.committed;
  const seen = { end, committed, committedMs: !continuous ? null : moved ? atMs : before.committedMs };
  const taken = { ...seen, waitingSinceMs: atMs, takenMs: atMs, overdue: false };
  if (leftUpTo(end) === 0) return { ...taken, lag: 0 };
  if (moved) {
    // The commit came after the previous look, so records since then may not have been there to read.
    return continuous ? { ...taken, lag: leftUpTo(before.end) } : { ...before, ...seen, waitingSinceMs: atMs };
  }
  if (atMs - before.waitingSinceMs <= patienceMs) return { ...before, ...seen };
  return { ...before, ...seen, lag: leftUpTo(end), takenMs: atMs, overdue: true };
}

export class GroupLag {
  readonly #intervalMs: number;
  readonly #maxAgeMs: number;
  #partitions = new Map<string, Partition>();
  #lookedMs = -Infinity;
  /** For each recent look that saw commits, the shortest time since the same partition's last. */
  #gapsMs: number[] = [];
  #start: { atMs: number; end: number; lag: number; stalled: boolean } | undefined;

  constructor(intervalMs: number, maxAgeMs: number) {
    this.#intervalMs = intervalMs;
    this.#maxAgeMs = maxAgeMs;
  }

  /** Gives a window when one closes, and 'reset' if offsets went back or the partitions changed. */
  observe(offsets: ReadonlyMap<string, Offsets>, atMs: number): GroupWindow | 'reset' | undefined {
    const sinceLookMs = atMs - this.#lookedMs;
    this.#lookedMs = atMs;
    if (!this.#follows(offsets) || sinceLookMs > this.#maxAgeMs) {
      const isFirst = this.#partitions.size === 0;
      this.#restart(offsets, atMs);
      return isFirst ? undefined : 'reset';
    }
    const look = { atMs, continuous: sinceLookMs <= 3 * this.#intervalMs, patienceMs: this.#patienceMs() };
    const gapsMs: number[] = [];
    for (const [name, before] of this.#partitions) {
      const after = advance(before, offsets.get(name) ?? before, look);
      if (after.committedMs === atMs && before.committedMs !== null) gapsMs.push(atMs - before.committedMs);
      this.#partitions.set(name, after);
    }
    if (gapsMs.length > 0) this.#gapsMs = [...this.#gapsMs.slice(1 - REMEMBERED_GAPS), Math.min(...gapsMs)];
    return this.#closeWindow(atMs);
  }

  #follows(offsets: ReadonlyMap<string, Offsets>): boolean {
    const isBehind = ([name, { end, committed }]: [string, Offsets]): boolean => {
      const before = this.#partitions.get(name);
      return !before || end < before.end || (committed !== null && committed < before.committed);
    };
    return offsets.size === this.#partitions.size && ![...offsets].some(isBehind);
  }

  #restart(offsets: ReadonlyMap<string, Offsets>, atMs: number): void {
    const unseen = { waitingSinceMs: atMs, committedMs: null, lag: 0, takenMs: -Infinity, overdue: false };
    this.#partitions = new Map(
      [...offsets].map(([name, { end, committed }]) => [name, { ...unseen, end, committed: committed ?? end }]),
    );
    this.#start = undefined;
  }

  /** Sparse records make commits look rare, so there is a limit to what can be learned from them. */
  #patienceMs(): number {
    return Math.min(1.5 * (quantile(this.#gapsMs, 0.5) ?? Infinity) + this.#intervalMs, this.#maxAgeMs / 2);
  }

  #closeWindow(atMs: number): GroupWindow | undefined {
    const [partitions, start] = [[...this.#partitions.values()], this.#start];
    if (partitions.some(({ takenMs }) => takenMs <= (start?.atMs ?? -Infinity))) return undefined;
    const end = sum(partitions.map((partition) => partition.end));
    const lag = sum(partitions.map((partition) => partition.lag));
    const overdue = partitions.some((partition) => partition.overdue);
    this.#start = { atMs, end, lag, stalled: overdue };
    if (!start) return undefined;

    const seconds = (atMs - start.atMs) / 1000;
    const [arrived, lagGrowth] = [(end - start.end) / seconds, (lag - start.lag) / seconds];
    // A late commit covers the whole stall. Counted in this window alone, it would show a speed that the job never had.
    const consumed = Math.max(
      0,
      start.stalled && !overdue ? Math.min(arrived, arrived - lagGrowth) : arrived - lagGrowth,
    );
    return { fromMs: start.atMs, toMs: atMs, consumed, lag, lagGrowth, stalled: overdue || start.stalled };
  }
}
