import { clamp } from '../../model/numbers.ts';
import type { Strain } from './strain.ts';

/** Neither a credit nor a debt grows past what this many readings allow. */
const HORIZON_READINGS = 200;
/** An account that hovers about zero spends all that it earns, which must still be within the objective. */
const EARNED_SHARE = 0.8;

/** Each objective's account of what it allowed, less what was spent. A cap is set only from a credit. */
export class ErrorBudgets {
  #balances = new Map<string, number>();

  /** Returns the name of one that is overdrawn, if any is. */
  book(strains: readonly Strain[]): string | undefined {
    const before = this.#balances;
    this.#balances = new Map();
    for (const { name, allowed, spent } of strains) {
      const most = allowed > 0 ? allowed * HORIZON_READINGS : Infinity;
      this.#balances.set(name, clamp((before.get(name) ?? 0) + allowed * EARNED_SHARE - spent, -most, most));
    }
    return strains.find(({ name }) => (this.#balances.get(name) ?? 0) < 0)?.name;
  }
}
