import type { Intent } from '../model/intent.ts';
import type { JobSample } from '../model/sample.ts';
import type { Health } from './protocol.ts';

/** The delay, as a share of its objective, at which tokens start to run short and at which all caps are lifted. */
export const STRAINED_LATENESS = 0.25;
export const LATE_LATENESS = 0.6;

/** A job has a latency even with no backlog, so the same two points lie nearer to that objective. */
const STRAINED_LATENCY = 0.75;
const LATE_LATENCY = 0.9;

type Delayed = Pick<JobSample, 'delaySeconds' | 'maxDelaySeconds'>;

function latenessOf(job: Delayed): number {
  return (job.delaySeconds ?? 0) / job.maxDelaySeconds;
}

function latencyShareOf(job: JobSample): number {
  return (job.latencySeconds ?? 0) / (job.intent?.maxLatencySeconds ?? Infinity);
}

export function isPastObjective(job: JobSample): boolean {
  return latenessOf(job) > 1 || latencyShareOf(job) > 1;
}

export function nearestToObjective<Job extends Delayed>(jobs: readonly Job[]): Job | undefined {
  return jobs.toSorted((a, b) => latenessOf(b) - latenessOf(a))[0];
}

/** Whether a figure would show any part of the job falling behind. A latency does so only for an objective of latency. */
export function showsDelay(
  figures: Pick<JobSample, 'delaySeconds' | 'partial' | 'latencySeconds'>,
  intent: Intent | undefined,
): boolean {
  if (figures.delaySeconds !== null && !figures.partial) return true;
  return figures.latencySeconds !== undefined && intent?.maxDelaySeconds === null && intent.maxLatencySeconds !== null;
}

/** What one host's sample says about a job. The job is as healthy as the worst of its hosts says. */
export function healthOf(job: JobSample, hostStalled: boolean): Health {
  const lateness = latenessOf(job);
  const latency = latencyShareOf(job);
  if (lateness >= LATE_LATENESS || latency >= LATE_LATENCY) return 'late';
  if (hostStalled) return 'stalled';
  if (job.held) return 'held';
  return lateness > STRAINED_LATENESS || latency > STRAINED_LATENCY ? 'strained' : 'healthy';
}

/** Tokens an interval for each of a job's hosts: all may lower while it is healthy, some while it is strained. */
export function tokensPerHost(health: Health): number {
  return health === 'healthy' ? 1 : health === 'strained' ? 0.5 : 0;
}
