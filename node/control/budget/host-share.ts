import { lowest, UNBOUND, type Claim, type Standing } from '../../model/bounds.ts';
import { MAX_REASON_LENGTH } from '../../model/limits.ts';
import type { Load } from '../load.ts';
import type { Grant } from '../protocol.ts';
import type { CapWindow } from '../strategy.ts';
import { DemandEstimator } from './demand-estimate.ts';

/** An expected draw is rounded up to this, since each change of it is a write to Raft. */
const EXPECTATION_STEP_WATTS = 5;

const NOTHING_HEARD = { term: 0, version: 0 };

interface KnownFloor {
  readonly floorWatts: number | null;
  readonly floorGuessed: boolean;
}

/** A host's side of the budget: the allowance that it was told, and its claim on the next one. */
export class HostShare {
  /** What the gate must keep to. It starts as the one that the gate has saved. */
  allowanceWatts: number | null;
  /** The gate's answer. It must be set anew after each grant and before the next report, which acknowledges it. */
  standing: Standing = UNBOUND;
  /** Raft holds a budget. */
  budgeted = false;
  /** `control.budgetWatts`. */
  fileWatts: number | null;

  #heard = NOTHING_HEARD;
  #estimator: DemandEstimator | null = null;
  /** Null until the first interval has ended. */
  #highestDrawWatts: number | null = null;

  constructor(fileWatts: number | null, savedWatts: number | null) {
    this.fileWatts = fileWatts;
    this.allowanceWatts = savedWatts;
  }

  get #active(): boolean {
    return this.budgeted || this.fileWatts !== null || this.allowanceWatts !== null;
  }

  /** For a grant that the lease has accepted. One that was overtaken must not bring back a higher allowance. */
  receive({ term, allowance }: Grant): void {
    if (!allowance || (term === this.#heard.term && allowance.version < this.#heard.version)) return;
    this.#heard = { term, version: allowance.version };
    this.allowanceWatts = allowance.watts;
  }

  meter(watts: number | null): void {
    this.#highestDrawWatts = Math.max(this.#highestDrawWatts ?? 0, watts ?? 0);
  }

  learn(load: Load, window: CapWindow | null): void {
    if (window && this.#active) (this.#estimator ??= new DemandEstimator()).update(load, window);
  }

  forget(): void {
    this.#estimator = null;
  }

  /** Null without a budget. `jobs` is how many run here, or null while that is unknown. */
  claim({ floorWatts, floorGuessed }: KnownFloor, jobs: number | null): Claim | null {
    if (!this.#active) return null;
    const { boundWatts, ceilingWatts, originalWatts, mostWatts, trouble } = this.standing;
    const expectedWatts = Math.ceil((this.#highestDrawWatts ?? 0) / EXPECTATION_STEP_WATTS) * EXPECTATION_STEP_WATTS;
    const bottomWatts = this.#estimator?.bottomWatts ?? null;
    const estimate = jobs ? this.#estimator?.estimate : null;
    return {
      fileWatts: this.fileWatts,
      // An acknowledgement frees the watts reserved for this host, so it waits until something is known of them.
      ...((mostWatts ?? this.#highestDrawWatts) === null ? NOTHING_HEARD : this.#heard),
      mostWatts: mostWatts ?? boundWatts ?? expectedWatts,
      firm: mostWatts !== null,
      trouble: trouble?.slice(0, MAX_REASON_LENGTH) ?? null,
      floorWatts: Math.max(floorWatts ?? 0, bottomWatts ?? 0),
      floorGuessed: floorGuessed && bottomWatts === null,
      topWatts: lowest(ceilingWatts, originalWatts),
      appetite: jobs === 0 || estimate?.arrival === 0 ? 'idle' : (estimate ?? 'unknown'),
    };
  }
}
