import * as z from 'zod';

export const DEFAULT_MAX_DELAY_SECONDS = 2;
export const DEFAULT_LATENCY_QUANTILE = 0.99;

/** What a job needs, and what it is worth. An objective that is not stated is null. This is a stored format. */
export const intentSchema = z.object({
  /** The job's utility while it meets every objective. */
  priority: z.number().positive(),
  maxDelaySeconds: z.number().positive().nullable(),
  maxLatencySeconds: z.number().positive().nullable(),
  minJuice: z.number().positive().max(1).nullable(),
});
export type Intent = z.infer<typeof intentSchema>;

/** The intent of a job that states nothing but its delay. */
export function plainIntent(maxDelaySeconds: number): Intent {
  return { priority: 1, maxDelaySeconds, maxLatencySeconds: null, minJuice: null };
}

export function sameIntent(a: Intent, b: Intent): boolean {
  return (
    a.priority === b.priority &&
    a.maxDelaySeconds === b.maxDelaySeconds &&
    a.maxLatencySeconds === b.maxLatencySeconds &&
    a.minJuice === b.minJuice
  );
}

/** The backlog that a cap may cause. Time in the backlog is part of the latency, so that objective bounds it too. */
export function guardedDelaySeconds({ maxDelaySeconds, maxLatencySeconds }: Intent): number {
  return Math.min(maxDelaySeconds ?? DEFAULT_MAX_DELAY_SECONDS, maxLatencySeconds ?? Infinity);
}
