// The capping cache: what each host has learned, replicated through Raft.
import * as z from 'zod';
import { MAX_JOBS, MAX_NAME_LENGTH } from '../model/limits.ts';
import { WATTS_ORIGINS } from '../model/readings.ts';
import { amountSchema, nameSchema } from '../model/sample.ts';

export const MAX_CACHE_POINTS = 24;
/** A host whose jobs keep changing keeps the entries that it wrote last. */
const MAX_ENTRIES_PER_HOST = 4;

/** The host has sustained this throughput within these watts. */
const pointSchema = z.object({ throughput: amountSchema, watts: z.number().positive() });
export type Point = z.infer<typeof pointSchema>;

export const cacheEntrySchema = z.object({
  host: nameSchema,
  /** The jobs that ran on the host, sorted. */
  jobs: z.array(nameSchema).max(MAX_JOBS),
  strategy: nameSchema,
  cpu: z.string().max(MAX_NAME_LENGTH).nullable(),
  wattsOrigin: z.enum(WATTS_ORIGINS),
  idleWatts: amountSchema.nullable(),
  /** The throughput at which the host would be fully busy with no cap. It sets curves of unequal hosts to one scale. */
  peakThroughput: amountSchema.nullable(),
  /** By rising throughput. */
  points: z.array(pointSchema).min(1).max(MAX_CACHE_POINTS),
});
export type CacheEntry = z.infer<typeof cacheEntrySchema>;

export type WorkloadKey = Pick<CacheEntry, 'jobs' | 'strategy'>;

export function sameWorkload(a: WorkloadKey, b: WorkloadKey): boolean {
  return a.strategy === b.strategy && a.jobs.length === b.jobs.length && a.jobs.every((job, i) => job === b.jobs[i]);
}

export function withEntry(cache: readonly CacheEntry[], entry: CacheEntry): CacheEntry[] {
  const own = cache.filter((old) => old.host === entry.host && !sameWorkload(old, entry));
  return [...cache.filter((old) => old.host !== entry.host), ...own.slice(1 - MAX_ENTRIES_PER_HOST), entry];
}

/** The watts on the line between the points on either side; those of the first below it; null past the last. */
export function wattsAt(points: readonly Point[], throughput: number): number | null {
  let below: Point | undefined;
  for (const above of points) {
    if (throughput <= above.throughput) {
      if (!below) return above.watts;
      const along = (throughput - below.throughput) / (above.throughput - below.throughput);
      return below.watts + (above.watts - below.watts) * along;
    }
    below = above;
  }
  return null;
}
