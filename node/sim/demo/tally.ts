import { quantile, round } from '../../model/numbers.ts';
import type { Cluster } from '../rig/cluster.ts';
import type { Failover } from './watch.ts';

/** What `wattmesh demo --json` prints. */
export interface DemoSummary {
  readonly wattsOrigin: 'modelled';
  readonly seconds: number;
  readonly savedJoules: number;
  readonly savedPercent: number;
  readonly shareOfIdeal: number;
  readonly worstDelaySeconds: number;
  readonly maxDelaySeconds: number;
  readonly failovers: readonly Failover[];
}

/** The model's own account of the run, from the moment that this is made. */
export class DemoAccount {
  readonly #cluster: Cluster;
  readonly #maxDelaySeconds: number;
  readonly #startSeconds: number;
  readonly #startEnergy: Cluster['job']['energy'];

  constructor(cluster: Cluster, maxDelaySeconds: number) {
    this.#cluster = cluster;
    this.#maxDelaySeconds = maxDelaySeconds;
    this.#startSeconds = cluster.seconds;
    this.#startEnergy = cluster.job.energy;
  }

  get seconds(): number {
    return this.#cluster.seconds - this.#startSeconds;
  }

  summary(failovers: readonly Failover[]): DemoSummary {
    const energy = this.#cluster.job.energy;
    const spent = (kind: keyof typeof energy): number => energy[kind] - this.#startEnergy[kind];
    const savedJoules = spent('uncappedJoules') - spent('joules');
    return {
      wattsOrigin: 'modelled',
      seconds: round(this.seconds, 1),
      savedJoules: round(savedJoules, 0),
      savedPercent: round((savedJoules / spent('uncappedJoules')) * 100 || 0, 1),
      shareOfIdeal: round(savedJoules / (spent('uncappedJoules') - spent('idealJoules')) || 0, 3),
      worstDelaySeconds: round(this.#cluster.worstDelaySeconds, 3),
      maxDelaySeconds: this.#maxDelaySeconds,
      failovers: failovers.map((each) => ({ ...each, seconds: each.seconds && round(each.seconds, 3) })),
    };
  }
}

function describeFailovers(failovers: readonly Failover[]): string {
  const ms = failovers.flatMap(({ seconds }) => (seconds === null ? [] : [Math.round(seconds * 1000)]));
  const failed = failovers.length - ms.length;
  if (ms.length === 0) return failed > 0 ? 'no new leader was found' : 'no leader was killed';
  if (failovers.length === 1) return `${ms.join()} ms from kill -9 until all others named the new leader`;
  const spread = `median ${quantile(ms, 0.5) ?? 0} ms, worst ${Math.max(...ms)} ms, of ${ms.length} leaders killed`;
  return failed > 0 ? `${spread}; ${failed} more left no new leader` : spread;
}

export function describeSummary(summary: DemoSummary): string {
  const { savedPercent, savedJoules, seconds, shareOfIdeal, failovers } = summary;
  const lost = failovers.reduce((total, { cacheEntriesLost }) => total + cacheEntriesLost, 0);
  return [
    `Energy saved   ${savedPercent.toFixed(1)}% (${(savedJoules / 1000).toFixed(1)} kJ in ${seconds.toFixed(0)} s, ` +
      `modelled), ${(shareOfIdeal * 100).toFixed(0)}% of what ideal caps save`,
    `Worst delay    ${summary.worstDelaySeconds.toFixed(2)} s, against an objective of ${summary.maxDelaySeconds} s`,
    `Failover       ${describeFailovers(failovers)}`,
    `Cache entries  ${lost} lost`,
  ].join('\n');
}
