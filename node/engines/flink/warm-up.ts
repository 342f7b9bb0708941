/** After its tasks start, a job's caches are cold and its code is not compiled: its speed says little. */
export const WARM_UP_MS = 20_000;
export const WARMING_UP = 'the job has just started or restored';
