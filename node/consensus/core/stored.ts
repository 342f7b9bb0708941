import * as z from 'zod';
import type { Random } from '../../model/random.ts';
import { clusterSchema, tagSchema } from './envelope.ts';
import { idSchema } from './members.ts';
import { count, type Entry, type Snapshot } from './messages.ts';
import { NO_SNAPSHOT, type LogChanges } from './raft-log.ts';

export const headSchema = z.object({
  incarnation: tagSchema,
  cluster: clusterSchema.nullable(),
  /** It dropped a log in favour of another, so it knows that a cluster exists and founds none. */
  yielded: z.boolean(),
  term: count,
  vote: idSchema.nullable(),
  commit: count,
});
export type Head = z.infer<typeof headSchema>;

/** All that a participant needs in order to start again. */
export interface Stored {
  readonly head: Head;
  readonly snapshot: Snapshot;
  /** Those after the snapshot. */
  readonly entries: readonly Entry[];
}

/** To be stored whole or not at all. */
export interface Write {
  readonly head: Head;
  readonly log: LogChanges | null;
  /** False if only `commit` has moved, which a leader can tell again. */
  readonly sync: boolean;
}

export function randomTag(random: Random): string {
  return Array.from({ length: 12 }, () => Math.floor(random() * 16).toString(16)).join('');
}

export function blankStored(random: Random): Stored {
  const head = { incarnation: randomTag(random), cluster: null, yielded: false, term: 0, vote: null, commit: 0 };
  return { head, snapshot: NO_SNAPSHOT, entries: [] };
}
