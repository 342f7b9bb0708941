import type { Peer } from '../../model/peer.ts';
import type { Random } from '../../model/random.ts';
import { foundingPeers, type Greeting, type Seeds } from './founding.ts';
import { memberId } from './members.ts';

/** How many peers a leaderless agent asks in one round. */
const MAX_ASKED = 16;

/** The connected peers, members or not, and what each last said of itself. All keys are peers' ids. */
export class Lobby {
  readonly links = new Map<string, Peer>();
  readonly greetings = new Map<string, Greeting>();
  /** The leader that another peer last named. */
  hint: Peer | null = null;

  forget(peerId: string): void {
    this.links.delete(peerId);
    this.greetings.delete(peerId);
  }

  /** The founders with their ids as members, once each has answered and said hello. */
  founders(self: Peer, incarnation: string, seeds: Seeds, expect: number): Peer[] | null {
    const own = { ...self, id: memberId(self.id, incarnation) };
    const peers = foundingPeers(self, seeds, expect);
    const known = peers?.flatMap(({ id }) => (id === self.id ? own : (this.greetings.get(id)?.sender ?? [])));
    return known?.length === expect ? known : null;
  }

  /** Whom to ask for the leader: the one that was named, and a few others. */
  toAsk(random: Random): Set<string> {
    const share = MAX_ASKED / this.links.size;
    return new Set([...this.links.keys()].filter((id) => id === this.hint?.id || share >= 1 || random() < share));
  }
}
