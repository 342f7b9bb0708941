/** An agent as others know it. */
export interface Peer {
  /** Its public key's id. It lives in the data folder, so a wiped disk is a new peer. */
  readonly id: string;
  /** The `name` setting. */
  readonly name: string;
  /** `host:port` at which other agents can dial it. */
  readonly address: string;
}

const indexes = new WeakMap<readonly Peer[], ReadonlyMap<string, Peer>>();

/** A message counts only under the name with which Raft admitted its sender's key. */
export function memberById(members: readonly Peer[], id: string): Peer | undefined {
  const index = indexes.get(members) ?? new Map(members.map((member) => [member.id, member]));
  indexes.set(members, index);
  return index.get(id);
}
