import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';

/** Each cause, and what the log says of it; null for what happens in any healthy cluster. */
const CAUSES = {
  notConnected: null,
  stranger: 'refused a connection from a host that has another secret, or is no agent',
  queueFull: 'dropped a message for a peer that does not keep up',
  tooLarge: 'dropped a message over the size limit',
  malformed: 'dropped a message that is not well formed',
  invalid: 'dropped a message that does not fit its schema',
  unknownChannel: 'dropped a message of an unknown kind, perhaps from a newer wattmesh',
  forged: 'dropped gossip that its author did not sign',
  failed: 'dropped a message whose handling failed',
} as const;

export type DropCause = keyof typeof CAUSES;

export const CLONED = 'another running agent has this identity; delete the data folder on the copy';

const REPEAT_AFTER_MS = 60_000;
const MOST_SUBJECTS = 1024;

/** Counts what the mesh drops, and warns at a pace at which no peer can fill the log. */
export class Drops {
  readonly counts = Object.fromEntries(Object.keys(CAUSES).map((cause) => [cause, 0])) as Record<DropCause, number>;
  readonly #warned = new Set<string>();
  readonly #log: Log;
  readonly #clock: Clock;
  #periodStartMs: number;

  constructor(log: Log, clock: Clock) {
    this.#log = log;
    this.#clock = clock;
    this.#periodStartMs = clock();
  }

  count(cause: DropCause, details: object = {}): void {
    this.counts[cause] += 1;
    const message = CAUSES[cause];
    if (message !== null) this.warn('', details, message);
  }

  /** At most once a minute for each subject and message. */
  warn(subject: string, details: object, message: string): void {
    if (this.#clock() - this.#periodStartMs >= REPEAT_AFTER_MS) {
      this.#periodStartMs = this.#clock();
      this.#warned.clear();
    }
    const key = `${subject} ${message}`;
    if (this.#warned.has(key) || this.#warned.size >= MOST_SUBJECTS) return;
    this.#warned.add(key);
    this.#log.warn(details, message);
  }
}
