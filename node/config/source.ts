import * as z from 'zod';
import { duration } from './fields.ts';
import { flinkReporterSchema, flinkSchema } from './source-flink.ts';
import { endpointFields, maxAge } from './source-fields.ts';
import { kafkaBacklogField, kafkaSchema } from './source-kafka.ts';
import { exporterSchema, graphiteSchema, prometheusSchema } from './source-series.ts';

const stormSchema = z.strictObject({
  type: z.literal('storm'),
  ...endpointFields("The Storm UI's address, without /api/v1."),
  topology: z.string().min(1).optional().describe("The topology's name. By default, the job's."),
  host: z
    .string()
    .min(1)
    .default('$host')
    .describe('This host as Storm names it. A name without a domain matches the same name with one.'),
  window: duration(1000)
    .prefault('30s')
    .describe('The shortest time to take a rate over. Storm dates its counts to the second, so 30s is exact to 3%.'),
  maxAge: maxAge('3m').describe("Older data is unknown. Allow for two windows, and for two of Storm's reports."),
  ...kafkaBacklogField,
});

const pushSchema = z.strictObject({
  type: z.literal('push'),
  tokenFile: z.string().describe("A file that holds a bearer token which can post this job's counters and no more."),
  maxAge: maxAge('15s'),
  ...kafkaBacklogField,
});

export const sourceSchema = z.discriminatedUnion('type', [
  exporterSchema,
  flinkSchema.extend(kafkaBacklogField),
  flinkReporterSchema.extend(kafkaBacklogField),
  prometheusSchema,
  graphiteSchema,
  kafkaSchema,
  stormSchema,
  pushSchema,
]);

export type SourceConfig = z.output<typeof sourceSchema>;
export type ConfigOf<Type extends SourceConfig['type']> = Extract<SourceConfig, { type: Type }>;
