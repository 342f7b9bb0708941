import type { Config } from '../config/schema.ts';
import type { Member, Replica } from '../consensus/replica.ts';
import type { SharedCommand, SharedState } from '../control/shared-state.ts';
import type { Mesh } from '../mesh/mesh.ts';
import type { View } from '../model/view.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';

/** What the agent's loops are made of. Each names the parts that it needs. */
export interface Parts {
  readonly config: Config;
  readonly mesh: Mesh;
  readonly replica: Replica<SharedState, SharedCommand>;
  readonly view: View;
  readonly clock: Clock;
  readonly log: Log;
}

const indexes = new WeakMap<readonly Member[], ReadonlyMap<string, Member>>();

/** A message counts only under the name with which Raft admitted its sender's key. */
export function memberById(members: readonly Member[], id: string): Member | undefined {
  const index = indexes.get(members) ?? new Map(members.map((member) => [member.id, member]));
  indexes.set(members, index);
  return index.get(id);
}
