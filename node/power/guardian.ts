import { once } from 'node:events';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { spawnGuardian, type GuardianLink } from './guardian-link.ts';
import type { JournalEntry } from './journal-format.ts';

const START_MS = 10_000;
const RETRY_MS = 1000;
const STALL_MS = 5000;
const STOP_MS = 2000;

/** Keeps a process beside the agent that restores the limits if the agent dies or stands still. */
export class Guardian {
  readonly #open: () => GuardianLink;
  readonly #clock: Clock;
  readonly #log: Log;
  #link: GuardianLink | null = null;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;
  /** Only one that has greeted is known to keep time. */
  #ready = false;
  #fullSinceMs: number | null = null;
  #list = '=\n';
  #untilMs = 0;

  constructor(clock: Clock, log: Log, open: () => GuardianLink = spawnGuardian) {
    this.#open = open;
    this.#clock = clock;
    this.#log = log;
  }

  get running(): boolean {
    return this.#ready;
  }

  get pid(): number | undefined {
    return this.#link?.pid;
  }

  /** Resolves with whether it came up. If not, it is tried again until `close`. */
  start(): Promise<boolean> {
    this.#closed = false;
    return this.#connect();
  }

  /** Replaces what it would restore. */
  watch(entries: readonly JournalEntry[]): void {
    const lines = entries.map(({ least, most, original, file }) => `+${least}|${most}|${original}|${file}\n`);
    const list = `${lines.join('')}=\n`;
    if (list === this.#list) return;
    this.#list = list;
    this.#send(this.#briefing());
  }

  renew(untilMs: number): void {
    this.#untilMs = untilMs;
    // A pipe that stays full is no longer being read. The successor is told everything.
    this.#fullSinceMs = this.#link?.orders.writableLength ? (this.#fullSinceMs ?? this.#clock()) : null;
    if (this.#clock() - (this.#fullSinceMs ?? Infinity) > STALL_MS) this.#link?.abandon();
    else this.#send(this.#lease());
  }

  /** It restores whatever it still watches, and ends. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    const link = this.#link;
    if (!link) return;
    link.orders.end();
    const timer = setTimeout(() => link.abandon(), STOP_MS);
    await Promise.race([link.ended, once(AbortSignal.timeout(2 * STOP_MS), 'abort')]);
    clearTimeout(timer);
  }

  async #connect(): Promise<boolean> {
    let ready = false;
    try {
      const { orders, replies, ended } = (this.#link = this.#open());
      orders.on('error', () => undefined);
      this.#send(`\n${this.#briefing()}`);
      const greeted = once(replies, 'data', { signal: AbortSignal.timeout(START_MS) });
      ready = await Promise.race([greeted.then(() => true), ended.then(() => false)]);
      if (ready) void ended.then(() => this.#replace());
      // Behind named pipes, a successor may take over without their closing. It greets too, and knows nothing yet.
      replies.on('data', () => this.#send(this.#briefing()));
    } catch {
      this.#link?.abandon();
    }
    this.#ready = ready;
    if (!ready) this.#link = null;
    if (!ready && !this.#closed) this.#retry = setTimeout(() => void this.#connect(), RETRY_MS).unref();
    return ready;
  }

  #replace(): void {
    this.#link = this.#fullSinceMs = null;
    this.#ready = false;
    if (this.#closed) return;
    this.#log.warn('The guardian ended; starting another');
    void this.#connect();
  }

  /** The first line gives it time to read the list, which a lease that is about to end might cut in two. */
  #briefing(): string {
    return `5.000\n${this.#list}${this.#lease()}`;
  }

  #lease(): string {
    return `${(Math.max(1, this.#untilMs - this.#clock()) / 1000).toFixed(3)}\n`;
  }

  #send(text: string): void {
    this.#link?.orders.write(text);
  }
}
