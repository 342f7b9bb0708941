import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../../node/sim/rig/wait.ts';
import type { FedJob, Progress } from './fed-job.ts';
import type { Testbed } from './testbed.ts';

const WARM_UP_STEPS = 14;
const MEASURED_STEPS = 8;
const PAUSE_MS = 750;
const LEAST_PUSH = 5000;
/** Enough waiting to keep every stage busy, and little enough to be gone soon after. */
const QUEUED_SECONDS = 3;

export interface Capacity {
  /** Records a second, with no cap. */
  readonly peakRate: number;
  /** Over all hosts, at that rate. */
  readonly cpuMicrosecondsPerRecord: number;
}

/** Stops the input, and waits until every record has come through. */
export async function drain(fed: FedJob, signal: AbortSignal): Promise<void> {
  await fed.setRate(0, signal);
  const isDrained = async (): Promise<boolean> => {
    const { offered, processed } = await fed.progress(signal);
    return processed >= offered;
  };
  await waitFor('the job to work off its backlog', isDrained, { signal, timeoutMs: 120_000 });
}

/** Runs the job flat out, which also warms it up. */
export async function calibrate(testbed: Testbed, fed: FedJob, signal: AbortSignal): Promise<Capacity> {
  const rateBetween = (from: Progress, to: Progress): number =>
    (1000 * (to.processed - from.processed)) / (to.atMs - from.atMs);
  let last = await fed.progress(signal);
  let throughput = 0;
  const push = async (steps: number): Promise<{ progress: Progress; cpuSeconds: number }> => {
    for (let step = 0; step < steps; step++) {
      const wanted = (QUEUED_SECONDS + 1) * Math.max(LEAST_PUSH, throughput);
      await fed.setRate(Math.max(0, wanted - (last.offered - last.processed)), signal);
      await sleep(PAUSE_MS, undefined, { signal });
      const next = await fed.progress(signal);
      throughput = (throughput + rateBetween(last, next)) / 2;
      last = next;
    }
    return { progress: last, cpuSeconds: testbed.totals.cpuSeconds };
  };
  const from = await push(WARM_UP_STEPS);
  const to = await push(MEASURED_STEPS);
  await drain(fed, signal);
  return {
    peakRate: rateBetween(from.progress, to.progress),
    cpuMicrosecondsPerRecord:
      (1e6 * (to.cpuSeconds - from.cpuSeconds)) / (to.progress.processed - from.progress.processed),
  };
}
