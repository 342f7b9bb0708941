// Tokens against granting every proposal, on three modelled jobs over a day. The managers are the same in both.
import { elasticSchema } from '../../node/config/elastic.ts';
import { formatFigure, formatTable } from '../../node/runtime/table.ts';
import type { ManagerReport } from '../../node/control/elastic/proposals.ts';
import { plainIntent } from '../../node/model/intent.ts';
import { quantile, sum } from '../../node/model/numbers.ts';
import { gaussian, seededRandom } from '../../node/model/random.ts';
import { ModelledChain } from './elastic-job.ts';
import { ElasticSite } from './elastic-site.ts';

const DAY_SECONDS = 86_400;
const SEEDS = [1, 2, 3, 4, 5];
/** Flink's adaptive scheduler was seen to take from 3 to 20 s. */
const RESTART_SECONDS = 15;
const MAX_DELAY_SECONDS = 10;
/** The load wanders about its daily wave by this share, and forgets where it was in this time. */
const WANDER = { share: 0.15, seconds: 300 };
const JOBS = [
  { name: 'orders', priority: 3, meanRate: 6000, capacities: [5000, 1000, 2500] },
  { name: 'clicks', priority: 2, meanRate: 10_000, capacities: [8000, 1500] },
  { name: 'logs', priority: 1, meanRate: 3000, capacities: [4000, 900, 600, 3000] },
];
const POLICIES = ['grant everything', 'tokens'] as const;

/** Means over the seeds. */
export interface TokenRow {
  readonly policy: (typeof POLICIES)[number];
  /** Of all jobs, in a day. */
  readonly reconfigurations: number;
  readonly downtimePercent: number;
  readonly meanDelaySeconds: number;
  readonly p99DelaySeconds: number;
  readonly latePercent: number;
  readonly meanReplicas: number;
}

function grantEverything(site: ElasticSite, reports: readonly ManagerReport[]): void {
  for (const { job, proposals } of reports) {
    const changes = proposals.flatMap((proposal) => (proposal.kind === 'migrate' ? [] : proposal.change));
    if (changes.length > 0) site.jobs.get(job)?.rescale(changes);
  }
}

function runDay(policy: TokenRow['policy'], seed: number): TokenRow {
  const chains = JOBS.map(({ name, priority, meanRate, capacities }): [string, ModelledChain] => {
    const intent = { ...plainIntent(MAX_DELAY_SECONDS), priority, maxDelaySeconds: MAX_DELAY_SECONDS };
    const replicas = capacities.map((capacity) => Math.ceil(meanRate / capacity / 0.7));
    return [name, new ModelledChain({ intent, capacities, replicas, restartSeconds: RESTART_SECONDS })];
  });
  const site = new ElasticSite(new Map(chains), elasticSchema.parse({ maxReplicas: 32 }));
  const [random, kept] = [seededRandom(seed), Math.exp(-1 / WANDER.seconds)];
  const wanders = new Map<string, number>();
  const rateOf = (job: string): number => {
    const index = JOBS.findIndex(({ name }) => name === job);
    const wander = (wanders.get(job) ?? 0) * kept + WANDER.share * Math.sqrt(1 - kept ** 2) * gaussian(random);
    wanders.set(job, wander);
    const wave = 1 + 0.6 * Math.sin(2 * Math.PI * (site.seconds / DAY_SECONDS + index / 2));
    return (JOBS[index]?.meanRate ?? 0) * wave * Math.exp(wander);
  };

  const delays: number[] = [];
  let replicaSeconds = 0;
  while (site.seconds < DAY_SECONDS) {
    const reports = site.runOneSecond(rateOf);
    if (policy === 'tokens') site.lead(reports);
    else grantEverything(site, reports);
    for (const [, chain] of chains) {
      delays.push(chain.delaySeconds);
      replicaSeconds += sum(chain.replicas);
    }
  }
  return {
    policy,
    reconfigurations: sum(chains.map(([, chain]) => chain.reconfigurations)),
    downtimePercent: (100 * sum(chains.map(([, chain]) => chain.downSeconds))) / delays.length,
    meanDelaySeconds: sum(delays) / delays.length,
    p99DelaySeconds: quantile(delays, 0.99) ?? NaN,
    latePercent: (100 * delays.filter((delay) => delay > MAX_DELAY_SECONDS).length) / delays.length,
    meanReplicas: replicaSeconds / DAY_SECONDS,
  };
}

export function compareTokens(): TokenRow[] {
  return POLICIES.map((policy) => {
    const days = SEEDS.map((seed) => runDay(policy, seed));
    const mean = (key: Exclude<keyof TokenRow, 'policy'>): number => sum(days.map((day) => day[key])) / days.length;
    return {
      policy,
      reconfigurations: mean('reconfigurations'),
      downtimePercent: mean('downtimePercent'),
      meanDelaySeconds: mean('meanDelaySeconds'),
      p99DelaySeconds: mean('p99DelaySeconds'),
      latePercent: mean('latePercent'),
      meanReplicas: mean('meanReplicas'),
    };
  });
}

export function tokensTable(rows: readonly TokenRow[]): string {
  return formatTable<TokenRow>(
    [
      { title: 'POLICY', cell: (row) => row.policy },
      { title: 'RECONFIGURATIONS', figure: true, cell: (row) => formatFigure(row.reconfigurations) },
      { title: 'DOWNTIME', figure: true, cell: (row) => formatFigure(row.downtimePercent, 2, '%') },
      { title: 'MEAN DELAY', figure: true, cell: (row) => formatFigure(row.meanDelaySeconds, 2, 's') },
      { title: 'P99 DELAY', figure: true, cell: (row) => formatFigure(row.p99DelaySeconds, 1, 's') },
      { title: 'LATE', figure: true, cell: (row) => formatFigure(row.latePercent, 2, '%') },
      { title: 'REPLICAS', figure: true, cell: (row) => formatFigure(row.meanReplicas, 1) },
    ],
    rows,
  );
}
