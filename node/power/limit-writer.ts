import { lowest } from '../model/bounds.ts';
import { messageOf } from '../model/errors.ts';
import type { CapLease } from '../model/order.ts';
import type { BoundsKeeper } from './bounds-keeper.ts';
import type { DriverChoice } from './driver-choice.ts';
import type { Driver } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';
import type { Journal } from './journal.ts';
import { Ledger } from './ledger.ts';
import type { Ports } from './ports.ts';

export interface WriterParts extends Ports {
  readonly journal: Journal;
  /** What an earlier run left in force, under a bound or because it could not be undone. It is taken over as it stands. */
  readonly inherited: readonly JournalEntry[];
}

/** A rival that rewrites a limit every few seconds must not fill the log. */
const REPORT_GAP_MS = 60_000;
/** How long the guardian leaves a bound that only a running agent keeps: two of the longest intervals. */
const UNLEASED_MS = 120_000;

/** Its ledger holds what is inherited until a driver takes that over, and a host may have none. */
const NO_DRIVER: Driver = { name: 'rapl', knobs: [], capsInWatts: false, observe: () => false, plan: () => null };

/** Brings the limits of the driver in use to a lease, to the bounds or to the originals. The gate says which. */
export class LimitWriter {
  ledger: Ledger | null = null;
  /** Why the last restore is unfinished. */
  unrestored: string | null = null;
  readonly #parts: WriterParts;
  readonly #keeper: BoundsKeeper;
  readonly #choice: DriverChoice;
  #reportedAtMs = -Infinity;

  constructor(parts: WriterParts, keeper: BoundsKeeper, choice: DriverChoice) {
    this.#parts = parts;
    this.#keeper = keeper;
    this.#choice = choice;
    if (parts.inherited.length > 0) this.ledger = new Ledger(parts.files, NO_DRIVER, parts, parts.inherited);
  }

  /** Only reads. A change is `expected` after a lease has lapsed, since the guardian makes it. */
  inspect(expected = false): { ledger: Ledger; changed: boolean } {
    const { files, clock, log } = this.#parts;
    const driver = this.#choice.current;
    if (!driver) throw new Error('no driver is left');
    if (this.ledger?.driver !== driver)
      this.ledger = new Ledger(files, driver, this.#parts, this.ledger?.outstanding ? this.ledger.entries() : null);
    const changes = this.ledger.inspect();
    if (changes.length > 0 && !expected && clock() - this.#reportedAtMs >= REPORT_GAP_MS) {
      this.#reportedAtMs = clock();
      log.warn({ changes: changes.slice(0, 4) }, 'Something else has changed a power limit');
    }
    return { ledger: this.ledger, changed: changes.length > 0 };
  }

  /** Sets the lease's cap within the bounds, and returns it as read back. A `ledger` must have just been inspected. */
  write(lease: CapLease | null, floorWatts: number | null, ledger = this.inspect().ledger): number | null {
    const { guardian, clock } = this.#parts;
    const { watts, lastingWatts } = this.#keeper;
    const { driver } = ledger;
    const bound = lastingWatts === null ? undefined : driver.bound?.(lastingWatts, floorWatts, ledger);
    const capWatts = lowest(lease?.capWatts, bound && watts === lastingWatts ? null : watts);
    const plan = capWatts === null ? null : driver.plan(capWatts, floorWatts, ledger);
    if (plan && !lease) guardian.renew(clock() + UNLEASED_MS);
    try {
      if (plan || bound) ledger.apply(plan?.values ?? new Map(), bound);
      else if (ledger.outstanding) ledger.restore();
    } finally {
      this.#choice.pinned = watts !== null && driver.capsInWatts && ledger.writing;
    }
    this.#keeper.kept();
    this.#noteUnrestored(ledger.leftovers.failure);
    if (plan && lease) this.#choice.succeeded();
    return (lease && plan?.capWatts()) ?? null;
  }

  /** After a failed write, what stands is left: it is nearer to the bound than the original limits are. */
  keepBounds(floorWatts: number | null, ledger?: Ledger): void {
    // Limits that hold something of ours are firmer than the next driver's, even if they cannot be moved now.
    const holding = this.ledger?.driver === this.#choice.current && this.#choice.pinned;
    try {
      this.#writeBounds(floorWatts, holding, ledger);
    } catch (error) {
      const reason = messageOf(error);
      if (this.#keeper.fault === null)
        this.#parts.log.error({ reason }, 'A bound cannot be set; trying again every interval');
      this.#keeper.fault = reason;
    }
  }

  restore(): void {
    this.#choice.pinned = false;
    try {
      if (this.ledger?.outstanding) this.ledger.restore();
      this.#noteUnrestored(this.ledger?.leftovers.failure ?? null);
    } catch (error) {
      this.#noteUnrestored(messageOf(error));
    }
  }

  #writeBounds(floorWatts: number | null, holding: boolean, ledger?: Ledger): void {
    try {
      this.write(null, floorWatts, ledger);
    } catch (error) {
      if (holding || !this.#choice.retriesBound(error)) throw error;
      // A driver that sets a speed needs a guardian, which does not run yet as the gate opens.
      if (!this.#choice.current?.capsInWatts && !this.#parts.guardian.running) throw error;
      this.#writeBounds(floorWatts, false);
    }
  }

  #noteUnrestored(failure: string | null): void {
    const reason = failure && `restoring the original limits is unfinished (${failure})`;
    if (reason !== null && this.unrestored === null) this.#parts.log.error({ reason }, 'Trying again every interval');
    this.unrestored = reason;
  }
}
