import { messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import type { Driver } from './driver.ts';
import { WriteFailure } from './knob-state.ts';

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 600_000;
const IGNORED_WRITES_FOR_A_LOCK = 3;

/** The sysfs layer turns the RAPL driver's "locked" into ENODATA for a limit and ENOSYS for `enabled`. */
export const LOCK_CODES = ['ENODATA', 'ENOSYS'];
const DENIAL_CODES = ['EACCES', 'EPERM', 'EROFS'];

/** Which driver is in use, and when a failing one may be tried again. Each failure is told once. */
export class DriverChoice {
  /** While set, the driver in use is paused where it would be dropped, since its limits keep a bound. */
  pinned = false;
  readonly #drivers: Driver[];
  readonly #log: Log;
  #reason: string;
  #failures = 0;
  #ignoredWrites = 0;
  #retryAtMs = -Infinity;

  /** `absence` says why there are no drivers, if there are none. */
  constructor(drivers: readonly Driver[], absence: string, log: Log) {
    this.#drivers = [...drivers];
    this.#reason = absence;
    this.#log = log;
  }

  get current(): Driver | undefined {
    return this.#drivers[0];
  }

  obstacle(nowMs: number): string | null {
    return !this.current || nowMs < this.#retryAtMs ? this.#reason : null;
  }

  succeeded(): void {
    this.#failures = this.#ignoredWrites = 0;
  }

  /** Returns the reason. */
  failed(error: unknown, nowMs: number): string {
    const code = error instanceof WriteFailure ? error.code : '';
    if (code === 'IGNORED') this.#ignoredWrites++;
    if (LOCK_CODES.includes(code) || this.#ignoredWrites >= IGNORED_WRITES_FOR_A_LOCK) {
      return this.#drop(`the firmware has locked the limits (${messageOf(error)})`, nowMs);
    }
    if (DENIAL_CODES.includes(code)) return this.#drop(`the limits may not be written (${messageOf(error)})`, nowMs);
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    return this.#pause(messageOf(error), nowMs + pauseMs);
  }

  /** The evidence is a meter's, so the last driver gets another chance. */
  ineffective(reason: string, nowMs: number): void {
    if (this.#drivers.length > 1) this.#drop(reason, nowMs);
    else this.#pause(reason, nowMs + LONGEST_PAUSE_MS);
  }

  #pause(reason: string, untilMs: number): string {
    if (reason !== this.#reason || this.#failures === 1) this.#log.warn({ reason }, 'No cap can be set for now');
    this.#retryAtMs = untilMs;
    return (this.#reason = reason);
  }

  #drop(reason: string, nowMs: number): string {
    if (this.pinned) return this.#pause(reason, nowMs + LONGEST_PAUSE_MS);
    const dropped = this.#drivers.shift();
    this.succeeded();
    const outcome = this.current ? `Falling back to ${this.current.name}` : 'No cap can be set; measuring goes on';
    this.#log.warn({ driver: dropped?.name, reason }, outcome);
    return (this.#reason = reason);
  }
}
