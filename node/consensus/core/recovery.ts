import type { Peer } from '../../model/peer.ts';
import type { Random } from '../../model/random.ts';
import type { ClusterIdentity } from './envelope.ts';
import type { Greeting } from './founding.ts';
import { applyChange, incarnationOf, isQuorum, peerIdOf, type MemberRecord } from './members.ts';
import type { Snapshot } from './messages.ts';
import type { Raft } from './raft.ts';
import { blankStored, type Stored } from './stored.ts';

/** Puts the new epoch's terms beyond any that the lost voters are likely to have reached unseen. */
const TERM_LEAP = 1000;

/** Whether `a` is the same cluster as `b`, after a later recovery. */
export function supersedes(a: ClusterIdentity, b: ClusterIdentity): boolean {
  return a.id === b.id && (a.epoch > b.epoch || (a.epoch === b.epoch && a.by > b.by));
}

/** Why this member should not recover the cluster, given the hellos of the others that it reaches; null if it may. */
export function objection({ id, log }: Raft, ownLeader: Peer | null, peers: readonly Greeting[]): string | null {
  const leader = ownLeader ?? peers.find(({ hello }) => hello.leader !== null)?.hello.leader;
  if (leader) return `the cluster has a leader, ${leader.name}. Use \`wattmesh remove\` for members that are gone`;
  if (isQuorum(log.voters, (voter) => voter === id || peers.some(({ sender }) => sender.id === voter))) {
    return 'a majority of the voters answers. Give them a moment to elect a leader';
  }
  const [ahead] = peers
    .filter(({ hello }) => log.compare(hello) > 0)
    .sort((a, b) => b.hello.lastTerm - a.hello.lastTerm || b.hello.lastIndex - a.hello.lastIndex);
  return ahead ? `${ahead.sender.name} holds more of the log. Run it there` : null;
}

/** A blank start for a member whose log has lost to another. Grants are fenced by the term, so that never falls. */
export function yielded(random: Random, term: number): Stored {
  const blank = blankStored(random);
  return { ...blank, head: { ...blank.head, yielded: true, term } };
}

/** The start of a new epoch. The other members stay, as learners: only an operator removes one. */
export function recovered(self: Peer, cluster: ClusterIdentity, term: number, snapshot: Snapshot): Stored {
  const incarnation = incarnationOf(self.id);
  const learners = snapshot.members.map((member): MemberRecord => ({ ...member, role: 'learner' }));
  // An agent that was still being refilled may hold a log that lists its former self.
  const former = learners.filter(({ id, name }) => peerIdOf(id) === peerIdOf(self.id) || name === self.name);
  const members = applyChange(learners, { put: [{ ...self, role: 'voter' }], drop: former.map(({ id }) => id) });
  const next = { id: cluster.id, epoch: cluster.epoch + 1, by: incarnation };
  const head = {
    incarnation,
    cluster: next,
    yielded: false,
    term: term + TERM_LEAP,
    vote: null,
    commit: snapshot.index,
  };
  return { head, snapshot: { ...snapshot, members }, entries: [] };
}
