// A consumer group, in windows that each span one round of commits. It is as late as its latest partition.
import { latestDelaySeconds } from '../../model/delay.ts';
import { quantile, sum } from '../../model/numbers.ts';
import { PartitionFlow } from './partition-flow.ts';
import { type LookContext, type Offsets, PartitionLag } from './partition-lag.ts';

/** By topic and partition; null for one whose leader did not answer. */
export type GroupOffsets = ReadonlyMap<string, Offsets | null>;

/** The whole group over one window, in which the lag of every partition that answers was taken at least once. */
export interface GroupWindow {
  readonly fromMs: number;
  readonly toMs: number;
  /** Records a second. */
  readonly consumed: number;
  readonly lag: number;
  readonly lagGrowth: number;
  readonly delaySeconds: number | null;
  /** Some partition has records of which nothing shows whether they wait. */
  readonly partial: boolean;
  /** The partitions whose commit is, or was just now, overdue. */
  readonly stalled: readonly string[];
  /** Those that did not answer or are new. They count with their last figures, if they have any. */
  readonly unmeasured: readonly string[];
}

export interface GroupTiming {
  readonly intervalMs: number;
  readonly maxAgeMs: number;
  readonly skipsAborted: boolean;
}

const REMEMBERED_GAPS = 16;

export class GroupLag {
  readonly #timing: GroupTiming;
  readonly #partitions = new Map<string, { lag: PartitionLag; flow: PartitionFlow }>();
  #lookedMs = -Infinity;
  /** For each recent look that saw commits, the shortest time since the same partition's last. */
  #gapsMs: number[] = [];
  #patienceMs: number;
  #startMs = -Infinity;

  constructor(timing: GroupTiming) {
    this.#timing = timing;
    this.#patienceMs = timing.maxAgeMs / 2;
  }

  /** Whether `observe` should be told the partition's `start`, which costs a request. */
  needsStart(name: string, offsets: Offsets, atMs: number): boolean {
    const known = this.#partitions.get(name);
    return known ? known.lag.needsStart(offsets, this.#lookAt(atMs)) : offsets.committed === null && offsets.end > 0;
  }

  /** Gives a window when one closes. */
  observe(offsets: GroupOffsets, atMs: number): GroupWindow | undefined {
    if (atMs - this.#lookedMs > this.#timing.maxAgeMs) {
      this.#partitions.clear();
      this.#startMs = -Infinity;
    }
    this.#lookedMs = atMs;
    for (const name of this.#partitions.keys()) if (!offsets.has(name)) this.#partitions.delete(name);

    const look = this.#lookAt(atMs);
    let [gapMs, isRoundOver] = [Infinity, true];
    for (const [name, now] of offsets) {
      if (now === null) continue;
      let known = this.#partitions.get(name);
      if (known && now.end >= known.lag.end) gapMs = Math.min(gapMs, known.lag.observe(now, look) ?? Infinity);
      else {
        // An end that falls belongs to a truncated log, or to a new topic of the same name.
        known = { lag: new PartitionLag(now, atMs), flow: known?.flow ?? new PartitionFlow() };
        this.#partitions.set(name, known);
      }
      isRoundOver &&= known.lag.taken.atMs > this.#startMs;
    }
    if (gapMs < Infinity) this.#learn(gapMs);
    return isRoundOver ? this.#closeWindow(offsets, atMs) : undefined;
  }

  #lookAt(atMs: number): LookContext {
    const { intervalMs, skipsAborted } = this.#timing;
    return { atMs, intervalMs, skipsAborted, patienceMs: this.#patienceMs };
  }

  /** Sparse records make commits look rare, so there is a limit to what can be learned from them. */
  #learn(gapMs: number): void {
    const { intervalMs, maxAgeMs } = this.#timing;
    this.#gapsMs = [...this.#gapsMs.slice(1 - REMEMBERED_GAPS), gapMs];
    this.#patienceMs = Math.min(1.5 * (quantile(this.#gapsMs, 0.5) ?? gapMs) + intervalMs, maxAgeMs / 2);
  }

  #closeWindow(offsets: GroupOffsets, toMs: number): GroupWindow | undefined {
    const fromMs = this.#startMs;
    this.#startMs = toMs;
    const unmeasured: string[] = [];
    for (const [name, now] of offsets) {
      const known = now && this.#partitions.get(name);
      if (!known?.flow.close(known.lag, toMs)) unmeasured.push(name);
    }
    if (fromMs === -Infinity) return undefined;

    const partitions = [...this.#partitions.values()];
    const figures = partitions.flatMap(({ flow }) => flow.figures ?? []);
    const consumed = sum(figures.map((each) => each.consumed));
    return {
      fromMs,
      toMs,
      consumed,
      lag: sum(figures.map((each) => each.lag)),
      lagGrowth: sum(figures.map((each) => each.arrived)) - consumed,
      delaySeconds: latestDelaySeconds(figures.map((each) => each.delaySeconds)),
      partial: partitions.some(({ lag }) => lag.isInDoubt),
      stalled: [...this.#partitions].filter(([, { flow }]) => flow.figures?.stalled).map(([name]) => name),
      unmeasured,
    };
  }
}
