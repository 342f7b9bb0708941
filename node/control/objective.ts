import type { JobSample } from '../model/sample.ts';
import { showsDelay } from './health.ts';
import { intentOf } from './utility.ts';

/** Whether a host's share of a job meets all of its objectives that the source shows; null if it shows none, or only for a part. */
export function meetsObjective(job: JobSample): boolean | null {
  const { maxDelaySeconds, maxLatencySeconds, minJuice } = intentOf(job);
  const statesNone = (maxDelaySeconds ?? maxLatencySeconds ?? minJuice) === null;
  const atMost = (value: number | null | undefined, limit: number | null | undefined): boolean[] =>
    typeof value === 'number' && typeof limit === 'number' ? [value <= limit] : [];
  const verdicts = [
    ...atMost(job.delaySeconds, statesNone ? job.maxDelaySeconds : maxDelaySeconds),
    ...atMost(job.latencySeconds ?? job.delaySeconds, maxLatencySeconds),
    ...atMost(minJuice, job.juice),
  ];
  if (verdicts.includes(false)) return false;
  return verdicts.length === 0 || (job.partial && !showsDelay(job, job.intent)) ? null : true;
}
