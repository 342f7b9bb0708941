import type { JobReading } from '../../model/readings.ts';

/** After its tasks start, a job's caches are cold and its code is not compiled: its speed says little. */
export const WARM_UP_MS = 20_000;

/** A reading's own reason to lower no cap comes first. */
export const warmingUp = (reading: JobReading): JobReading =>
  reading.hold === undefined ? { ...reading, hold: 'the job has just started or restored', warmingUp: true } : reading;
