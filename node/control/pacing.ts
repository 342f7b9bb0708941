// How often samples travel. Gossip costs every host in proportion to all that is published, so the cluster as a whole
// publishes at a fixed rate whatever its size. The leader hears from every host each interval anyway, and its digest
// keeps a large cluster's view fresh in one message.
import type { Sample } from '../model/sample.ts';
import { healthOf } from './health.ts';

/** One routine sample in this time, from the whole cluster. */
const SAMPLE_SPACING_MS = 2500;
const LEAST_PERIOD_MS = 5000;
/** Up to this size, hosts gossip news themselves. Beyond it they would all do so at once, so the leader does. */
const SMALL_CLUSTER_HOSTS = 4;
const DIGEST_MS_PER_HOST = 30;
const NEWS_SHARE = 0.15;

export function samplePeriodMs(hosts: number): number {
  return Math.max(LEAST_PERIOD_MS, hosts * SAMPLE_SPACING_MS);
}

/** Null where no digest is needed. */
export function digestPeriodMs(hosts: number): number | null {
  return hosts <= SMALL_CLUSTER_HOSTS ? null : Math.max(LEAST_PERIOD_MS, hosts * DIGEST_MS_PER_HOST);
}

/** A host whose newest sample is older than this is not alive. */
export function silenceMs(hosts: number, intervalMs: number): number {
  return 2 * ((digestPeriodMs(hosts) ?? samplePeriodMs(hosts)) + intervalMs);
}

function inTrouble({ jobs, stalled }: Sample): boolean {
  return jobs.some((job) => ['stalled', 'late'].includes(healthOf(job, stalled)));
}

function differs(before: number | null, after: number | null): boolean {
  return before === null || after === null ? before !== after : Math.abs(after - before) > before * NEWS_SHARE;
}

/** Whether an operator who saw `before` would be misled now. */
export function isNews(before: Sample | undefined, after: Sample): boolean {
  return (
    !before ||
    inTrouble(before) !== inTrouble(after) ||
    before.jobs.length !== after.jobs.length ||
    differs(before.capWatts, after.capWatts) ||
    differs(before.watts, after.watts)
  );
}

/** Whether a host should publish, `sinceMs` after it last did. */
export function sampleDue(hosts: number, sinceMs: number, news: boolean): boolean {
  return sinceMs >= samplePeriodMs(hosts) || (news && hosts <= SMALL_CLUSTER_HOSTS);
}

/** Whether the leader should publish a digest, `sinceMs` after it last did. It is asked once an interval. */
export function digestDue(hosts: number, sinceMs: number, news: boolean): boolean {
  const periodMs = digestPeriodMs(hosts);
  return periodMs !== null && sinceMs >= (news ? periodMs / 10 : periodMs);
}
