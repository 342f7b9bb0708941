// What one reading says of how well the agent can protect its job.
import { formatDuration } from '../../config/fields.ts';
import { intentFromConfig } from '../../config/intent.ts';
import type { JobConfig } from '../../config/schema.ts';
import { isTooSlow } from '../../control/feedback.ts';
import { showsDelay } from '../../control/health.ts';
import { lackOfBuckets, leastRequests, LONGEST_POOL_MS } from '../../control/slack/tail-watch.ts';
import { ADVICE } from '../../metrics/advice.ts';
import { countOf } from '../../model/histogram.ts';
import { DEFAULT_LATENCY_QUANTILE, guardedDelaySeconds } from '../../model/intent.ts';
import type { JobReading } from '../../model/readings.ts';
import type { Diagnosis } from '../../power/driver.ts';
import { type Check, fine, flaw } from './check.ts';

interface ReadingContext {
  readonly job: Pick<JobConfig, 'priority' | 'slo' | 'source'>;
  /** How old the reading was when it came. */
  readonly ageMs: number;
  readonly intervalMs: number;
}

const sentence = (clause: string): string => clause.charAt(0).toUpperCase() + clause.slice(1);

function slowness(reading: JobReading, { job, ageMs, intervalMs }: ReadingContext): Diagnosis | null {
  const feedback = {
    feedbackSeconds: (reading.toMs - reading.fromMs + ageMs) / 1000,
    maxDelaySeconds: guardedDelaySeconds(intentFromConfig(job)),
    intervalMs,
    blind: !showsDelay(reading, intentFromConfig(job)),
  };
  if (!isTooSlow(feedback)) return null;
  const objective = formatDuration(1000 * feedback.maxDelaySeconds);
  return {
    cause: `${reading.job}: its figures take ${feedback.feedbackSeconds.toFixed(1)} s to show what a cap did, too long for an objective of ${objective}, so the agent will not cap`,
    remedy: `${sentence(ADVICE[job.source.type].fresher)}; or allow more in slo`,
  };
}

function blindness(reading: JobReading, { job: entry }: ReadingContext): Diagnosis | null {
  if (showsDelay(reading, intentFromConfig(entry))) return null;
  const { job, delaySeconds } = reading;
  const what = delaySeconds === null ? 'its delay' : 'the delay of one of its parts';
  return {
    cause: `${job}: no backlog shows ${what}, so caps rest on lifting them now and then to see if the job was behind`,
    remedy: sentence(ADVICE[entry.source.type].delay),
  };
}

function holding({ job, hold, warmingUp }: JobReading): Diagnosis | null {
  if (hold === undefined || warmingUp) return null;
  return { cause: `${job}: no cap is lowered now: ${hold}`, remedy: 'If that lasts, check the job and its metrics' };
}

function unjudgedTail(
  { job, fromMs, toMs, latencyHistogram }: JobReading,
  { job: { slo } }: ReadingContext,
): Diagnosis | null {
  if (!latencyHistogram || slo.maxLatency === undefined) return null;
  const lack = lackOfBuckets(latencyHistogram, slo.maxLatency / 1000);
  if (lack !== undefined) return { cause: `${job}: ${lack}`, remedy: 'No cap is set until the histogram has them' };
  const least = leastRequests(slo.latencyQuantile ?? DEFAULT_LATENCY_QUANTILE);
  const perMinute = (countOf(latencyHistogram) * LONGEST_POOL_MS) / (toMs - fromMs);
  if (perMinute >= least) return null;
  return {
    cause: `${job}: about ${perMinute.toFixed(0)} requests a minute are too few to judge the latency, which takes ${least}`,
    remedy: 'No cap is set while that lasts. A lower slo.latencyQuantile needs fewer',
  };
}

export function judgeReading(raw: JobReading, setting: ReadingContext): Check[] {
  // The agent makes a latency of a histogram. Here it only matters that there is one.
  const reading = raw.latencyHistogram ? { ...raw, latencySeconds: 0 } : raw;
  const problems = [
    unjudgedTail(reading, setting),
    slowness(reading, setting),
    blindness(reading, setting),
    holding(reading),
  ];
  const warnings = problems.flatMap((problem) => (problem ? flaw('source', 'warning', problem) : []));
  return [fine('source', `${reading.job}: ${reading.throughput.toFixed(0)} records a second`), ...warnings];
}
