// Starves a job by hand and lets it drain. It steers by the true delay, so the course is alike on every machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { LOAD } from './fit-load.ts';
import { trueDelaySeconds } from './judge.ts';
import type { SqlJob } from './testbed.ts';

/** Twice REST's refresh, so that a delay which is shown as none cannot pass. */
export const PEAK_DELAY_SECONDS = 20;
/** The delay then moves by about half a second each second, on average. */
const [STARVED_SPEED, DRAINING_SPEED] = [0.6 * LOAD, 1.4 * LOAD];
/** An agent needs two refreshes for its first reading, and one to see that all is well again. */
const [BEFORE_MS, AFTER_MS] = [20_000, 12_000];

export type Phase = 'before' | 'starved' | 'draining' | 'after';

export async function starve(job: SqlJob, enter: (phase: Phase) => void, signal: AbortSignal): Promise<void> {
  const delaySeconds = (): number => trueDelaySeconds(job.truth());
  const patience = { signal, timeoutMs: 180_000 };
  enter('before');
  await sleep(BEFORE_MS, undefined, { signal });
  enter('starved');
  job.bridge.throttle(STARVED_SPEED);
  await waitFor('the job to fall behind', () => delaySeconds() > PEAK_DELAY_SECONDS, patience);
  enter('draining');
  job.bridge.throttle(DRAINING_SPEED);
  await waitFor('the job to drain', () => delaySeconds() < 1, patience);
  enter('after');
  job.bridge.throttle(1);
  await sleep(AFTER_MS, undefined, { signal });
}
