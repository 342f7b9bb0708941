/** An agent as others know it. */
export interface Peer {
  /** Its public key's id. It lives in the data folder, so a wiped disk is a new peer. */
  readonly id: string;
  /** The `name` setting. */
  readonly name: string;
  /** `host:port` at which other agents can dial it. */
  readonly address: string;
}

type Named = Pick<Peer, 'id' | 'name'>;

const indexes = new WeakMap<readonly Named[], ReadonlyMap<string, Named>>();

/** A message counts only under the name with which Raft admitted its sender's key. */
export function memberById(members: readonly Named[], id: string): Named | undefined {
  const index = indexes.get(members) ?? new Map(members.map((member) => [member.id, member]));
  indexes.set(members, index);
  return index.get(id);
}
