import { formatHostPort, type HostPort } from '../config/fields.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Resolver } from './addresses.ts';

/** A name is looked up again sooner while nobody answers at its addresses. */
export const LOOKUP_EVERY_MS = { answering: 30_000, silent: 2000 };

interface NameLookup {
  addresses: HostPort[];
  /** Infinity while a lookup is under way, and for an IP address. */
  doneAtMs: number;
}

/** What names resolve to, as far as is known now. A name that stops resolving keeps its last addresses. */
export class Lookups {
  #known = new Map<string, NameLookup>();
  #used = new Map<string, NameLookup>();
  readonly #parts: { resolve: Resolver; clock: Clock; log: Log };
  readonly #changed: () => void;

  constructor(parts: { resolve: Resolver; clock: Clock; log: Log }, changed: () => void) {
    this.#parts = parts;
    this.#changed = changed;
  }

  addressesOf(entry: HostPort): readonly HostPort[] {
    return this.#known.get(formatHostPort(entry))?.addresses ?? [];
  }

  /** Starts a lookup if the last is older than `everyMs`. Returns when to call again. */
  refresh(entry: HostPort, everyMs: number): number {
    const { resolve, clock, log } = this.#parts;
    const key = formatHostPort(entry);
    const lookup = this.#known.get(key) ?? { addresses: [], doneAtMs: -Infinity };
    this.#known.set(key, lookup);
    this.#used.set(key, lookup);
    if (lookup.doneAtMs + everyMs > clock()) return lookup.doneAtMs + everyMs;

    const first = lookup.doneAtMs === -Infinity;
    lookup.doneAtMs = Infinity;
    void resolve(entry.host).then((hosts) => {
      if (hosts.length > 0) lookup.addresses = hosts.map((host) => ({ host, port: entry.port }));
      else if (first) log.warn({ address: key }, "a peer's name does not resolve; will keep trying");
      if (hosts[0] !== entry.host) lookup.doneAtMs = clock();
      this.#changed();
    });
    return Infinity;
  }

  /** Forgets the names that were not refreshed since the last call. */
  sweep(): void {
    [this.#known, this.#used] = [this.#used, new Map<string, NameLookup>()];
  }
}
