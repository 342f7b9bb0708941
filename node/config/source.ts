import * as z from 'zod';
import { duration } from './fields.ts';
import { flinkSchema } from './flink.ts';
import { endpointFields, maxAge } from './source-fields.ts';
import { kafkaBacklogField, kafkaSchema } from './source-kafka.ts';

const series = (description: string): z.ZodString => z.string().trim().min(1).describe(description);

const seriesFields = {
  processed: series("A counter of records: this host's share of the job. Matching series are added."),
  backlog: series("A gauge of waiting records: this host's share. Matching series are added.").optional(),
  busy: series('A counter that gains 1 a second when saturated. The busiest series counts.').optional(),
  backPressure: series('A counter that gains 1 a second when back-pressured. The highest series counts.').optional(),
  latency: series('A gauge of the time that a record takes through the job. The highest series counts.').optional(),
  timeUnit: z.enum(['s', 'ms']).default('s').describe('The unit that `busy`, `backPressure` and `latency` count in.'),
};

const heartbeat = series(
  'A series that changes for as long as the counters are live. It tells an idle job from frozen counters.',
).optional();

const exporterSchema = z.strictObject({
  type: z.literal('exporter'),
  ...endpointFields('The page of Prometheus text.'),
  maxAge: maxAge('15s'),
  ...seriesFields,
  heartbeat,
  ...kafkaBacklogField,
});

const prometheusSchema = z.strictObject({
  type: z.literal('prometheus'),
  ...endpointFields("The server's address, without /api/v1."),
  maxAge: maxAge('90s').describe('Older data is unknown. Allow for more than one scrape interval.'),
  ...seriesFields,
  heartbeat,
  ...kafkaBacklogField,
});

const graphiteSchema = z.strictObject({
  type: z.literal('graphite'),
  ...endpointFields("The web application's address, without /render."),
  maxAge: maxAge('3m').describe('Older data is unknown. Allow for at least two steps of the retention.'),
  ...seriesFields,
  counts: z
    .enum(['cumulative', 'per-step', 'per-second'])
    .default('cumulative')
    .describe('What a point of a counter holds: the total so far, the gain in one step, or the gain a second.'),
  hostDots: z.enum(['.', '_', '-']).default('.').describe('What the dots of the name become where `$host` stands.'),
  ...kafkaBacklogField,
});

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
  prometheusSchema,
  graphiteSchema,
  kafkaSchema,
  stormSchema,
  pushSchema,
]);

export type SourceConfig = z.output<typeof sourceSchema>;
export type ConfigOf<Type extends SourceConfig['type']> = Extract<SourceConfig, { type: Type }>;
