import type { Peer } from '../../model/peer.ts';
import type { ClusterIdentity, Hello } from './envelope.ts';
import { incarnationOf, MAX_VOTERS, type MemberRecord } from './members.ts';

/** How long founders that cannot ask everyone wait for members of an existing cluster to dial them. */
const GRACE_MS = 4000;

/** For each entry of `mesh.join`, who answered at each of its addresses. */
export type Seeds = readonly (readonly (Peer | null)[])[];

/** The last hello of a connected peer. */
export interface Greeting {
  /** With its id as a member. */
  readonly sender: Peer;
  readonly cluster: ClusterIdentity | null;
  readonly hello: Hello;
}

export type Founding =
  | { readonly kind: 'found'; readonly cluster: ClusterIdentity; readonly members: readonly MemberRecord[] }
  | { readonly kind: 'wait'; readonly reason: string };

/** The first `expect` agents that `join` leads to, or null while one of the entries that it takes is silent. */
export function foundingPeers(self: Peer, seeds: Seeds, expect: number): Peer[] | null {
  if (seeds.length === 0) return expect === 1 ? [self] : null;
  const found = new Map<string, Peer>();
  for (const seed of seeds) {
    const answered = seed.filter((peer) => peer !== null).sort((a, b) => (a.id < b.id ? -1 : 1));
    if (answered.length === 0) return null;
    for (const peer of answered) found.set(peer.id, peer);
    if (found.size >= expect) return [...found.values()].slice(0, expect);
  }
  return null;
}

export interface FoundingView {
  readonly selfId: string;
  /** With their ids as members; null until all are known. */
  readonly founders: readonly Peer[] | null;
  readonly seeds: Seeds;
  /** One for each connected peer; undefined until it has said hello. */
  readonly greetings: readonly (Greeting | undefined)[];
  readonly waitedMs: number;
  readonly yielded: boolean;
}

/**
 * Founding is unanimous: every founder must name the same founders, and nobody in reach may know of another cluster.
 * A wiped founder is a new member, so the others, who hold a log, never agree to found with it.
 */
export function decideFounding({ selfId, founders, seeds, greetings, waitedMs, yielded }: FoundingView): Founding {
  const wait = (reason: string): Founding => ({ kind: 'wait', reason });
  const id = founders === null ? null : clusterIdOf(founders);
  const foreign = greetings.find((each) => each?.cluster && (each.cluster.id !== id || each.cluster.epoch > 0));
  if (foreign) return wait(`${foreign.sender.name} is in a cluster, whose leader has yet to admit this agent`);
  if (yielded) return wait('the cluster that this agent gave way to is out of reach; if it is gone, empty dataDir');
  if (founders === null || id === null) return wait('not all the founders in mesh.join have answered');
  if (!founders.some((founder) => founder.id === selfId)) return wait('the founders have yet to elect a leader');
  if (greetings.includes(undefined)) return wait('a connected peer has yet to say hello');

  const names = founders.map(({ name }) => name);
  const twice = names.find((name, i) => names.indexOf(name) !== i);
  if (twice !== undefined) return wait(`two founders are named ${twice}; give each host its own name`);
  const list = founders.map((founder) => founder.id).sort();
  for (const founder of founders) {
    const said = greetings.find((each) => each?.sender.id === founder.id);
    const agrees = said?.cluster?.id === id || said?.hello.founders?.toSorted().join() === list.join();
    if (founder.id !== selfId && !agrees) return wait(`${founder.name} has yet to name the same founders`);
  }
  const askedAll = founders.length > 1 && seeds.every((seed) => seed.some((peer) => peer !== null));
  if (seeds.length > 0 && !askedAll && waitedMs < GRACE_MS) return wait('an existing cluster may yet call');

  const members = founders
    .toSorted((a, b) => list.indexOf(a.id) - list.indexOf(b.id))
    .map((founder, i): MemberRecord => ({ ...founder, role: i < MAX_VOTERS ? 'voter' : 'learner' }));
  return { kind: 'found', cluster: { id, epoch: 0, by: '' }, members };
}

/** The same on every founder, and new whenever one of them is. */
function clusterIdOf(founders: readonly Peer[]): string {
  const mixed = founders.reduce((bits, { id }) => bits ^ BigInt(`0x${incarnationOf(id)}`), 0n);
  return mixed.toString(16).padStart(12, '0');
}
