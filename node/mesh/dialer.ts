import { formatHostPort, parseHostPort, type HostPort } from '../config/fields.ts';
import type { MeshConfig } from '../config/mesh.ts';
import type { Peer } from '../model/peer.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Resolver } from './addresses.ts';
import { LOOKUP_EVERY_MS, Lookups } from './lookups.ts';
import type { Seed } from './mesh.ts';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 3000;
/** Seeds are kept connected until this many answer, so that a name for the whole fleet does not link all with all. */
const ENOUGH_SEEDS = 5;
const MOST_DIALS = 16;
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

/** The first seeds, up to where `enough` of them answer or have yet to fail. */
function seedsToKeep(seeds: readonly Target[], enough: number): Set<Target> {
  const kept = new Set<Target>();
  const hopeful = new Set<string | Target>();
  for (const seed of seeds) {
    if (hopeful.size >= enough) break;
    kept.add(seed);
    if (seed.failures === 0) hopeful.add(seed.peerId ?? seed);
  }
  return kept;
}

/** Dials the seeds and the wanted peers, for ever, with back-off and jitter. */
export class Dialer {
  readonly #parts: DialerParts;
  readonly #lookups: Lookups;
  readonly #stopped = new AbortController();
  #targets = new Map<string, Target>();
  #keptSeeds = new Set<Target>();
  #wanted: readonly Peer[] = [];
  #started = false;
  #dials = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: DialerParts) {
    this.#parts = parts;
    this.#lookups = new Lookups(parts, () => this.review());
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

  /** Only those that are kept connected count, so that agents with one `join` come to see the same seeds. */
  seeds(): Seed[] {
    return this.#parts.config.join.map((entry) => {
      const targets = this.#lookups.addressesOf(entry).map((address) => this.#targets.get(formatHostPort(address)));
      const peers = targets.map((target) => (target && this.#keptSeeds.has(target) ? this.#answerer(target) : null));
      return { peers: peers.length > 0 ? peers : [null] };
    });
  }

  /** Starts what is due, forgets what is no longer needed, and sleeps until the next thing is due. */
  review(): void {
    if (!this.#started || this.#stopped.signal.aborted) return;
    const { config, present, clock } = this.#parts;
    const targets = new Map<string, Target>();
    let nextMs = Infinity;
    const targetsOf = (entry: HostPort): Target[] => {
      const found = this.#lookups.addressesOf(entry).map((address) => {
        const key = formatHostPort(address);
        const fresh = { address, peerId: null, failures: 0, dueAtMs: 0, dialling: false };
        const target = targets.get(key) ?? this.#targets.get(key) ?? fresh;
        targets.set(key, target);
        return target;
      });
      const silent = found.every((target) => target.failures > 0);
      nextMs = Math.min(nextMs, this.#lookups.refresh(entry, LOOKUP_EVERY_MS[silent ? 'silent' : 'answering']));
      return found;
    };

    this.#keptSeeds = seedsToKeep(config.join.flatMap(targetsOf), Math.max(ENOUGH_SEEDS, config.expect));
    const absent = this.#wanted.filter(({ id }) => present(id) === undefined);
    const sought = absent.flatMap(({ address }) => parseHostPort(address) ?? []).flatMap(targetsOf);
    this.#targets = targets;
    this.#lookups.sweep();

    // The longest overdue first, so that hosts that never answer cannot hold all the dials.
    for (const target of [...this.#keptSeeds, ...sought].sort((a, b) => a.dueAtMs - b.dueAtMs)) {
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

  #answerer({ peerId }: Target): Peer | null {
    return peerId === null ? null : (this.#parts.present(peerId) ?? null);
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
