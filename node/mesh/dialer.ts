import { formatHostPort, parseHostPort, type HostPort } from '../config/fields.ts';
import type { MeshConfig } from '../config/mesh.ts';
import type { Peer } from '../model/peer.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Resolver } from './addresses.ts';
import type { Seed } from './mesh.ts';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 3000;
/** Seeds are kept connected until this many answer, so that a name for the whole fleet does not link all with all. */
const ENOUGH_SEEDS = 5;
const MOST_DIALS = 16;
const LOOKUP_EVERY_MS = { found: 30_000, missing: 2000 };
/** Peers that start together miss each other a few times, which is not worth a warning. */
const WARN_AT_FAILURE = 6;

/** Who answered, or why nobody did. */
export type Reached = { readonly peerId: string } | { readonly reason: string };

export interface DialerParts {
  readonly config: MeshConfig;
  readonly resolve: Resolver;
  /** `target` holds an IP address. */
  readonly reach: (target: HostPort, signal: AbortSignal) => Promise<Reached>;
  /** A peer that is connected now, or this agent. */
  readonly present: (peerId: string) => Peer | undefined;
  readonly clock: Clock;
  readonly log: Log;
}

interface Target {
  readonly address: HostPort;
  peerId: string | null;
  failures: number;
  dueAtMs: number;
  dialling: boolean;
}

interface Lookup {
  addresses: HostPort[];
  dueAtMs: number;
}

/** Dials the seeds and the wanted peers, for ever, with back-off and jitter. */
export class Dialer {
  readonly #parts: DialerParts;
  readonly #stopped = new AbortController();
  #targets = new Map<string, Target>();
  #lookups = new Map<string, Lookup>();
  #wanted: readonly Peer[] = [];
  #started = false;
  #dials = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: DialerParts) {
    this.#parts = parts;
  }

  start(): void {
    this.#started = true;
    this.review();
  }

  stop(): void {
    this.#stopped.abort();
    clearTimeout(this.#timer);
  }

  want(peers: readonly Peer[]): void {
    this.#wanted = peers;
    this.review();
  }

  seeds(): Seed[] {
    return this.#parts.config.join.map((entry) => {
      const addresses = this.#lookups.get(formatHostPort(entry))?.addresses ?? [];
      const peers = addresses.map((address) => this.#answerer(this.#targets.get(formatHostPort(address))));
      return { entry, peers: peers.length > 0 ? peers : [null] };
    });
  }

  /** Starts what is due, forgets what is no longer needed, and sleeps until the next thing is due. */
  review(): void {
    if (!this.#started || this.#stopped.signal.aborted) return;
    const { config, present, clock } = this.#parts;
    const [targets, lookups] = [new Map<string, Target>(), new Map<string, Lookup>()];
    const missing = new Set<Target>();
    const targetsOf = (entry: HostPort): Target[] =>
      this.#lookUp(entry, lookups).map((address) => {
        const key = formatHostPort(address);
        const fresh = { address, peerId: null, failures: 0, dueAtMs: 0, dialling: false };
        const target = targets.get(key) ?? this.#targets.get(key) ?? fresh;
        targets.set(key, target);
        return target;
      });

    for (const peer of this.#wanted) {
      const entry = present(peer.id) === undefined ? parseHostPort(peer.address) : null;
      for (const target of entry === null ? [] : targetsOf(entry)) missing.add(target);
    }
    let hopeful = 0;
    config.join.forEach((entry, index) => {
      for (const target of targetsOf(entry)) {
        const founder = index < config.expect && hopeful < config.expect;
        if (founder || hopeful < ENOUGH_SEEDS) missing.add(target);
        if (missing.has(target) && (target.failures === 0 || this.#answerer(target) !== null)) hopeful += 1;
      }
    });
    [this.#targets, this.#lookups] = [targets, lookups];

    let nextMs = Math.min(...[...lookups.values()].map(({ dueAtMs }) => dueAtMs));
    for (const target of missing) {
      if (target.dialling || this.#answerer(target) !== null) continue;
      if (target.dueAtMs > clock()) nextMs = Math.min(nextMs, target.dueAtMs);
      else if (this.#dials < MOST_DIALS) void this.#dial(target);
    }
    clearTimeout(this.#timer);
    if (nextMs < Infinity) this.#timer = setTimeout(() => this.review(), Math.max(1, nextMs - clock()));
  }

  /** A peer has come up, so its address is worth a dial at once, to learn which seed it is. */
  noticed(peer: Peer): void {
    for (const [key, target] of this.#targets) {
      if (key === peer.address || target.peerId === peer.id) target.dueAtMs = 0;
    }
    this.review();
  }

  #answerer(target: Target | undefined): Peer | null {
    const peerId = target?.peerId ?? null;
    return peerId === null ? null : (this.#parts.present(peerId) ?? null);
  }

  /** The addresses known now. A name that stops resolving keeps its last ones. */
  #lookUp(entry: HostPort, lookups: Map<string, Lookup>): HostPort[] {
    const { resolve, clock, log } = this.#parts;
    const key = formatHostPort(entry);
    const lookup = lookups.get(key) ?? this.#lookups.get(key) ?? { addresses: [], dueAtMs: 0 };
    lookups.set(key, lookup);
    if (lookup.dueAtMs <= clock()) {
      const first = lookup.dueAtMs === 0;
      lookup.dueAtMs = Infinity;
      void resolve(entry.host).then((hosts) => {
        if (hosts.length > 0) lookup.addresses = hosts.map((host) => ({ host, port: entry.port }));
        else if (first) log.warn({ address: key }, "a peer's name does not resolve; will keep trying");
        const answering = (address: HostPort): boolean =>
          this.#answerer(this.#targets.get(formatHostPort(address))) !== null;
        const settled = hosts.length > 0 && (hosts[0] === entry.host || lookup.addresses.some(answering));
        lookup.dueAtMs = clock() + (settled ? LOOKUP_EVERY_MS.found : LOOKUP_EVERY_MS.missing);
        this.review();
      });
    }
    return lookup.addresses;
  }

  async #dial(target: Target): Promise<void> {
    const { reach, clock, log } = this.#parts;
    target.dialling = true;
    this.#dials += 1;
    const reached = await reach(target.address, this.#stopped.signal);
    target.dialling = false;
    this.#dials -= 1;
    target.peerId = 'peerId' in reached ? reached.peerId : null;
    target.failures = 'peerId' in reached ? 0 : target.failures + 1;
    if ('reason' in reached && target.failures === WARN_AT_FAILURE) {
      const details = { address: formatHostPort(target.address), reason: reached.reason };
      log.warn(details, 'cannot reach a peer; will keep trying');
    }
    const waitMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** target.failures);
    target.dueAtMs = clock() + waitMs * (0.5 + Math.random() / 2);
    this.review();
  }
}
