// The file that `wattmesh cache export` writes. It is a stored format: add to it, and change nothing.
import * as z from 'zod';
import { MAX_WATTS } from '../model/bounds.ts';
import { MAX_RATE } from '../model/limits.ts';
import { cacheEntrySchema, MAX_CACHE_POINTS, sameWorkload, withEntry, type CacheEntry } from './cache.ts';

export const CACHE_FORMAT = { format: 'wattmesh-cache', version: 1 } as const;

const rateSchema = z.number().min(0).max(MAX_RATE);
const wattsSchema = z.number().min(0).max(MAX_WATTS);

/** The published strategies keep each result as it came, so only `curve` promises watts that rise too. */
function checkRising({ strategy, points }: CacheEntry, context: z.RefinementCtx): void {
  const keys = strategy === 'curve' ? (['throughput', 'watts'] as const) : (['throughput'] as const);
  for (const key of keys) {
    const index = points.findIndex((point, i) => point[key] <= (points[i - 1]?.[key] ?? -Infinity));
    const message = 'must be higher than in the point before it';
    if (index >= 0) context.addIssue({ code: 'custom', path: ['points', index, key], message });
  }
}

/** Stricter than what Raft holds, since a person may have edited it. */
const entrySchema = cacheEntrySchema
  .extend({
    jobs: cacheEntrySchema.shape.jobs.min(1).overwrite((jobs) => [...new Set(jobs)].sort()),
    idleWatts: wattsSchema.nullable(),
    peakThroughput: rateSchema.positive().nullable(),
    points: z
      .array(z.object({ throughput: rateSchema, watts: wattsSchema.positive() }))
      .min(1)
      .max(MAX_CACHE_POINTS),
  })
  .superRefine(checkRising);

/** Why the cache could not hold `entry` beside the `earlier` ones of its host. */
function clashOf(earlier: readonly CacheEntry[], entry: CacheEntry): string | null {
  if (earlier.some((each) => sameWorkload(each, entry)))
    return 'repeats the host, jobs and strategy of an earlier entry';
  return withEntry(earlier, entry).length > earlier.length ? null : `is past the ${earlier.length} that a host keeps`;
}

const entriesSchema = z.array(entrySchema).superRefine((entries, context) => {
  const byHost = new Map<string, CacheEntry[]>();
  for (const [index, entry] of entries.entries()) {
    const earlier = byHost.get(entry.host) ?? [];
    const message = clashOf(earlier, entry);
    if (message !== null) context.addIssue({ code: 'custom', path: [index], message });
    else byHost.set(entry.host, [...earlier, entry]);
  }
});

export const cacheFileSchema = z.object({
  format: z.literal(CACHE_FORMAT.format, `must be "${CACHE_FORMAT.format}"`),
  version: z.literal(
    CACHE_FORMAT.version,
    `must be the number ${CACHE_FORMAT.version}; a later one needs a later wattmesh`,
  ),
  entries: entriesSchema,
});

/** The first fault, and where it is. */
export function faultOf({ issues: [issue] }: z.ZodError): string {
  return `${z.core.toDotPath(issue?.path ?? []) || 'the top level'}: ${issue?.message ?? 'invalid'}`;
}
