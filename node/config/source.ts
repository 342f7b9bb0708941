import * as z from 'zod';
import { duration, httpUrl } from './fields.ts';

const exporterSchema = z.strictObject({
  type: z.literal('exporter'),
  url: httpUrl().describe('The page of Prometheus text.'),
  maxAge: duration().prefault('15s').describe('Older data is unknown.'),
  processed: z.string().describe("A counter of records: this host's share of the job."),
  backlog: z.string().optional().describe("A gauge of waiting records: this host's share."),
  busy: z.string().optional().describe('A counter that gains 1 a second when saturated.'),
  backPressure: z.string().optional().describe('A counter that gains 1 a second when back-pressured.'),
});

export const sourceSchema = z.discriminatedUnion('type', [exporterSchema]);

export type SourceConfig = z.output<typeof sourceSchema>;
