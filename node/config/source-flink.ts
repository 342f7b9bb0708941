import * as z from 'zod';
import { httpUrl } from './fields.ts';
import { endpointFields, maxAge } from './source-fields.ts';

const patterns = z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]);

export const flinkSchema = z.strictObject({
  type: z.literal('flink'),
  ...endpointFields("The JobManager's REST address."),
  maxAge: maxAge('30s'),
  taskManagers: z
    .union([patterns, z.record(z.string(), patterns)], {
      error: 'expected a pattern such as $host-*, a list of patterns, or a map from host names to either',
    })
    .optional()
    .describe(
      "This host's TaskManagers, by id or address: a pattern with `*` and `$host`, a subnet, a list of those, or a " +
        "map from each host's name to its own. By default, those with one of this host's names or addresses.",
    ),
  podLogDir: z
    .string()
    .optional()
    .describe(
      "The kubelet's folder of pod logs, usually /var/log/pods. TaskManagers named after a pod there are local.",
    ),
  latencyMarkers: z
    .boolean()
    .default(false)
    .describe("Reads the job's latency from Flink's markers. Set `metrics.latency.interval` in Flink too."),
  maxRequestsPerSecond: z
    .number()
    .positive()
    .default(100)
    .describe('What all agents together may ask of the JobManager. In a large fleet each then reads less often.'),
});

export const DEFAULT_REPORTER_URL = 'http://127.0.0.1:9249/metrics';

export const flinkReporterSchema = z.strictObject({
  type: z.literal('flink-reporter'),
  ...endpointFields(''),
  url: z
    .union([httpUrl(), z.array(httpUrl()).min(1).max(64)], {
      error: 'expected a URL that starts with http:// or https://, or a list of them',
    })
    .default(DEFAULT_REPORTER_URL)
    .describe("The Prometheus reporter of this host's TaskManager, or a list with one for each TaskManager."),
  maxAge: maxAge('15s'),
});

export type FlinkConfig = z.output<typeof flinkSchema>;
export type FlinkReporterConfig = z.output<typeof flinkReporterSchema>;
