// How each job is doing, from the samples of its hosts.
import { sum } from '../../model/numbers.ts';
import type { JobSample, Sample } from '../../model/sample.ts';
import { capBinds } from '../cap-yield.ts';
import { intentOf, serviceOf, utilityOf } from '../utility.ts';

/** Rates are too noisy to tell this from 1. */
const FULL_JUICE = 0.95;

export interface JobStanding {
  readonly priority: number;
  /** Its utility over its priority. */
  readonly share: number | null;
  /** How near it is to missing an objective: 1 is just missing one. */
  readonly pressure: number;
  readonly throughput: number;
  /** The engine is restoring, warming up or in some trouble. */
  readonly held: boolean;
  /** A host whose cap could still be raised, or slows it. */
  readonly cappedHost: string | null;
  /** Why one of its hosts rules out any change, or null. */
  readonly bar: string | null;
}

/** One host's part in a job. */
interface JobPart {
  readonly host: string;
  readonly sample: Sample;
  readonly share: JobSample;
}

/**
 * A strategy that sees the job's backlog lifts its cap before the job earns a token. Any other cap, such as an allowance,
 * may stay for good, and so counts only while it binds.
 */
function isHeldBack({ capWatts, proposedWatts, watts }: Sample, { delaySeconds }: JobSample): boolean {
  if (capWatts === null) return false;
  return (proposedWatts !== null && delaySeconds !== null) || capBinds(watts ?? capWatts, capWatts);
}

function pressureOf(share: JobSample): number {
  const { maxLatencySeconds, minJuice } = intentOf(share);
  const { delaySeconds, latencySeconds = 0, juice = 1, busy, backPressure, held } = share;
  return Math.max(
    // Where no backlog shows, these are the signs of one.
    delaySeconds === null
      ? Math.max(busy ?? 0, backPressure ?? 0, Number(held || juice < FULL_JUICE))
      : delaySeconds / share.maxDelaySeconds,
    latencySeconds / (maxLatencySeconds ?? Infinity),
    Number(juice < (minJuice ?? 0)),
  );
}

function barOf(parts: readonly JobPart[], pausedHosts: readonly string[]): string | null {
  const observing = parts.find(({ sample }) => sample.mode === 'observe');
  const paused = parts.find(({ host }) => pausedHosts.includes(host));
  return observing ? `control.mode is observe on ${observing.host}` : paused ? `${paused.host} is paused` : null;
}

/**
 * `samples` are those of the live hosts, and a job that none of them reports is left out. The job that is `changing` is
 * held for that alone, which is no sign of trouble.
 */
export function standingsOf(
  samples: ReadonlyMap<string, Sample>,
  { changing, pausedHosts = [] }: { readonly changing?: string; readonly pausedHosts?: readonly string[] } = {},
): Map<string, JobStanding> {
  const byJob = new Map<string, JobPart[]>();
  for (const [host, sample] of samples) {
    for (const share of sample.jobs) {
      const parts = byJob.get(share.name) ?? [];
      parts.push({ host, sample, share });
      byJob.set(share.name, parts);
    }
  }
  const standings = new Map<string, JobStanding>();
  for (const [job, parts] of byJob) {
    const shares = parts.map(({ share }) => (job === changing ? { ...share, held: false } : share));
    const intent = shares.map(intentOf).reduce((a, b) => (b.priority > a.priority ? b : a));
    const utility = utilityOf(intent, serviceOf(shares));
    const whole = shares.find(({ jobThroughput }) => jobThroughput !== null)?.jobThroughput;
    standings.set(job, {
      priority: intent.priority,
      share: utility === null ? null : utility / intent.priority,
      pressure: Math.max(...shares.map(pressureOf)),
      throughput: whole ?? sum(shares.map(({ throughput }) => throughput)),
      held: shares.some(({ held }) => held),
      cappedHost: parts.find(({ sample, share }) => isHeldBack(sample, share))?.host ?? null,
      bar: barOf(parts, pausedHosts),
    });
  }
  return standings;
}
