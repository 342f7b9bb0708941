import type { PowerConfig } from '../config/power.ts';
import type { Standing } from '../model/bounds.ts';
import type { CapLease, Enforcement, Order } from '../model/order.ts';
import type { PowerReading, WattsOrigin } from '../model/readings.ts';

export interface PowerInfo {
  /** The driver in use, or null where nothing can measure. */
  readonly driver: string | null;
  readonly origin: WattsOrigin;
  /** The CPU's model and the number of packages. Hosts with equal text may borrow each other's curves. */
  readonly cpu: string | null;
}

/** They need no lease and outlive the agent. Wherever the original limits would return, the lower of them does. */
export interface Bounds {
  /** This host's share of the budget. */
  readonly allowanceWatts: number | null;
  /** From `wattmesh ceiling`. */
  readonly ceilingWatts: number | null;
}

export type GateResult =
  /** `capWatts` is what was read back. It is null if the cap was at or above the original limits, which then hold. */
  | { readonly kind: 'held'; readonly capWatts: number | null }
  /** Nothing of ours is in force: observe mode, a locked zone, a full disk under the journal, a lapsed lease. */
  | { readonly kind: 'refused'; readonly reason: string };

/** The one way to a host's power limits. No method throws but `arm`. */
export interface Gate {
  readonly info: PowerInfo;
  /** Why `hold` would be refused now, or null. */
  readonly obstacle: string | null;
  /** Some limit is not yet back at its original value. */
  readonly holding: boolean;
  readonly bounds: Bounds;
  readonly standing: Standing;
  /** Applies and saves new bounds. `standing` says how that went. */
  bound(bounds: Bounds): void;
  /** Called once an interval. */
  read(): PowerReading;
  /** Follows every event of the host's step, so at least once an interval. */
  enforce(order: Order): Enforcement;
  /** Sets a cap or extends its lease. Called once or twice an interval; cheap when only `untilMs` moves. */
  hold(lease: CapLease): GateResult;
  /** Puts the original limits back, within the bounds. Cheap when they already are. */
  release(): void;
  /** Comes before a change to enforcing. Rejects for what would keep an agent from starting in that mode. */
  arm(): Promise<void>;
  /** Takes up a new mode, floor or battery ceiling. */
  reconfigure(config: PowerConfig, enforce: boolean): void;
  /** Releases, and ends the guardian. */
  close(): Promise<void>;
}
