import { Bookkeeper, type BookedInterval } from '../../control/verify/bookkeeper.ts';
import { dayOf, joinStretches, type AccountStore, type Stretch } from './account-store.ts';
import { DAY_MS } from '../../model/time.ts';

const MINUTE_MS = 60_000;
export const RECENT_DAYS = 30;

/** Keeps this host's books as it runs, and stores them at the end of each minute. A crash loses that minute. */
export class Accounts {
  /** Since this agent started; null until a meter has been read. */
  joules: number | null = null;
  readonly #store: AccountStore;
  readonly #wallMs: () => number;
  readonly #books = new Bookkeeper();
  #fromMs: number;
  #recent: Promise<Stretch | null> | null = null;

  constructor(store: AccountStore, wallMs = Date.now) {
    this.#store = store;
    this.#wallMs = wallMs;
    this.#fromMs = wallMs();
  }

  /** Called once an interval. */
  record(entry: BookedInterval): void {
    const minuteMs = Math.floor(this.#wallMs() / MINUTE_MS) * MINUTE_MS;
    // The clock may have been set back.
    if (minuteMs > this.#fromMs || minuteMs + MINUTE_MS <= this.#fromMs) this.#closeAt(minuteMs);
    this.#books.record(entry);
    if (entry.watts !== null) this.joules = (this.joules ?? 0) + entry.watts * entry.seconds;
  }

  /** By `dayOf` divided by `periodDays`. */
  async periods(sinceMs: number, untilMs: number, periodDays: number): Promise<Map<number, Stretch>> {
    const periods = new Map<number, Stretch>();
    const add = (stretch: Stretch): void => {
      const period = Math.floor(dayOf(stretch) / periodDays);
      periods.set(period, joinStretches(periods.get(period), stretch));
    };
    const open = this.#open;
    for await (const stretch of this.#store.between(sinceMs, untilMs)) add(stretch);
    if (open.toMs > sinceMs && open.toMs <= untilMs && open.account.total[0] > 0) add(open);
    return periods;
  }

  /** The last `RECENT_DAYS` days. It reads the disk at most once a minute. */
  async recent(): Promise<Stretch> {
    const open = this.#open;
    return joinStretches(await (this.#recent ??= this.#readRecent()), open);
  }

  close(): Promise<void> {
    this.#books.closeWindow();
    this.#closeAt(this.#wallMs());
    return this.#store.flush();
  }

  get #open(): Stretch {
    return { fromMs: this.#fromMs, toMs: Math.max(this.#fromMs + 1, this.#wallMs()), account: this.#books.account };
  }

  #closeAt(toMs: number): void {
    const account = this.#books.take();
    if (account.total[0] > 0 || account.compared.size > 0)
      this.#store.add({ fromMs: Math.min(this.#fromMs, toMs - 1), toMs, account });
    [this.#fromMs, this.#recent] = [toMs, null];
  }

  async #readRecent(): Promise<Stretch | null> {
    const sinceMs = (Math.ceil(this.#wallMs() / DAY_MS) - RECENT_DAYS) * DAY_MS;
    let whole: Stretch | null = null;
    for await (const stretch of this.#store.between(sinceMs, Infinity)) whole = joinStretches(whole, stretch);
    return whole;
  }
}
