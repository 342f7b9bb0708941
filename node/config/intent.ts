import * as z from 'zod';
import { DEFAULT_LATENCY_QUANTILE, DEFAULT_MAX_DELAY_SECONDS, type Intent } from '../model/intent.ts';
import { duration } from './fields.ts';

export const MAX_PRIORITY = 1_000_000;

export const prioritySchema = z.number().positive().max(MAX_PRIORITY, `must be at most ${MAX_PRIORITY}`);

export const sloSchema = z.strictObject({
  maxDelay: duration(100)
    .optional()
    .describe(`The longest backlog, in seconds of input. Without it, caps keep to ${DEFAULT_MAX_DELAY_SECONDS}s.`),
  maxLatency: duration(1).optional().describe('The longest time that a record may take through the job.'),
  latencyQuantile: z
    .number()
    .min(0.5, 'must be at least 0.5, the median')
    .lt(1, 'must be a share of the requests, below 1: write 0.99 for the 99th percentile')
    .optional()
    .describe(`The share of the requests that must keep to \`maxLatency\`. By default, ${DEFAULT_LATENCY_QUANTILE}.`),
  minJuice: z
    .number()
    .positive()
    .max(1, 'must be a share of the input, at most 1')
    .optional()
    .describe('The least share of the input that must be processed, up to 1.'),
});

export function intentFromConfig({ priority, slo }: { priority: number; slo: z.output<typeof sloSchema> }): Intent {
  const { maxDelay, maxLatency, minJuice = null } = slo;
  const byDefault = (maxLatency ?? minJuice) ? null : DEFAULT_MAX_DELAY_SECONDS;
  return {
    priority,
    maxDelaySeconds: maxDelay === undefined ? byDefault : maxDelay / 1000,
    maxLatencySeconds: maxLatency === undefined ? null : maxLatency / 1000,
    minJuice,
  };
}
