import type { JobSample } from '../../model/sample.ts';
import { meetsObjective } from '../objective.ts';
import { intentOf } from '../utility.ts';

/** For the accounts: a miss needs one figure that shows it, but to be met every objective needs one. */
export function verdictOf(job: JobSample): boolean | null {
  const meets = meetsObjective(job);
  if (!meets) return meets;
  const { maxDelaySeconds, maxLatencySeconds, minJuice } = intentOf(job);
  const unseen =
    (maxDelaySeconds !== null && job.delaySeconds === null) ||
    (maxLatencySeconds !== null && (job.latencySeconds ?? job.delaySeconds) === null) ||
    (minJuice !== null && job.juice === undefined);
  return unseen ? null : true;
}
