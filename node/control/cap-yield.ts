import { clamp } from '../model/numbers.ts';
import type { PowerWindow } from './power-history.ts';
import type { Tuning } from './tuning.ts';

const BINDING_SHARE = 0.93;

/** A package that draws nearly all of what its cap yields is slowed by it. */
export function capBinds(watts: number, capWatts: number): boolean {
  return watts >= capWatts * BINDING_SHARE;
}

/**
 * Learns what share of its cap the firmware lets the package draw. The strategy's curve is in caps, so it holds the
 * rest of that map itself. This only tells a cap that binds from one that does not, and what cap the latter needed.
 */
export class CapYield {
  readonly #tuning: Tuning;
  #share: number;

  constructor(tuning: Tuning) {
    this.#tuning = tuning;
    this.#share = tuning.leastYield;
  }

  /** No reading draws more than the cap yields, so a higher share is believed at once. A lower one may be a lull. */
  learn({ watts, capWatts, throttled }: PowerWindow): void {
    const { leastYield, quickWeight } = this.#tuning;
    if (capWatts === null || throttled || !capBinds(watts / leastYield, capWatts)) return;
    const share = clamp(watts / capWatts, leastYield, 1);
    this.#share = Math.max(share, this.#share + (share - this.#share) * quickWeight);
  }

  /** The least cap under which the package could have drawn what it did. */
  neededWatts({ watts, capWatts, throttled }: PowerWindow, originalWatts: number | null): number {
    const neededWatts = watts / this.#share;
    if (capWatts === null) return Math.min(neededWatts, Math.max(watts, originalWatts ?? Infinity));
    // A cap that binds is known exactly. The meter is not, and a curve would keep its luckiest readings for ever.
    const exceeded = watts > capWatts * (1 + 2 * this.#tuning.noise);
    return capBinds(neededWatts, capWatts) && !exceeded && !throttled ? capWatts : neededWatts;
  }
}
