import { waitFor } from '../../node/sim/rig/wait.ts';

/** A cluster under measurement, of agents or of a program to compare them with. Members are known by their index. */
export interface System {
  readonly name: string;
  readonly size: number;
  pid(member: number): number;
  /** Whom this member takes for the leader; null if nobody, or if it does not answer. */
  leaderSeenBy(member: number): Promise<number | null>;
  /** After it was killed. */
  restart(member: number): Promise<void>;
  close(): Promise<void>;
}

export const membersOf = ({ size }: Pick<System, 'size'>): number[] => Array.from({ length: size }, (_, i) => i);

export function pidOf(child: { readonly pid?: number } | undefined): number {
  if (child?.pid === undefined) throw new Error('A process under measurement did not start');
  return child.pid;
}

/** Waits until `members` all name one of themselves. */
export async function leaderOf(system: System, members = membersOf(system)): Promise<number> {
  const agreed = async (): Promise<{ leader: number } | null> => {
    const named = new Set(await Promise.all(members.map((member) => system.leaderSeenBy(member))));
    const leader = members.find((member) => named.has(member));
    return named.size === 1 && leader !== undefined ? { leader } : null;
  };
  return (await waitFor(`${system.name} to agree on a leader`, agreed, { everyMs: 10, timeoutMs: 120_000 })).leader;
}

/** Runs `work` on the system and closes it, whatever happens. */
export async function using<Started extends System, Result>(
  starting: Promise<Started>,
  work: (system: Started) => Promise<Result>,
): Promise<Result> {
  const system = await starting;
  try {
    return await work(system);
  } finally {
    await system.close();
  }
}
