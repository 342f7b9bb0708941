// Bounds that settings, messages and stored state share.
export const MAX_NAME_LENGTH = 200;
export const MAX_JOBS = 64;
export const MAX_REASON_LENGTH = 300;
export const MAX_SLOTS_PER_HOST = 1024;
/** Records a second. */
export const MAX_RATE = 1e12;
export const [LEAST_TRIAL_MS, MOST_TRIAL_MS] = [5000, 86_400_000];
/** In one answer. */
export const MOST_EVENTS = 1000;
