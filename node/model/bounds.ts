// What bounds a host's power whatever its strategy wants: its share of the budget, and ceilings.
import * as z from 'zod';
import { MAX_REASON_LENGTH } from './limits.ts';

export const MAX_WATTS = 10_000_000;
export const wattsSchema = z.number().positive().max(MAX_WATTS, `must be at most ${MAX_WATTS}`);

/** How the gate stands to the bounds, after trying to keep them. */
export interface Standing {
  /** The limit that the lease or a bound has led to, as read back; null if the original limits stand. */
  readonly limitWatts: number | null;
  /** The lowest bound in force. */
  readonly boundWatts: number | null;
  /** The lower of the operator's ceiling and the battery's. */
  readonly ceilingWatts: number | null;
  /** The original limits, the higher of each package's; null where there are none in watts. */
  readonly originalWatts: number | null;
  /** The most that the limits can come to, even after a crash; null where nothing holds the watts. */
  readonly mostWatts: number | null;
  /** Why `mostWatts` is null or above the allowance. */
  readonly trouble: string | null;
}

export const UNBOUND: Standing = {
  limitWatts: null,
  boundWatts: null,
  ceilingWatts: null,
  originalWatts: null,
  mostWatts: null,
  trouble: null,
};

/** The lowest of those that are set. */
export function lowest(...bounds: readonly (number | null | undefined)[]): number | null {
  let least: number | null = null;
  for (const watts of bounds) if (typeof watts === 'number' && (least === null || watts < least)) least = watts;
  return least;
}

export const MAX_ESTIMATE_POINTS = 6;

/** What a host's work costs. Rates are records a second over all its jobs. */
const demandEstimateSchema = z.object({
  arrival: z.number().nonnegative(),
  /** By rising throughput: what the host can do within so many watts. */
  points: z
    .array(z.tuple([z.number().positive(), z.number().positive()]))
    .min(1)
    .max(MAX_ESTIMATE_POINTS),
  /** Whether it could do no more just now, and whether more watts would help. */
  pinned: z.enum(['no', 'by-watts', 'otherwise']),
});
export type DemandEstimate = z.infer<typeof demandEstimateSchema>;

/** What a host tells the leader while there is a budget. */
export const claimSchema = z.object({
  /** `control.budgetWatts` in its file. */
  fileWatts: wattsSchema.nullable(),
  /** The newest table of allowances that it has acted on, and the term in which it heard of it. */
  term: z.int().nonnegative(),
  version: z.int().nonnegative(),
  /** As in `Standing`. Where nothing holds the watts, this is the most that it is expected to draw. */
  mostWatts: z.number().nonnegative(),
  /** Whether `mostWatts` is a limit, and not an expectation. */
  firm: z.boolean(),
  trouble: z.string().max(MAX_REASON_LENGTH).nullable(),
  floorWatts: z.number().nonnegative(),
  /** Its idle power is unknown so far, so the floor is a guess, which gives way to the budget. */
  floorGuessed: z.boolean(),
  /** More than this is of no use to it. */
  topWatts: z.number().positive().nullable(),
  /** Its demand estimate; `unknown` while its metrics are. */
  appetite: z.union([demandEstimateSchema, z.enum(['idle', 'unknown'])]),
});
export type Claim = z.infer<typeof claimSchema>;
