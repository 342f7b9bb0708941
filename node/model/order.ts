// What a host's step asks of the gate, and the gate's answer.
import type { Standing } from './bounds.ts';

export interface CapLease {
  /** The sum over the packages. */
  readonly capWatts: number;
  /** The learned floor. `power.floorWatts` replaces it where set. */
  readonly floorWatts: number | null;
  /** When the original limits return, on the monotonic clock, whatever has become of this process by then. */
  readonly untilMs: number;
}

/** All that is to be in force. Giving the same order again is cheap. */
export interface Order {
  /** This host's share of the budget. */
  readonly allowanceWatts: number | null;
  /** Null for the original limits, within the allowance and the ceilings. */
  readonly lease: CapLease | null;
}

export interface Enforcement {
  /** The leased cap as read back. Null if there is none, or it was at or above the original limits. */
  readonly capWatts: number | null;
  /** Why the lease was refused: observe mode, a locked zone, a full disk under the journal. */
  readonly refusal: string | null;
  readonly standing: Standing;
}
