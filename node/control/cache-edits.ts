// What an operator does to the cache. Each edit gives its hosts a new revision, which tells them to start over.
import * as z from 'zod';
import { nameSchema } from '../model/sample.ts';
import { cacheEntrySchema, withEntry, type CacheEntry } from './cache.ts';

/** A host that falls off the list starts from the cache once more, which loses nothing that was committed. */
export const MAX_REVISED_HOSTS = 1024;

export const revisionsSchema = z.object({
  /** Of every host that is not listed. */
  others: z.int(),
  /** By rising revision. */
  hosts: z.array(z.object({ host: nameSchema, revision: z.int() })),
});
type Revisions = z.infer<typeof revisionsSchema>;

/** Null stands for every host, and for every job. */
export const forgetCacheSchema = z.object({
  type: z.literal('forget-cache'),
  host: nameSchema.nullable(),
  job: nameSchema.nullable(),
});
export type ForgetCache = z.infer<typeof forgetCacheSchema>;

export const importCacheSchema = z.object({ type: z.literal('import-cache'), entries: z.array(cacheEntrySchema) });

interface Cached {
  cache: CacheEntry[];
  cacheRevisions?: Revisions | undefined;
}

/** Null revises every host. */
function revised(revisions: Revisions | undefined, names: readonly string[] | null): Revisions {
  const { others, hosts } = revisions ?? { others: 0, hosts: [] };
  const revision = (hosts.at(-1)?.revision ?? others) + 1;
  if (names === null) return { others: revision, hosts: [] };
  const kept = hosts.filter(({ host }) => !names.includes(host));
  const fresh = [...new Set(names)].map((host) => ({ host, revision }));
  return { others, hosts: [...kept, ...fresh].slice(-MAX_REVISED_HOSTS) };
}

export function isForgotten(entry: CacheEntry, { host, job }: ForgetCache): boolean {
  return (host === null || entry.host === host) && (job === null || entry.jobs.includes(job));
}

export function afterForgetting({ cache, cacheRevisions }: Cached, command: ForgetCache): Cached {
  return {
    cache: cache.filter((entry) => !isForgotten(entry, command)),
    cacheRevisions: revised(cacheRevisions, command.host === null ? null : [command.host]),
  };
}

export function afterImporting({ cache, cacheRevisions }: Cached, entries: readonly CacheEntry[]): Cached {
  const hosts = entries.map(({ host }) => host);
  return { cache: entries.reduce(withEntry, cache), cacheRevisions: revised(cacheRevisions, hosts) };
}
