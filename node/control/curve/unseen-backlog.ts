import { clamp } from '../../model/numbers.ts';
import type { Load } from '../load.ts';

/** Extra capacity as a share of demand, by the intervals for which trouble has lasted. Past the last, the cap is lifted. */
const BOOSTS = [0, 0.007, 0.04, 0.12, 0.5];
/** Where no backlog will show, a stall starts this far up the list. */
const STALL_ESCALATION = 2;
/** A pinned host with less lateness than this has no backlog to explain it. */
const UNEXPLAINED_LATENESS = 0.012;
/** A pinned host whose arrivals fall to this share is losing records to somewhere that no metric sees. */
const VANISHED_SHARE = 0.92;
/** A backlog that is never quite empty must grow by more than its own noise. */
const SHOWN_GROWTH = 1.02;
/** A debt counts as repaid once no host has been pinned for this many intervals. */
const REPAID_INTERVALS = 3;
/** A backlog that grows after this many calm intervals had no buffers to fill first. */
const TRUSTED_INTERVALS = 5;
/** A fall in throughput is taken for a fall in demand only once it has lasted this many readings. */
const FALL_READINGS = 3;
const PRESSED_BACK_PRESSURE = 0.9;

export interface DebtSigns {
  readonly load: Load;
  /** Null if this interval brought no news of it. */
  readonly pinned: boolean | null;
  /** Pinned beyond doubt. A host that just keeps up, with no headroom, is nearly so. */
  readonly flatOut: boolean;
  /** The engine's figures are too old to show today's backlog. */
  readonly stale: boolean;
  /** Some host of the job has reported a stall. */
  readonly jobStalled: boolean;
  readonly expectedRate: number;
}

/**
 * A job can fall behind with no backlog to show it: in buffers, behind stale figures, or with no such metric. Then a
 * pinned host is the only sign, and the size of the debt is unknown. So every host of the job adds ever more capacity
 * until none is pinned, and meanwhile none takes the lower throughput for lower demand.
 */
export class UnseenBacklog {
  /** Until a backlog has been seen to show promptly, it is assumed not to. */
  #blind = true;
  #pinnedIntervals = 0;
  #calmIntervals = Infinity;
  #escalation = 0;
  #wasEmpty = false;
  #wasPinned = false;
  #arrivals: number[] = [];

  get blind(): boolean {
    return this.#blind;
  }

  get stalled(): boolean {
    return this.#blind && this.#pinnedIntervals > 0;
  }

  /** Extra capacity, as a share of demand. It ends in Infinity, which lifts the cap. */
  get boost(): number {
    return BOOSTS[this.#blind ? this.#escalation : this.#pinnedIntervals] ?? Infinity;
  }

  update({ load, pinned, flatOut, stale, jobStalled, expectedRate }: DebtSigns): void {
    const unseen = stale || load.delaySeconds === null;
    if (pinned !== null) {
      const unexplained =
        unseen || (load.lateness < UNEXPLAINED_LATENESS && (flatOut || (this.#blind && this.#wasPinned)));
      this.#wasPinned = pinned;
      this.#pinnedIntervals = pinned && unexplained ? this.#pinnedIntervals + 1 : 0;
    }
    const vanished = this.#pinnedIntervals > 0 && load.arrival < expectedRate * VANISHED_SHARE;
    const shows = !unseen && load.arrival > load.throughput * (this.#wasEmpty ? 1 : SHOWN_GROWTH);
    this.#wasEmpty = load.delaySeconds === 0;
    if (shows && this.#calmIntervals >= TRUSTED_INTERVALS) this.#blind = false;
    else if (unseen || vanished || jobStalled || this.#pinnedIntervals >= BOOSTS.length - 1) this.#blind = true;

    const pressed = !stale && unseen && (load.backPressure ?? 0) > PRESSED_BACK_PRESSURE;
    const trouble = this.stalled || jobStalled || pressed;
    this.#calmIntervals = trouble ? 0 : this.#calmIntervals + 1;
    if (trouble) this.#escalation = clamp(this.#escalation + 1, STALL_ESCALATION, BOOSTS.length);
    else if (this.#calmIntervals >= REPAID_INTERVALS) this.#escalation = 0;
    else if (this.#escalation > STALL_ESCALATION) this.#escalation--;
  }

  /** The arrival rate that may be believed. */
  arrival(measured: number, expectedRate: number): number {
    this.#arrivals = [...this.#arrivals.slice(1 - FALL_READINGS), measured];
    const held = this.#blind ? Math.max(...this.#arrivals) : measured;
    return this.boost > 0 ? Math.max(held, expectedRate) : held;
  }
}
