import { seededRandom, type Random } from '../../node/model/random.ts';

/** A promise of the product that a run broke. */
export class Violation extends Error {
  override name = 'Violation';
}

export function demand(holds: boolean, complaint: () => string): asserts holds {
  if (!holds) throw new Violation(complaint());
}

interface Timed {
  readonly atMs: number;
  readonly run: () => void;
}

/** Far beyond any healthy run: reaching it means a storm of messages or a timer that spins. */
const MAX_EVENTS = 1_000_000;

export interface RunOptions {
  readonly trace?: (line: string) => void;
  /** No host caps, which is quicker. */
  readonly raftAlone?: boolean;
}

/** True time, chance, and what is due to happen. A seed decides all of it. */
export class World {
  nowMs = 0;
  readonly random: Random;
  /** How often each kind of thing has happened, to show that a run tests what it claims to. */
  readonly tally = new Map<string, number>();
  readonly #options: RunOptions;
  /** Latest first. */
  readonly #due: Timed[] = [];
  #events = 0;

  constructor(seed: number, options: RunOptions = {}) {
    this.random = seededRandom(seed);
    this.#options = options;
  }

  between(least: number, most: number): number {
    return least + this.random() * (most - least);
  }

  /** As likely to be from 1 to 10 as from 10 to 100. */
  anyScale(least: number, most: number): number {
    return least * (most / least) ** this.random();
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[Math.floor(this.random() * items.length)];
    if (item === undefined) throw new RangeError('Nothing to pick from');
    return item;
  }

  count(kind: string): void {
    this.tally.set(kind, (this.tally.get(kind) ?? 0) + 1);
  }

  tell(text: () => string): void {
    this.#options.trace?.(`${(this.nowMs / 1000).toFixed(3).padStart(8)} ${text()}`);
  }

  after(delayMs: number, run: () => void): void {
    const atMs = this.nowMs + delayMs;
    this.#due.splice(this.#due.findLastIndex((other) => other.atMs > atMs) + 1, 0, { atMs, run });
  }

  every(periodMs: number, run: () => void): void {
    this.after(periodMs, () => {
      run();
      this.every(periodMs, run);
    });
  }

  runFor(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    for (let next = this.#due.at(-1); next !== undefined && next.atMs <= endMs; next = this.#due.at(-1)) {
      demand(++this.#events < MAX_EVENTS, () => 'bounded work: the run has taken a million events');
      this.#due.pop();
      this.nowMs = next.atMs;
      next.run();
    }
    this.nowMs = endMs;
  }
}
