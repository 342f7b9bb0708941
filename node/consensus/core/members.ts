import * as z from 'zod';

/**
 * A member's id is its peer's id, a slash, and the incarnation of its store. A store that is lost or set aside gets a
 * new incarnation, so a host that has forgotten its promises is never taken for the member that made them.
 */
export function memberId(peerId: string, incarnation: string): string {
  return `${peerId}/${incarnation}`;
}

export function peerIdOf(id: string): string {
  const slash = id.indexOf('/');
  return slash < 0 ? id : id.slice(0, slash);
}

export function incarnationOf(id: string): string {
  return id.slice(id.indexOf('/') + 1);
}

export const MAX_VOTERS = 5;
export const MAX_MEMBERS = 5000;

export const idSchema = z.string().max(128);
export const peerSchema = z.object({ id: idSchema, name: z.string().max(255), address: z.string().max(300) });
export const memberSchema = peerSchema.extend({ role: z.enum(['voter', 'learner']) });
export type MemberRecord = Readonly<z.infer<typeof memberSchema>>;

/** Any number of learners may change at once, but at most one voter, so that old and new majorities overlap. */
export interface MembershipChange {
  readonly put: readonly MemberRecord[];
  readonly drop: readonly string[];
}

export function applyChange(
  members: readonly MemberRecord[],
  { put, drop }: MembershipChange,
): readonly MemberRecord[] {
  const byId = new Map(members.map((member) => [member.id, member]));
  for (const id of drop) byId.delete(id);
  for (const member of put) byId.set(member.id, member);
  return [...byId.values()];
}

export function votersOf(members: readonly MemberRecord[]): string[] {
  return members.filter(({ role }) => role === 'voter').map(({ id }) => id);
}

/** The greatest value that a majority of the voters has reached. */
export function quorumValue(voters: readonly string[], valueOf: (id: string) => number): number {
  const descending = voters.map(valueOf).sort((a, b) => (a === b ? 0 : b - a));
  return descending[Math.floor(voters.length / 2)] ?? -Infinity;
}

export function isQuorum(voters: readonly string[], agrees: (id: string) => boolean): boolean {
  return voters.filter(agrees).length > voters.length / 2;
}
