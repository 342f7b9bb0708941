// A plan file made by measuring a running Flink job.
import { setMaxListeners } from 'node:events';
import { formatDuration } from '../../config/fields.ts';
import { flinkSchema, type FlinkConfig } from '../../config/source-flink.ts';
import { loadConfig } from '../../config/load.ts';
import { profileJob, type JobProfile } from '../../engines/flink/profile.ts';
import { openHttpClient, RequestError } from '../../metrics/http-client.ts';
import { UserError } from '../../model/errors.ts';
import { monotonicMs } from '../../runtime/clock.ts';

export interface FlinkFlags {
  /** Without a URL, the source in the agent's configuration is used, with its credentials. */
  readonly flink?: string | true;
  readonly config: string;
  readonly job?: string;
  readonly measure: number;
}

function endpointOf({ flink, config, job }: FlinkFlags): { endpoint: FlinkConfig; key: string; job?: string } {
  if (flink !== true) {
    const endpoint = flinkSchema.safeParse({ type: 'flink', url: flink }).data;
    if (endpoint) return { endpoint, key: '--flink', job };
    throw new UserError('--flink is not a URL', "Give the JobManager's REST address, such as http://127.0.0.1:8081");
  }
  const sources = loadConfig(config).jobs.flatMap(({ name, source }, index) =>
    source.type === 'flink' ? { endpoint: source, key: `jobs[${index}].source`, name } : [],
  );
  const found = sources.find(({ name }) => name === job) ?? sources[0];
  if (!found) throw new UserError(`${config} has no job with a Flink source`, 'Give --flink a URL');
  return { ...found, job: job ?? (sources.length === 1 && found.name !== '*' ? found.name : undefined) };
}

export async function measureFlinkJob(flags: FlinkFlags, signal: AbortSignal): Promise<JobProfile> {
  const { endpoint, key, job } = endpointOf(flags);
  const http = await openHttpClient(endpoint, { key, clock: monotonicMs });
  // Every request under way listens, and a job has as many as it has vertices.
  setMaxListeners(0, signal);
  if (process.stderr.isTTY) console.error(`Measuring the job for ${formatDuration(flags.measure)}`);
  try {
    return await profileJob(http, { job, measureMs: flags.measure, signal });
  } catch (error) {
    if (error instanceof RequestError) throw new UserError(error.message, "Check that this is Flink's REST address");
    throw error;
  } finally {
    http.close();
  }
}
