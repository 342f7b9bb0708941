import type { ClusterIdentity, Envelope } from '../../node/consensus/core/envelope.ts';
import type { RaftLeader } from '../../node/consensus/core/leader.ts';
import { isQuorum, quorumValue, votersOf } from '../../node/consensus/core/members.ts';
import type { Entry } from '../../node/consensus/core/messages.ts';
import type { Participant } from '../../node/consensus/core/participant.ts';
import type { Raft } from '../../node/consensus/core/raft.ts';
import type { Stored } from '../../node/consensus/core/stored.ts';
import type { Command, State } from './machine.ts';
import { demand, type World } from './world.ts';

/** What has happened in one epoch of the cluster. A recovery begins another, and may forget what this one committed. */
class Ledger {
  readonly leaders = new Map<number, string>();
  /** By index. `inTerm` is the earliest term in which anybody knew it to be committed. */
  readonly committed = new Map<number, { entry: Entry; inTerm: number }>();
  readonly states = new Map<number, string>();
  readonly proposals = new Set<string>();
  readonly acknowledged = new Set<number>();
}

function nameOf({ payload }: Entry): string {
  return payload.kind === 'command' ? payload.proposal : payload.kind;
}

/** Sees every agent at once, and holds them to Raft's promises. */
export class Judge {
  readonly #world: World;
  readonly #ledgers = new Map<string, Ledger>();
  /** By voter and term. */
  readonly #votes = new Map<string, string>();
  /** By term, leader and follower: the true time of the last answer. */
  readonly #followedMs = new Map<string, number>();
  /** By the same key: how far the follower has said that its log matches. */
  readonly #matched = new Map<string, number>();
  /** The terms of leadership that have been inspected. */
  readonly #terms = new WeakSet<RaftLeader>();
  #clusterId: string | null = null;

  constructor(world: World) {
    this.#world = world;
  }

  /**
   * Takes note of a participant as it is drained. The result is called once that batch is on disk, since only then
   * does any of it count; it is null if there is nothing new.
   */
  inspect({ raft, cluster, applier }: Participant<State, Command>, judgedIndex: number): (() => void) | null {
    if (cluster === null || (applier.index === judgedIndex && (!raft.leader || this.#terms.has(raft.leader))))
      return null;
    if (raft.leader) this.#terms.add(raft.leader);
    const ledger = this.#ledger(cluster);
    const { id, term, log } = raft;
    const { index, state, members } = applier;
    const entries = log.slice(judgedIndex, log.commit);
    const elected = raft.leader !== null && ledger.leaders.get(term) !== id;
    if (elected) this.#checkCompleteness(ledger, raft);
    if (raft.leader?.established && entries.length > 0) {
      // The next change of membership may have been appended since the commit.
      const holds = (voter: string): boolean =>
        voter === id || (this.#matched.get(`${term} ${id} ${voter}`) ?? 0) >= index;
      const safe = isQuorum(log.voters, holds) || isQuorum(votersOf(members), holds);
      demand(safe, () => `no committed entry lost: ${id} committed index ${index} on a minority`);
    }

    const established = raft.leader?.established ?? false;
    return () => {
      // One that never committed anything may vanish with its leader's disk, and nothing is lost.
      if (established) this.#clusterId ??= cluster.id;
      if (elected || established)
        demand((this.#clusterId ?? cluster.id) === cluster.id, () => `one cluster: ${id} leads a second`);
      if (elected) {
        const rival = ledger.leaders.get(term);
        demand(rival === undefined, () => `one leader a term: ${id} and ${String(rival)} both lead term ${term}`);
        ledger.leaders.set(term, id);
        this.#world.count('elections');
      }
      for (const entry of entries) this.#checkEntry(ledger, entry, id, term);
      if (index === judgedIndex) return;
      const digest = `${state.history} ${members.length} ${votersOf(members).join()}`;
      demand((ledger.states.get(index) ?? digest) === digest, () => `one history: ${id} differs at index ${index}`);
      ledger.states.set(index, digest);
    };
  }

  /** A message may promise only what the sender's disk would still hold after a loss of power. */
  sent(from: string, peerId: string, { body }: Envelope, { head, snapshot, entries }: Stored): void {
    // After starting over, an agent may still send what its last incarnation said.
    if (body.type !== 'raft' || !from.endsWith(head.incarnation)) return;
    const { message } = body;
    const unsynced = (): string => `synced first: ${from} sent ${message.type} in term ${message.term}`;
    if (message.type !== 'poll' && message.type !== 'polled') demand(head.term >= message.term, unsynced);
    const current = head.term === message.term;

    if (message.type === 'vote' || (message.type === 'voted' && message.granted)) {
      const choice = message.type === 'vote' ? from : `${peerId}/${body.to}`;
      const key = `${from} ${message.term}`;
      demand((this.#votes.get(key) ?? choice) === choice, () => `one vote a term: ${from} in term ${message.term}`);
      demand(!current || head.vote === choice, unsynced);
      this.#votes.set(key, choice);
    }
    if (message.type === 'appended' && message.ok && current) {
      demand(snapshot.index + entries.length >= message.index, unsynced);
    }
    if (message.type === 'appended' || message.type === 'pieced') {
      const key = `${message.term} ${peerId}/${body.to} ${from}`;
      this.#followedMs.set(key, this.#world.nowMs);
      if (message.type === 'appended' && message.ok) {
        this.#matched.set(key, Math.max(message.index, this.#matched.get(key) ?? 0));
      }
    }
    if (message.type === 'piece' && message.bytes.length > 0) this.#world.count('pieces of snapshots');
  }

  /** When a majority of the voters last answered this leader, in true time. */
  trueQuorumMs({ id, term, log }: Raft): number {
    return quorumValue(log.voters, (voter) =>
      voter === id ? this.#world.nowMs : (this.#followedMs.get(`${term} ${id} ${voter}`) ?? -Infinity),
    );
  }

  acknowledged(cluster: ClusterIdentity, mark: number): void {
    this.#ledger(cluster).acknowledged.add(mark);
  }

  checkNothingLost(cluster: ClusterIdentity, { marks }: State): void {
    for (const mark of this.#ledger(cluster).acknowledged) {
      demand(marks.includes(mark), () => `no committed entry lost: command ${mark} was acknowledged and is gone`);
    }
  }

  #checkEntry(ledger: Ledger, entry: Entry, id: string, term: number): void {
    const known = ledger.committed.get(entry.index);
    if (known === undefined) {
      if (entry.payload.kind === 'command') {
        const { proposal } = entry.payload;
        demand(!ledger.proposals.has(proposal), () => `at most once: command ${proposal} was committed twice`);
        ledger.proposals.add(proposal);
      }
      ledger.committed.set(entry.index, { entry, inTerm: term });
      this.#world.count(entry.payload.kind === 'members' ? 'membership changes' : 'commits');
      return;
    }
    const same = known.entry.term === entry.term && nameOf(known.entry) === nameOf(entry);
    demand(same, () => `no committed entry lost: ${id} committed another entry at index ${entry.index}`);
  }

  #checkCompleteness(ledger: Ledger, { id, term, log }: Raft): void {
    for (const [index, { entry, inTerm }] of ledger.committed) {
      const holds = inTerm >= term || index <= log.snapshot.index || log.termAt(index) === entry.term;
      demand(holds, () => `no committed entry lost: ${id} leads term ${term} without index ${index}`);
    }
  }

  #ledger({ id, epoch, by }: ClusterIdentity): Ledger {
    const key = `${id} ${epoch} ${by}`;
    const ledger = this.#ledgers.get(key) ?? new Ledger();
    this.#ledgers.set(key, ledger);
    return ledger;
  }
}
