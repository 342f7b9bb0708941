import { K } from './k.ts';
import type { Load } from '../load.ts';

export class Stall {
  #streak = 0;
  #level = 0;
  #hidden = false;
  #calmIntervals = Infinity;
  #recent: number[] = [];

  get blind(): boolean {
    return this.#hidden;
  }

  get stalled(): boolean {
    return this.#hidden && this.#streak > 0;
  }

  get level(): number {
    return this.#hidden ? this.#level : this.#streak;
  }

  update(saturated: boolean | null, jobStalled: boolean, load: Load, stale: boolean, expected: number): void {
    const unexplained = stale || load.lateness < K.unexpl;
    if (saturated !== null) this.#streak = saturated && unexplained ? this.#streak + 1 : 0;
    const vanished = this.#streak > 0 && load.arrival < expected * 0.92;
    if (stale || load.delaySeconds === null || vanished || jobStalled || this.#streak >= 4) this.#hidden = true;
    else if (this.#calmIntervals >= 5 && load.arrival > load.throughput * 1.02) this.#hidden = false;
    const pressed = load.delaySeconds === null && !stale && (load.backPressure ?? 0) > 0.9;
    const trouble = this.stalled || jobStalled || pressed;
    this.#calmIntervals = trouble ? 0 : this.#calmIntervals + 1;
    if (trouble) this.#level = Math.min(5, Math.max(2, this.#level + 1));
    else if (this.#calmIntervals >= K.calm) this.#level = 0;
    else if (this.#level > 2) this.#level--;
  }

  arrival(arrival: number, expected: number): number {
    this.#recent = [...this.#recent.slice(1 - K.hold), arrival];
    const held = this.#hidden ? Math.max(...this.#recent) : arrival;
    return this.level > 0 ? Math.max(held, expected) : held;
  }
}
