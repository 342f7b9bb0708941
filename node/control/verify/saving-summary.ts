// What one host can say of its saving at once, for the dashboard and the metrics.
import * as z from 'zod';
import { sum } from '../../model/numbers.ts';
import { WATTS_ORIGINS } from '../../model/readings.ts';
import { amountSchema, nameSchema, type Sample } from '../../model/sample.ts';
import { loadOf, unknownSecondsOf, type Account } from './account.ts';
import { baselineOf, reaches, savedJoulesUnder, summarise, summarySchema, unverifiedBaselineOf } from './estimate.ts';

/** Every host's summary must fit into a small share of one link's queue. */
const MOST_UNKNOWN_JOBS = 8;

export const savingSummarySchema = z.object({
  watts: amountSchema.nullable(),
  origin: z.enum(WATTS_ORIGINS),
  /** What it would draw without a cap at its present load; null if it has never run so at a like load. */
  uncapped: z.object({ watts: amountSchema, basis: z.enum(['verified', 'unverified', 'uncapped']) }).nullable(),
  lifted: z.boolean(),
  summary: summarySchema,
  /** Over the capped time at loads at which it has also run uncapped; null if there was none. */
  unverifiedJoules: z.number().nullable(),
  /** The jobs whose state was unknown under a cap, longest first. Release 0.2.0 does not say. */
  unknownJobs: z.array(z.object({ name: nameSchema, unknownSeconds: amountSchema })).optional(),
});
export type SavingSummary = z.infer<typeof savingSummarySchema>;

export function uncappedNow(account: Account, { watts, capWatts, jobs }: Sample): SavingSummary['uncapped'] {
  if (watts === null) return null;
  if (capWatts === null) return { watts, basis: 'uncapped' };
  const load = sum(jobs.map(({ throughput }) => throughput));
  const verified = baselineOf(account);
  const baseline = [verified, unverifiedBaselineOf(account)].find(
    (each) => each && jobs.length > 0 && reaches(each, load),
  );
  if (!baseline) return null;
  return { watts: Math.max(0, baseline.wattsAt(load)), basis: baseline === verified ? 'verified' : 'unverified' };
}

function unverifiedJoules(account: Account): number | null {
  const seen = unverifiedBaselineOf(account);
  if (!seen) return null;
  const matched = [...account.limited.values()].filter((tally) => reaches(seen, loadOf(tally)));
  return matched.length > 0 ? savedJoulesUnder(seen, matched) : null;
}

type UnknownJobs = NonNullable<SavingSummary['unknownJobs']>;

/** Each job once, with its longest time. */
export function longestUnknown(jobs: UnknownJobs): UnknownJobs {
  const longest = new Map<string, UnknownJobs[number]>();
  for (const job of jobs.toSorted((a, b) => b.unknownSeconds - a.unknownSeconds))
    if (job.unknownSeconds > 0 && !longest.has(job.name)) longest.set(job.name, job);
  return [...longest.values()].slice(0, MOST_UNKNOWN_JOBS);
}

export function savingSummaryOf(account: Account, sample: Sample): SavingSummary {
  return {
    watts: sample.watts,
    origin: sample.wattsOrigin,
    uncapped: uncappedNow(account, sample),
    lifted: sample.lifted ?? false,
    summary: summarise(account),
    unverifiedJoules: unverifiedJoules(account),
    unknownJobs: longestUnknown(
      Array.from(account.jobs, ([name, sums]) => ({ name, unknownSeconds: unknownSecondsOf(sums) ?? 0 })),
    ),
  };
}
