// The parts of a job in one window: each has the series of `processed` and `backlog` that share their labels.
import { arrivalOf } from '../model/delay.ts';
import type { Series, SnapshotSpan } from './counters.ts';
import type { Pairing } from './pairing.ts';
import type { Flow } from './queue-watch.ts';

export interface BacklogPart {
  /** How many series of each figure it has, not counting those without a value. */
  counters: number;
  queues: number;
  throughput: number;
  backlogGrowth: number | null;
}

/** Kafka's clients and exporters say that they do not know with NaN, -1 or the largest long. */
export const isCount = (value: number | undefined): value is number =>
  value !== undefined && value >= 0 && value <= Number.MAX_SAFE_INTEGER;

const emptyPart = (): BacklogPart => ({ counters: 0, queues: 0, throughput: 0, backlogGrowth: null });

export class BacklogParts {
  readonly whole = emptyPart();
  readonly #pairing: Pairing;
  readonly #parts = new Map<string, BacklogPart>();

  constructor(pairing: Pairing, span: SnapshotSpan, rates: Series) {
    this.#pairing = pairing;
    for (const [name, rate] of rates) {
      for (const part of [this.#at('processed', name), this.whole]) {
        part.counters++;
        part.throughput += rate;
      }
    }
    for (const [name, level] of span.after.backlog ?? []) {
      if (!isCount(level)) continue;
      const earlier = span.before.backlog?.get(name);
      const growth = isCount(earlier) ? (level - earlier) / span.secondsOf('backlog', name) : NaN;
      for (const part of [this.of(name), this.whole]) {
        part.queues++;
        if (Number.isFinite(growth)) part.backlogGrowth = (part.backlogGrowth ?? 0) + growth;
      }
    }
  }

  /** Records flow through a part that shows no backlog. */
  get isUncovered(): boolean {
    return [...this.#parts.values()].some(({ queues, throughput }) => queues === 0 && throughput > 0);
  }

  /** The part of a series of `backlog`. */
  of(series: string): BacklogPart {
    return this.#at('backlog', series);
  }

  flowOf(series: string): Flow {
    const part = this.of(series);
    const shared = part.counters > 0 ? part : this.whole;
    const { throughput, queues } = shared;
    return { throughput: throughput / queues, arrival: arrivalOf(shared) / queues, isOwn: queues === 1 };
  }

  #at(key: 'processed' | 'backlog', series: string): BacklogPart {
    const name = this.#pairing.partOf(key, series);
    const part = this.#parts.get(name) ?? emptyPart();
    this.#parts.set(name, part);
    return part;
  }
}
