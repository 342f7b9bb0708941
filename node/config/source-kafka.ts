import * as z from 'zod';
import { hostPort } from './fields.ts';
import { maxAge, passwordFields, timeout, tlsFields } from './source-fields.ts';

const groupSchema = z.strictObject({
  brokers: z.array(hostPort()).min(1).describe('Some of the brokers, as host:port.'),
  group: z.string().min(1).describe("The job's consumer group."),
  topics: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe(
      "The topics that count. By default, those that the group's members subscribe to, or else all that it has committed.",
    ),
  isolation: z
    .enum(['read_uncommitted', 'read_committed'])
    .default('read_uncommitted')
    .describe("The consumers' `isolation.level`. With read_committed, records in open transactions are not lag."),
  maxAge: maxAge('3m').describe('Older data is unknown. Allow for at least two commits or checkpoints.'),
  timeout,
  tls: z.boolean().default(false).describe('Connect with TLS. A `caFile` or `certFile` implies it.'),
  ...tlsFields,
  mechanism: z
    .enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'])
    .default('SCRAM-SHA-512')
    .describe('The SASL mechanism for `username`.'),
  ...passwordFields,
  tokenFile: z.string().optional().describe('A file that holds a token for SASL OAUTHBEARER.'),
});

export const kafkaSchema = z.strictObject({ type: z.literal('kafka'), ...groupSchema.shape });

/** Any other source can take its backlog from Kafka. */
export const kafkaBacklogField = {
  kafka: groupSchema
    .optional()
    .describe("Take the backlog from this consumer group's lag, and the delay too if it is later."),
};

export type KafkaGroupConfig = z.output<typeof groupSchema>;
