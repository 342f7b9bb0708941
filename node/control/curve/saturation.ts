import type { Point } from '../cache.ts';
import type { Load } from '../load.ts';
import type { PowerWindow } from '../power-history.ts';

const PINNED_BUSY = 0.985;
const FLAT_OUT_BUSY = 0.998;
/** The backlog's growth and lateness past which a job is falling behind, and the lateness at which it clearly is. */
const BEHIND = 0.01;
const FAR_BEHIND = 0.15;
const METER_TOLERANCE = 0.025;
const BINDING_SHARE = 0.93;
/** Threads that wait for each other keep a saturated engine's busy time well short of 1, though not below this. */
const NEARLY_SATURATED_BUSY = 0.8;
/** How fast the CPU's ceiling may fall: slowly while it is only suspected, since any host's cap may be to blame. */
const CEILING_WEIGHT = { known: 0.1, suspected: 0.002 };

/** A package that draws nearly all of its cap is slowed by it. */
export function capBinds(watts: number, capWatts: number): boolean {
  return watts >= capWatts * BINDING_SHARE;
}

/** What one reading says about the host's limit. */
export interface Evidence extends Point {
  /** From 0 to 1; null if neither the engine nor the kernel says. */
  readonly busy: number | null;
  /** The host could do no more, for whatever reason. */
  readonly pinned: boolean;
  /** Pinned beyond doubt. */
  readonly flatOut: boolean;
  /** It was the cap that let it do no more, so the point lies on the host's true curve. */
  readonly saturated: boolean;
}

/** Tells how near a host is to its limit, from the engine's busy time, the kernel's, and the backlog. */
export class Saturation {
  /** How busy the kernel finds the CPU when the job is saturated. A job with few threads never gets it to 1. */
  #cpuCeiling: number | null = null;
  #wasBehind = false;

  /** The kernel's figure is fresh even when the engine's is not. */
  cpuPinned(cpuBusy: number | null): boolean {
    return (this.#onEngineScale(cpuBusy) ?? 0) >= PINNED_BUSY;
  }

  /** `fell` says that throughput fell on a trial, which is all that a source without backlog can show. */
  weigh(load: Load, window: PowerWindow, fell: boolean, catchingUp = false): Evidence {
    const { capWatts, cpuBusy } = window;
    const binds = capWatts !== null && capBinds(window.watts, capWatts) && !window.throttled;
    const behind =
      load.delaySeconds === null ? fell : load.arrival > load.throughput * (1 + BEHIND) && load.lateness > BEHIND;
    const suspect = binds && (load.busy === null ? behind : load.busy >= PINNED_BUSY);
    if (catchingUp && capWatts === null) this.#raiseCeiling(cpuBusy);
    else this.#learnCeiling(window, suspect, load.busy === null ? CEILING_WEIGHT.suspected : CEILING_WEIGHT.known);

    const ownBusy = load.busy ?? this.#onEngineScale(cpuBusy);
    const busy = ownBusy === null ? null : Math.max(ownBusy, cpuBusy ?? 0);
    const fallsBehind =
      behind && this.#wasBehind && (load.busy ?? 0) >= NEARLY_SATURATED_BUSY && load.lateness > FAR_BEHIND;
    this.#wasBehind = behind;
    const pinned = busy === null ? suspect : busy >= PINNED_BUSY || fallsBehind;
    // A cap that binds is known exactly. The meter is not, and the hull would keep its luckiest readings for ever.
    const watts = binds && window.watts < capWatts * (1 + METER_TOLERANCE) ? capWatts : window.watts;
    return {
      throughput: load.throughput,
      watts,
      busy,
      pinned,
      flatOut: (busy ?? 1) >= FLAT_OUT_BUSY,
      saturated: pinned && binds,
    };
  }

  /** A job that works off a debt with no cap runs flat out. */
  #raiseCeiling(cpuBusy: number | null): void {
    if (this.#cpuCeiling !== null) this.#cpuCeiling = Math.max(this.#cpuCeiling, cpuBusy ?? 0);
  }

  #learnCeiling({ cpuBusy, capWatts }: PowerWindow, saturated: boolean, weight: number): void {
    if (cpuBusy && saturated) {
      const ceiling = this.#cpuCeiling ?? cpuBusy;
      this.#cpuCeiling = Math.max(cpuBusy, ceiling + (cpuBusy - ceiling) * weight);
    } else if (capWatts === null && this.cpuPinned(cpuBusy)) {
      // No cap holds the host back, so the ceiling was set too low.
      this.#cpuCeiling = null;
    }
  }

  #onEngineScale(cpuBusy: number | null): number | null {
    return cpuBusy === null ? null : Math.min(1, cpuBusy / (this.#cpuCeiling ?? 1));
  }
}
