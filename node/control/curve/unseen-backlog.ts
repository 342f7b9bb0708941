import type { Load } from '../load.ts';
import type { Tuning } from '../tuning.ts';

/** An engine that waits for this share of the time has a backlog, though no figure may show it. */
const PRESSED_SHARE = 0.9;
/** A host that just keeps up, with no headroom, is pinned too, but falls short of this. */
const FLAT_OUT_BUSY = 0.998;

export interface DebtSigns {
  readonly load: Load;
  /** Null if this interval brought no news of it. */
  readonly pinned: boolean | null;
  /** The engine's figures are too old to show today's backlog. */
  readonly stale: boolean;
  /** Some host of the job has reported a stall. */
  readonly jobStalled: boolean;
  /** The host's cap binds. */
  readonly capped: boolean;
  readonly expectedRate: number;
}

/**
 * A job can fall behind with no backlog to show it: in buffers, behind stale figures, or with no such metric. Then a
 * pinned host is the only sign, and the size of the debt is unknown. So every host of the job adds ever more capacity
 * until none is pinned, and meanwhile none takes the lower throughput for lower demand.
 */
export class UnseenBacklog {
  readonly #tuning: Tuning;
  /** Until a backlog has been seen to show promptly, it is assumed not to. */
  #blind = true;
  /** For which the host has been pinned with no backlog to explain it. */
  #pinnedIntervals = 0;
  #calmIntervals = Infinity;
  #escalation = 0;
  #wasEmpty = false;
  #arrivals: number[] = [];

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
  }

  get blind(): boolean {
    return this.#blind;
  }

  get stalled(): boolean {
    return this.#blind && this.#pinnedIntervals > 0;
  }

  /** Extra capacity, as a share of demand. Past 1 it is Infinity, which lifts the cap. */
  get boost(): number {
    const { blindHeadroom, boostGrowth } = this.#tuning;
    const boost = this.#escalation === 0 ? 0 : blindHeadroom * boostGrowth ** (this.#escalation - 1);
    return boost > 1 ? Infinity : boost;
  }

  update({ load, pinned, stale, jobStalled, capped, expectedRate }: DebtSigns): void {
    const { noise, notable, settleReadings } = this.#tuning;
    const unseen = stale || load.delaySeconds === null;
    // A backlog that appears, or grows, after a calm had no buffers to fill first.
    const grows = load.arrival > load.throughput * (this.#wasEmpty ? 1 : 1 + noise);
    const shows = !unseen && grows && this.#calmIntervals > settleReadings;
    this.#wasEmpty = load.delaySeconds === 0;
    const unexplained =
      unseen || (this.#blind ? !shows && load.lateness < noise : this.#wasEmpty && (load.busy ?? 1) >= FLAT_OUT_BUSY);
    // Hosts that take turns to hold a job back are none of them pinned for a whole interval.
    const busy = load.busy ?? 0;
    const tooSlow = capped && !stale && unexplained && load.arrival / busy < expectedRate * (1 - notable);
    if (pinned !== null || tooSlow)
      this.#pinnedIntervals = (pinned || tooSlow) && unexplained ? this.#pinnedIntervals + 1 : 0;
    if (shows && this.#pinnedIntervals === 0) this.#blind = false;
    else if (unseen || tooSlow || jobStalled || this.#pinnedIntervals >= settleReadings) this.#blind = true;

    const pressed = !stale && unseen && (load.backPressure ?? 0) > PRESSED_SHARE;
    const trouble = this.stalled || jobStalled || pressed;
    this.#calmIntervals = trouble ? 0 : this.#calmIntervals + 1;
    if (trouble) this.#escalation += this.boost < Infinity ? 1 : 0;
    else if (this.#calmIntervals >= settleReadings) this.#escalation = 0;
    else if (this.#escalation > 1) this.#escalation--;
  }

  /** The arrival rate that may be believed. */
  arrival(measured: number, expectedRate: number): number {
    if (this.#arrivals.push(measured) > this.#tuning.settleReadings) this.#arrivals.shift();
    const held = this.#blind ? Math.max(...this.#arrivals) : measured;
    return this.boost > 0 || this.#pinnedIntervals > 0 ? Math.max(held, expectedRate) : held;
  }
}
