import type { PowerConfig } from '../config/power.ts';
import type { Standing } from '../model/bounds.ts';
import type { Enforcement, Order } from '../model/order.ts';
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

/** The one way to a host's power limits. No method throws but `arm`. */
export interface Gate {
  readonly info: PowerInfo;
  /** Why a lease would be refused now, or null. */
  readonly obstacle: string | null;
  /** Every limit is back at its original value. */
  readonly restored: boolean;
  readonly bounds: Bounds;
  readonly standing: Standing;
  /** Called once an interval. It writes nothing: what it finds amiss, the `enforce` that follows at once puts right. */
  read(): PowerReading;
  /** Follows every event of the host's step. Between reads it is cheap unless the order's watts have changed. */
  enforce(order: Order): Enforcement;
  /** Enforces the last order again, under a new ceiling. `standing` says how that went. */
  setCeiling(ceilingWatts: number | null): void;
  /** Comes before enforcing. Rejects for what would keep an agent from starting in that mode. */
  arm(): Promise<void>;
  /** Takes up a new mode, floor or battery ceiling. */
  reconfigure(config: PowerConfig, enforce: boolean): void;
  /** Ends the lease before it returns, and then the guardian. */
  close(): Promise<void>;
}
