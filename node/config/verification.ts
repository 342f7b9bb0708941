import * as z from 'zod';
import { duration } from './fields.ts';

/** The first part of a lifted window is left out while the backlog drains, and something must remain. */
export const LEAST_WINDOW_INTERVALS = 6;

export const verificationSchema = z.strictObject({
  share: z
    .number()
    .min(0)
    .refine((share) => share === 0 || share >= 0.001, 'must be 0, or at least 0.001')
    .max(0.5, 'must be a share of the time, at most 0.5; write 5% as 0.05')
    .default(0)
    .describe(
      'The share of the windows in which the leader lifts all caps, rounded to one in so many. It costs that share of the saving. 0 is off.',
    ),
  window: duration(3000, 3_600_000)
    .prefault('1m')
    .describe("The mean length of a window. Make it several times the age of the jobs' figures."),
});

export type VerificationConfig = z.output<typeof verificationSchema>;
