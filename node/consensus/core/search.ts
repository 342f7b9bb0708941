import type { Peer } from '../../model/peer.ts';
import type { Random } from '../../model/random.ts';
import { decideFounding, foundingPeers, type Founding, type Seeds } from './founding.ts';
import type { PeerTable } from './peer-table.ts';
import type { MemberStanding } from './standing.ts';

/** Seeds can change without an event, so they are looked at this often until there is a cluster. */
const FOUNDING_CHECK_MS = 250;
const ASK_MS = 1000;
const ASK_WHEN_REMOVED_MS = 30_000;
/** About this many members ask in one round, so that a large fleet does not swamp the voters as they try to elect. */
const MAX_ASKERS = 50;

export interface SearchOptions {
  readonly self: Peer;
  readonly expect: number;
  readonly random: Random;
  seeds(): Seeds;
}

/** A leaderless agent's search for a leader, or for the founders with whom to elect one. */
export class LeaderSearch {
  dueMs: number;
  /** The founders' ids as members, once each has answered and said hello. */
  founders: string[] | null = null;
  readonly #options: SearchOptions;
  readonly #peerTable: PeerTable;
  readonly #standing: MemberStanding;
  #askMs: number;

  constructor(options: SearchOptions, peerTable: PeerTable, standing: MemberStanding) {
    this.#options = options;
    this.#peerTable = peerTable;
    this.#standing = standing;
    this.dueMs = this.#askMs = standing.sinceMs;
  }

  /** Returns the peers to ask now. */
  round(memberCount: number, nowMs: number): string[] {
    this.dueMs = nowMs + (memberCount > 0 ? ASK_MS : FOUNDING_CHECK_MS);
    if (nowMs < this.#askMs) return [];
    this.#askMs = nowMs + (this.#standing.removed ? ASK_WHEN_REMOVED_MS : ASK_MS);
    const { random } = this.#options;
    const silent = memberCount > MAX_ASKERS && random() * memberCount > MAX_ASKERS;
    return silent ? [] : this.#peerTable.toAsk(random);
  }

  /** An election normally ends within this time, and is the quicker for a quiet network. */
  hush(nowMs: number): void {
    this.#askMs = Math.max(this.#askMs, nowMs + ASK_MS / 2);
  }

  /** `tell` holds the founders, by their ids as members, if they have changed since the last call. */
  tryFounding(selfId: string, yielded: boolean, nowMs: number): { founding: Founding; tell: string[] } {
    const { self, expect } = this.#options;
    const { links, greetings: said } = this.#peerTable;
    const seeds = this.#options.seeds();
    const asMember = ({ id }: Peer): Peer | [] =>
      id === self.id ? { ...self, id: selfId } : (said.get(id)?.sender ?? []);
    const known = foundingPeers(self, seeds, expect)?.flatMap(asMember);
    const founders = known?.length === expect ? known : null;

    const before = this.founders;
    this.founders = founders?.map(({ id }) => id) ?? null;
    const greetings = [...links.keys()].map((id) => said.get(id));
    const waitedMs = nowMs - this.#standing.sinceMs;
    const founding = decideFounding({ selfId, founders, seeds, greetings, waitedMs, yielded });
    return { founding, tell: before?.join() === this.founders?.join() ? [] : (this.founders ?? []) };
  }
}
