import type { JobReading } from '../../model/readings.ts';

export const EVERY_JOB = '*';
const NAMES_SHOWN = 5;

export function listed(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return names.length === 0 ? 'none' : names.slice(0, NAMES_SHOWN).join(', ') + more;
}

/** Two running jobs can share a name, but their readings must not. */
export function distinguished(reading: JobReading, jobId: string, names: readonly string[]): JobReading {
  const isShared = names.indexOf(reading.job) !== names.lastIndexOf(reading.job);
  return isShared ? { ...reading, job: `${reading.job} (${jobId.slice(0, 8)})` } : reading;
}
