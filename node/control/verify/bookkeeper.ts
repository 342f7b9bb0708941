import { sum } from '../../model/numbers.ts';
import type { Sample } from '../../model/sample.ts';
import {
  addJob,
  addTo,
  addUnder,
  binOf,
  emptyAccount,
  GROUPS,
  weakestOrigin,
  type Account,
  type EnergyTally,
} from './account.ts';
import { verdictOf } from './verdict.ts';
import type { Window } from './windows.ts';

/** The window in which an interval lay. */
interface WindowMark extends Window {
  /** The interval's figures are all from after the backlog had its time to drain. Only those show uncapped power. */
  readonly settled: boolean;
  /** An allowance or a ceiling was in force. */
  readonly bounded: boolean;
}

/** One interval of one host. */
export interface BookedInterval extends Pick<Sample, 'watts' | 'wattsOrigin' | 'jobs'> {
  readonly seconds: number;
  /** The jobs whose figures are overdue; while the sources are unknown, all that were last seen here. */
  readonly unseenJobs?: readonly string[] | undefined;
  /** No cap was set during it, nor when its jobs' figures were made. */
  readonly uncapped: boolean;
  /** Null for time that is no part of the comparison. */
  readonly window: WindowMark | null;
}

interface OpenWindow {
  readonly mark: WindowMark;
  readonly whole: EnergyTally;
  readonly settled: EnergyTally;
}

/**
 * Adds a host's intervals up, window by window. Whether an interval counts never depends on its watts or its load, or
 * on what the controller did in it, so a window that is cut short is as good a sample as a whole one.
 */
export class Bookkeeper {
  /** A window enters the comparison when it closes. */
  account: Account = emptyAccount();
  #open: OpenWindow | null = null;

  record(entry: BookedInterval): void {
    const { seconds, watts, jobs, window } = entry;
    if (seconds <= 0) return;
    const tally: EnergyTally = [seconds, (watts ?? 0) * seconds, sum(jobs.map((job) => job.throughput)) * seconds];
    addTo(this.account.total, tally);
    this.#judge(entry);
    if (window?.id !== this.#open?.mark.id) this.closeWindow();
    if (watts === null) return;
    this.account.meteredSeconds += seconds;
    if (this.account.origin !== entry.wattsOrigin)
      this.account.origin = weakestOrigin([this.account.origin, entry.wattsOrigin]);
    if (jobs.length === 0) return;
    addUnder(entry.uncapped ? this.account.uncapped : this.account.limited, binOf(tally), tally);
    if (!window) return;

    this.#open ??= { mark: window, whole: [0, 0, 0], settled: [0, 0, 0] };
    addTo(this.#open.whole, tally);
    if (window.lift === null || !window.settled) return;
    addTo(this.#open.settled, tally);
    if (window.bounded) this.account.boundedSeconds += seconds;
  }

  /** The next window does this by itself. Call it when there is none to come. */
  closeWindow(): void {
    if (!this.#open) return;
    const [{ account }, { mark, whole, settled }] = [this, this.#open];
    this.#open = null;
    addUnder(account.compared, binOf(whole), whole);
    if (mark.lift === null) {
      account.cappedWindows++;
      addTo(account.capped, whole);
      return;
    }
    account.liftedWindows++;
    if (settled[0] === 0) return;
    const weighted = settled.map((value) => value / mark.share) as EnergyTally;
    addUnder(account.lifted, binOf(settled) * GROUPS + (mark.lift % GROUPS), weighted);
  }

  /** Hands over the account so far and starts another, into which the open window will go. */
  take(): Account {
    const { account } = this;
    this.account = emptyAccount();
    return account;
  }

  #judge({ seconds, jobs, unseenJobs = [], uncapped, window }: BookedInterval): void {
    // A backlog that a cap left is not held against the lifted window that drains it.
    const lifted = window && window.lift !== null && window.settled ? seconds : 0;
    const capped = window || !uncapped ? seconds - lifted : 0;
    const add = (name: string, meets: boolean | null): void => {
      const within = meets ? 1 : 0;
      if (meets !== null)
        addJob(this.account, name, [seconds, seconds * within, capped, capped * within, lifted, lifted * within, 0, 0]);
      else if (!uncapped) addJob(this.account, name, [0, 0, 0, 0, 0, 0, capped, lifted]);
    };
    for (const job of jobs) if (!unseenJobs.includes(job.name)) add(job.name, verdictOf(job));
    for (const name of unseenJobs) add(name, null);
  }
}
