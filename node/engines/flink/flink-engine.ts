// Scales a job through the adaptive scheduler, which restarts it from a checkpoint once it has the slots.
import * as z from 'zod';
import type { FlinkConfig } from '../../config/source-flink.ts';
import { openHttpClient, RequestError } from '../../metrics/http-client.ts';
import type { SourceContext } from '../../metrics/source.ts';
import type { JobEngine } from '../../metrics/scaler.ts';
import { FlinkClient, jobPath } from './client.ts';
import { FlinkFlow } from './flow.ts';

const requirementsSchema = z.record(
  z.string(),
  z.object({ parallelism: z.object({ lowerBound: z.number(), upperBound: z.number() }) }),
);

function explained(error: unknown): never {
  if (error instanceof RequestError && /AdaptiveScheduler|UnsupportedOperation/i.test(error.body))
    throw new Error('Flink cannot rescale this job: set jobmanager.scheduler to adaptive');
  throw error;
}

export async function openFlinkEngine(
  config: FlinkConfig,
  context: Pick<SourceContext, 'job' | 'key' | 'clock'>,
): Promise<JobEngine> {
  const http = await openHttpClient(config, context);
  const client = new FlinkClient(http);
  let current: { readonly id: string; readonly flow: FlinkFlow } | undefined;

  async function findJobId(signal: AbortSignal): Promise<string> {
    const jobs = (await client.jobs(signal)).filter(({ name, state }) => name === context.job && state === 'RUNNING');
    if (jobs.length === 1 && jobs[0]) return jobs[0].id;
    throw new Error(`Flink runs ${jobs.length === 0 ? 'no job' : `${jobs.length} jobs`} named ${context.job}`);
  }

  return {
    async read(signal) {
      const id = await findJobId(signal);
      if (current?.id !== id) current = { id, flow: new FlinkFlow(client, id) };
      return current.flow.read(signal);
    },
    async scale(changes, signal) {
      const path = `${jobPath(await findJobId(signal))}/resource-requirements`;
      // Flink wants every vertex named, so those that do not change are sent as they are.
      const wanted = new Map(Object.entries(await client.get(path, requirementsSchema, signal).catch(explained)));
      for (const { id, name, to } of changes) {
        const lowerBound = wanted.get(id)?.parallelism.lowerBound;
        if (lowerBound === undefined) throw new Error(`the job no longer has the vertex ${name}`);
        // The lower bound is never raised, so that the job still runs if the slots do not come.
        wanted.set(id, { parallelism: { lowerBound: Math.min(lowerBound, to), upperBound: to } });
      }
      await http.send('PUT', path, Object.fromEntries(wanted), signal).catch(explained);
    },
    close: () => client.close(),
  };
}
