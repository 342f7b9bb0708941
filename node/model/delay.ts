// The one definition of delay: a job is as late as its latest part.
import { MAX_RATE } from './limits.ts';
import { clamp } from './numbers.ts';

/** Stands for the delay of a backlog with no input to measure it by. */
export const LONGEST_DELAY_SECONDS = 86_400;

/** The records that wait in one source, subtask, partition or series. */
export interface Queue {
  readonly backlog: number;
  /** Records a second that leave it, and by which it grows. */
  readonly throughput: number;
  readonly backlogGrowth: number | null;
}

/** Processed plus the backlog's growth. The bound keeps one absurd gauge from overflowing the means that follow it. */
export function arrivalOf({ throughput, backlogGrowth }: Pick<Queue, 'throughput' | 'backlogGrowth'>): number {
  return clamp(throughput + (backlogGrowth ?? 0), 0, MAX_RATE);
}

/** The backlog, in seconds of the queue's own input. */
export function queueDelaySeconds(queue: Queue): number {
  if (queue.backlog === 0) return 0;
  return Math.min(LONGEST_DELAY_SECONDS, queue.backlog / (arrivalOf(queue) || queue.throughput));
}

/** The highest of the parts' delays; null if no part has one. */
export function latestDelaySeconds(delays: Iterable<number | null>): number | null {
  let latest: number | null = null;
  for (const seconds of delays) if (seconds !== null) latest = Math.max(latest ?? 0, seconds);
  return latest;
}
