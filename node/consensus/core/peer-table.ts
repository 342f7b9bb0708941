import type { Peer } from '../../model/peer.ts';
import type { Random } from '../../model/random.ts';
import { MAX_SIGHTINGS } from './envelope.ts';
import type { Greeting } from './founding.ts';
import { peerIdOf, type MemberRecord } from './members.ts';
import type { Raft } from './raft.ts';

/** How many peers a leaderless agent asks in one round. */
const MAX_ASKED = 16;

/** The connected peers, members or not, and what each last said of itself. All keys are peers' ids. */
export class PeerTable {
  readonly links = new Map<string, Peer>();
  readonly greetings = new Map<string, Greeting>();
  /** Leaders and voters where other peers last saw them, which the log may not know if addresses have changed. */
  readonly #sightings = new Map<string, Peer>();
  #wanted: { inputs: readonly unknown[]; peers: readonly Peer[] } = { inputs: [], peers: [] };

  forget(peerId: string): void {
    this.links.delete(peerId);
    this.greetings.delete(peerId);
  }

  /** A hello from before its sender was admitted must not pass for a new application once it has been removed. */
  admitted(members: readonly MemberRecord[]): void {
    for (const { id } of members) {
      const greeting = this.greetings.get(peerIdOf(id));
      if (greeting?.sender.id === id && greeting.cluster === null) this.greetings.delete(peerIdOf(id));
    }
  }

  sighted(peers: readonly Peer[]): void {
    for (const peer of peers) {
      if (this.#sightings.get(peer.id)?.address === peer.address) continue;
      this.#sightings.set(peer.id, peer);
      this.#wanted.inputs = [];
    }
    for (const id of [...this.#sightings.keys()].slice(0, -2 * MAX_SIGHTINGS)) this.#sightings.delete(id);
  }

  /** By their own word first: voters that have all moved may meet only at a seed that has no log. */
  linkedVoters({ log }: Raft): Peer[] {
    const declared = [...this.greetings.values()].filter(({ hello }) => hello.isVoter).map(({ sender }) => sender.id);
    const peerIds = new Set([...declared, ...log.voters].map(peerIdOf));
    return [...peerIds].flatMap((id) => this.links.get(id) ?? []).slice(0, MAX_SIGHTINGS);
  }

  /**
   * Whom to stay linked to; the same array until that changes. Everyone links to the voters, so that whichever of
   * them is elected is heard at once, and only the leader links to everyone.
   */
  wanted({ id: ownId, log, leader, leaderId }: Raft): readonly Peer[] {
    const inputs = [log.members, leaderId];
    if (inputs.every((input, i) => input === this.#wanted.inputs[i])) return this.#wanted.peers;
    if (leaderId !== null && log.members.length > 0) this.#sightings.clear();
    const members = log.members.filter(({ role }) => role === 'voter' || leader !== null);
    const peers = new Map(members.map(({ id, name, address }) => [peerIdOf(id), { id: peerIdOf(id), name, address }]));
    for (const [id, peer] of this.#sightings) peers.set(id, peer);
    peers.delete(peerIdOf(ownId));
    this.#wanted = { inputs, peers: [...peers.values()] };
    return this.#wanted.peers;
  }

  /** Whom to ask for the leader: those that others have named, and a few more. */
  toAsk(random: Random): string[] {
    const share = MAX_ASKED / this.links.size;
    return [...this.links.keys()].filter((id) => this.#sightings.has(id) || share >= 1 || random() < share);
  }
}
