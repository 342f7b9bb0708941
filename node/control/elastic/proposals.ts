// What local managers tell the leader, once a period.
import * as z from 'zod';
import { amountSchema, nameSchema } from '../../model/sample.ts';
import { changeSchema, MAX_OPERATORS, moveSchema, reasonSchema, shapeSchema } from './state.ts';

const worth = {
  /** From 2 to 3 for scaling out, from 1 to 2 for a migration, and below 1 for scaling in. */
  gain: amountSchema,
  /** The downtime to expect, in seconds. */
  cost: z.number().positive(),
  reason: reasonSchema,
};

const proposalSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['scale-out', 'scale-in']), change: changeSchema, ...worth }),
  z.object({ kind: z.literal('migrate'), move: moveSchema, ...worth }),
]);
export type ScalingProposal = z.infer<typeof proposalSchema>;

export const managerReportSchema = z.object({
  job: nameSchema,
  /** The share of the host's CPU time that was not idle, over the period. */
  cpuBusy: amountSchema.nullable(),
  /** Null unless this host manages the job's operators, and they were the same for the whole period. */
  shape: shapeSchema.nullable(),
  proposals: z.array(proposalSchema).max(MAX_OPERATORS + 1),
});
export type ManagerReport = z.infer<typeof managerReportSchema>;

export const OVERLOADED_CPU_BUSY = 0.9;
