// How often samples travel (docs/internals/mesh.md#traffic). Gossip costs every host in proportion to all that is
// published, so the cluster as a whole publishes at a fixed rate whatever its size. The leader hears from every host
// each interval anyway, and passes that on in digests of a fixed size.
import type { Sample } from '../model/sample.ts';
import { healthOf } from './health.ts';

/** One routine sample in this time, from the whole cluster. */
const SAMPLE_SPACING_MS = 2500;
const LEAST_PERIOD_MS = 5000;
/** Up to this size, hosts gossip news themselves. Beyond it they would all do so at once, so the leader does. */
const SMALL_CLUSTER_HOSTS = 4;
/** Without a leader, a large cluster's gossip is too slow to say who is alive, so older samples count as unknown. */
const LONGEST_TRUSTED_PERIOD_MS = 60_000;
const NEWS_SHARE = 0.15;

export const DIGEST_PERIOD_MS = 5000;
/** A routine digest covers this many hosts, and any digest this many more that have news. */
export const DIGEST_HOSTS = 64;

export function samplePeriodMs(hosts: number): number {
  return Math.max(LEAST_PERIOD_MS, hosts * SAMPLE_SPACING_MS);
}

export function needsDigests(hosts: number): boolean {
  return hosts > SMALL_CLUSTER_HOSTS;
}

/** A host whose newest sample is older than this is not alive. A leader says so much sooner. */
export function silenceMs(hosts: number, intervalMs: number): number {
  const roundMs = Math.ceil(hosts / DIGEST_HOSTS) * (DIGEST_PERIOD_MS + intervalMs);
  return 2 * (Math.max(roundMs, Math.min(samplePeriodMs(hosts), LONGEST_TRUSTED_PERIOD_MS)) + intervalMs);
}

/** The leader takes a host for lost when no report has come for this long. */
export function overdueMs(intervalMs: number): number {
  return 3 * intervalMs + 2000;
}

export function inTrouble({ jobs, stalled }: Sample): boolean {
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
