// Fits the work of a row to the machine, so that the job takes the same share of its host on a fast one and a slow one.
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { CORES_PER_HOST } from '../site.ts';
import { trueDelaySeconds } from './judge.ts';
import { ROWS_PER_SECOND } from './queries.ts';
import type { SqlJob } from './testbed.ts';

/** Of the uncapped host's CPU time. */
export const LOAD = 0.45;
const TOLERANCE = 0.04;
/** Whole seconds, since datagen works in a burst each second. */
const STEP_MS = 3000;
/** A new JVM gets cheaper for a while, so one step on the mark is not enough. */
const CALM_STEPS = 3;
const MOST_STEPS = 15;
const FIRST_WORK = 100;
const CAUGHT_UP_SECONDS = 0.2;

async function catchUp(job: SqlJob, signal: AbortSignal): Promise<void> {
  const hasCaughtUp = (): boolean => trueDelaySeconds(job.truth()) < CAUGHT_UP_SECONDS;
  await waitFor(`the ${job.name} job to catch up`, hasCaughtUp, { signal, timeoutMs: 180_000 });
}

/** The share of its host that the job needs to keep up. */
async function measureLoad(job: SqlJob, spanMs: number, signal: AbortSignal): Promise<number> {
  const [cpuSeconds, { processed }] = [job.bridge.totals.cpuSeconds, job.truth()];
  await sleep(spanMs, undefined, { signal });
  const secondsOfInput = Math.max(1, job.truth().processed - processed) / ROWS_PER_SECOND;
  return (job.bridge.totals.cpuSeconds - cpuSeconds) / secondsOfInput / CORES_PER_HOST;
}

/** For a new job on an uncapped host. It ends with the job caught up. */
export async function fitLoad(job: SqlJob, signal: AbortSignal): Promise<void> {
  const { ledger } = job;
  ledger.work = FIRST_WORK;
  await catchUp(job, signal);
  for (let step = 0, calm = 0; step < MOST_STEPS && calm < CALM_STEPS; step++) {
    const load = await measureLoad(job, STEP_MS, signal);
    calm = Math.abs(load - LOAD) <= TOLERANCE ? calm + 1 : 0;
    // Part of the load does not grow with the work, so this falls short of the mark and never overshoots.
    ledger.work = Math.ceil((ledger.work * LOAD) / load);
  }
  await catchUp(job, signal);
}

/** Follows a drift between cases, but only halfway: a shared machine's speed also swings by a third within a minute. */
export async function refitLoad(job: SqlJob, signal: AbortSignal): Promise<void> {
  await catchUp(job, signal);
  const load = await measureLoad(job, 2 * STEP_MS, signal);
  job.ledger.work = Math.ceil(job.ledger.work * Math.sqrt(LOAD / load));
}
