// The sources whose series the operator names.
import * as z from 'zod';
import { endpointFields, maxAge } from './source-fields.ts';
import { kafkaBacklogField } from './source-kafka.ts';

const series = (description: string): z.ZodString => z.string().trim().min(1).describe(description);

const seriesFields = {
  processed: series("A counter of records: this host's share of the job. Matching series are added."),
  backlog: series("A gauge of waiting records: this host's share. The latest series gives the delay.").optional(),
  busy: series('A counter that gains 1 a second when saturated. The busiest series counts.').optional(),
  backPressure: series('A counter that gains 1 a second when back-pressured. The highest series counts.').optional(),
  latency: series(
    "A Prometheus histogram of a record's time through the job, or a gauge, whose highest series counts.",
  ).optional(),
  timeUnit: z.enum(['s', 'ms']).default('s').describe('The unit that `busy`, `backPressure` and `latency` count in.'),
};

const heartbeat = series(
  'A series that changes for as long as the counters are live. It tells an idle job from frozen counters.',
).optional();

export const exporterSchema = z.strictObject({
  type: z.literal('exporter'),
  ...endpointFields('The page of Prometheus text.'),
  maxAge: maxAge('15s'),
  ...seriesFields,
  heartbeat,
  ...kafkaBacklogField,
});

export const prometheusSchema = z.strictObject({
  type: z.literal('prometheus'),
  ...endpointFields("The server's address, without /api/v1."),
  maxAge: maxAge('90s').describe('Older data is unknown. Allow for more than one scrape interval.'),
  ...seriesFields,
  heartbeat,
  ...kafkaBacklogField,
});

export const graphiteSchema = z.strictObject({
  type: z.literal('graphite'),
  ...endpointFields("The web application's address, without /render."),
  maxAge: maxAge('3m').describe('Older data is unknown. Allow for at least two steps of the retention.'),
  ...seriesFields,
  latency: series('A gauge of the time that a record takes through the job. The highest series counts.').optional(),
  counts: z
    .enum(['cumulative', 'per-step', 'per-second'])
    .default('cumulative')
    .describe('What a point of a counter holds: the total so far, the gain in one step, or the gain a second.'),
  hostDots: z.enum(['.', '_', '-']).default('.').describe('What the dots of the name become where `$host` stands.'),
  ...kafkaBacklogField,
});
