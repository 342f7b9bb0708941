import { codeOf, messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import type { Driver } from './driver.ts';
import { WriteFailure } from './write-limit.ts';

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 600_000;
const IGNORED_WRITES_FOR_A_LOCK = 3;

/** The sysfs layer turns the RAPL driver's "locked" into ENODATA for a limit and ENOSYS for `enabled`. */
export const LOCK_CODES = ['ENODATA', 'ENOSYS'];
const DENIAL_CODES = ['EACCES', 'EPERM', 'EROFS'];

const identity = ({ knobs }: Driver): string => knobs.map(({ file }) => file).join();

/** Which driver is in use, and when a failing one may be tried again. Each failure is told once. */
export class DriverChoice {
  /** While set, the driver in use is paused where it would be dropped, since its limits keep a bound. */
  pinned = false;
  /** One that was dropped because it refuses writes. Its limits still hold. */
  locked: Driver | null = null;
  #drivers: Driver[];
  readonly #dropped = new Set<string>();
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

  /** For when the hardware has changed. What was dropped stays so. */
  replace(drivers: readonly Driver[], absence: string): void {
    this.#drivers = drivers.filter((driver) => !this.#dropped.has(identity(driver)));
    if (drivers.length === 0) this.#reason = absence;
    [this.#retryAtMs, this.pinned] = [-Infinity, this.pinned && this.current?.capsInWatts === true];
    this.succeeded();
  }

  obstacle(nowMs: number): string | null {
    return !this.current || nowMs < this.#retryAtMs ? this.#reason : null;
  }

  succeeded(): void {
    this.#failures = this.#ignoredWrites = 0;
  }

  /** Returns the reason. */
  failed(error: unknown, nowMs: number): string {
    const refusal = this.#refusal(error);
    if (refusal !== null && this.pinned) return this.#pause(refusal, nowMs + LONGEST_PAUSE_MS);
    if (refusal !== null) return this.#dropLocked(refusal);
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    return this.#pause(messageOf(error), nowMs + pauseMs);
  }

  /** For a bound that could not be set. Returns whether to try again at once. The last driver is never given up. */
  retriesBound(error: unknown): boolean {
    if (this.#drivers.length < 2) return false;
    const refusal = this.#refusal(error);
    if (refusal !== null) this.#dropLocked(refusal);
    return refusal !== null || codeOf(error) === 'IGNORED';
  }

  /** The evidence is a meter's, so the last driver gets another chance. */
  ineffective(reason: string, nowMs: number): void {
    if (this.#drivers.length > 1) this.#drop(reason);
    else this.#pause(reason, nowMs + LONGEST_PAUSE_MS);
  }

  /** Why no write will ever work, if `error` shows that. */
  #refusal(error: unknown): string | null {
    const code = error instanceof WriteFailure ? error.code : '';
    if (code === 'IGNORED') this.#ignoredWrites++;
    if (LOCK_CODES.includes(code) || this.#ignoredWrites >= IGNORED_WRITES_FOR_A_LOCK)
      return `the firmware has locked the limits (${messageOf(error)})`;
    return DENIAL_CODES.includes(code) ? `the limits may not be written (${messageOf(error)})` : null;
  }

  #pause(reason: string, untilMs: number): string {
    if (reason !== this.#reason || this.#failures === 1) this.#log.warn({ reason }, 'No cap can be set for now');
    this.#retryAtMs = untilMs;
    return (this.#reason = reason);
  }

  #dropLocked(reason: string): string {
    if (this.current?.capsInWatts) this.locked ??= this.current;
    return this.#drop(reason);
  }

  #drop(reason: string): string {
    const dropped = this.#drivers.shift();
    if (dropped) this.#dropped.add(identity(dropped));
    [this.#retryAtMs, this.pinned] = [-Infinity, false];
    this.succeeded();
    const outcome = this.current ? `Falling back to ${this.current.name}` : 'No cap can be set; measuring goes on';
    this.#log.warn({ driver: dropped?.name, reason }, outcome);
    return (this.#reason = reason);
  }
}
