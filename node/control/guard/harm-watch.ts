import { Backoff, type Step } from './backoff.ts';

/** An interval with fresh figures. */
export interface SeenInterval {
  readonly nowMs: number;
  /** In force during it, and what the host drew lately. */
  readonly capWatts: number | null;
  readonly drawnWatts: number;
  /** Records a second that are expected. */
  readonly rate: number;
  /** Those that came in, which that expectation follows only slowly on the way down. */
  readonly arrival: number;
  readonly feedbackMs: number;
  /** Until then, no job can have become late unseen. */
  readonly safeUntilMs: number;
}

/** Lays harm at the door of the cap that did it, whether the job fell behind or its figures fell silent. */
export class HarmWatch {
  readonly backoff = new Backoff();
  /** The last interval without fresh figures. */
  silentMs = -Infinity;

  readonly #onHarm: (capWatts: number, arrival: number) => void;
  #seen: SeenInterval | null = null;
  /** The last cap that was in force, until it has been blamed. */
  #suspect: { readonly capWatts: number; readonly step: Step | null; readonly rate: number } | null = null;
  #hasUndone = false;

  constructor(onHarm: (capWatts: number, arrival: number) => void) {
    this.#onHarm = onHarm;
  }

  see(seen: SeenInterval): void {
    this.#seen = seen;
    this.#noteCap(seen.nowMs, seen.capWatts, seen);
  }

  /** The last cap did harm while `arrival` records a second came in. */
  blame(nowMs: number, arrival: number): void {
    if (!this.#suspect || !this.#seen) return;
    const { capWatts, step, rate } = this.#suspect;
    this.#suspect = null;
    if (step) this.backoff.remember(step, rate, nowMs, this.#seen.feedbackMs);
    this.#onHarm(capWatts, arrival);
  }

  /**
   * The cap for an interval without fresh figures. A recent step is undone, and if that brings none back, the cap is
   * lifted. With no step to blame, it stays for as long as the job cannot have become late.
   */
  unseen(nowMs: number, capWatts: number | null): number | null {
    const seen = this.#seen;
    if (!seen) return null;
    const isFirst = this.silentMs < seen.nowMs;
    this.silentMs = nowMs;
    if (!isFirst) return this.#hasUndone || nowMs >= seen.safeUntilMs ? null : capWatts;
    this.#noteCap(nowMs, capWatts, seen);
    const { step } = this.backoff;
    this.#hasUndone = step !== null;
    if (!step) return capWatts;
    this.blame(nowMs, seen.rate);
    return step.fromCapWatts;
  }

  #noteCap(nowMs: number, capWatts: number | null, { drawnWatts, rate, arrival }: SeenInterval): void {
    this.backoff.note(nowMs, capWatts, drawnWatts);
    if (capWatts !== null) this.#suspect = { capWatts, step: this.backoff.step, rate: Math.min(rate, arrival) };
  }
}
