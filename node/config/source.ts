import * as z from 'zod';
import { flinkSchema } from './flink.ts';
import { endpointFields, maxAge } from './source-fields.ts';

const counterFields = {
  processed: z.string().describe("A counter of records: this host's share of the job. Matching series are added."),
  backlog: z.string().optional().describe("A gauge of waiting records: this host's share. Matching series are added."),
  busy: z.string().optional().describe('A counter that gains 1 a second when saturated. The busiest series counts.'),
  backPressure: z
    .string()
    .optional()
    .describe('A counter that gains 1 a second when back-pressured. The highest series counts.'),
  timeUnit: z.enum(['s', 'ms']).default('s').describe('The unit that `busy` and `backPressure` count in.'),
  heartbeat: z
    .string()
    .optional()
    .describe('A series that changes for as long as the counters are live. It tells an idle job from frozen counters.'),
};

const exporterSchema = z.strictObject({
  type: z.literal('exporter'),
  ...endpointFields('The page of Prometheus text.'),
  maxAge: maxAge('15s'),
  ...counterFields,
});

export const sourceSchema = z.discriminatedUnion('type', [exporterSchema, flinkSchema]);

export type SourceConfig = z.output<typeof sourceSchema>;
export type ExporterConfig = z.output<typeof exporterSchema>;
