import type { Cpu } from './cpu.ts';
import type { World } from './world.ts';

export const PEAK_RATE = 1000;
/** Older input is dropped, as by a topic's retention, so that a job can catch up within a run. */
const RETENTION_SECONDS = 6;

export interface Totals {
  readonly atMs: number;
  readonly processed: number;
  readonly backlog: number;
  readonly busyMs: number;
}

/** One host's share of the job: input that arrives, and a backlog that follows the limit really in force. */
export class Job {
  /** The input, as a share of what an uncapped package can do. */
  load = 0.4;
  loadSinceMs = 0;
  readonly #world: World;
  readonly #cpu: Cpu;
  #totals: Totals = { atMs: 0, processed: 0, backlog: 0, busyMs: 0 };

  constructor(world: World, cpu: Cpu) {
    [this.#world, this.#cpu] = [world, cpu];
    cpu.settle = () => this.#advance();
  }

  get totals(): Totals {
    this.#advance();
    return this.#totals;
  }

  get delaySeconds(): number {
    return this.totals.backlog / (this.load * PEAK_RATE);
  }

  setLoad(load: number): void {
    this.#advance();
    [this.load, this.loadSinceMs] = [load, this.#world.nowMs];
  }

  #advance(): void {
    const { atMs, processed, backlog, busyMs } = this.#totals;
    const { nowMs } = this.#world;
    if (nowMs === atMs) return;
    const capacity = (PEAK_RATE * (nowMs - atMs)) / 1000;
    const waiting = backlog + this.load * capacity;
    const load = Math.min(this.#cpu.speed, waiting / capacity);
    const left = load < this.#cpu.speed ? 0 : Math.max(0, waiting - load * capacity);
    this.#totals = {
      atMs: nowMs,
      processed: processed + load * capacity,
      backlog: Math.min(left, RETENTION_SECONDS * this.load * PEAK_RATE),
      busyMs: busyMs + this.#cpu.run(load, nowMs - atMs) * (nowMs - atMs),
    };
  }
}
