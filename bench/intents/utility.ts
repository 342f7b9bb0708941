// Three jobs on twelve modelled hosts, under budgets below what they need.
import { controlSchema } from '../../node/config/control.ts';
import { utilityOf } from '../../node/control/utility.ts';
import { speedAtWatts, wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { plainIntent, type Intent } from '../../node/model/intent.ts';
import { sum } from '../../node/model/numbers.ts';
import { XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { ModelledHost, type HostSpec } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { SiteSimulator } from '../../node/sim/simulator/simulate-site.ts';

export const CPUS = { xeon_4316: XEON_4316, xeon_e3_1240l: XEON_E3_1240L };
const SETTLING_SECONDS = 120;
const MEASURED_SECONDS = 480;
const SEARCH_STEPS = 400;

interface JobSpec {
  readonly name: string;
  readonly intent: Intent;
  readonly rate: number;
  readonly hosts: readonly HostSpec[];
}

export interface UtilityRow {
  readonly cpu: string;
  readonly share: number;
  readonly budgetWatts: number;
  readonly optimum: number;
  readonly reached: number;
  readonly even: number;
  readonly highestWatts: number;
  readonly allotments: number;
}

function jobsOn(cpu: HostSpec['cpu']): JobSpec[] {
  const job = (name: string, priority: number, rate: number, peakRates: number[]): JobSpec => ({
    name,
    intent: { ...plainIntent(2), priority },
    rate,
    hosts: peakRates.map((peakRate) => ({ cpu, peakRate })),
  });
  return [
    job('gold', 5, 900, [1000, 1050, 1100, 1200]),
    job('silver', 3, 850, [1000, 1000, 1100, 1150]),
    job('bronze', 1, 920, [1000, 1050, 1050, 1100]),
  ];
}

/** The least watts at which a job processes `juice` of its input, from the true curves. */
function wattsOf({ rate, hosts }: JobSpec, juice: number): number {
  return sum(hosts.map(({ cpu, peakRate }) => wattsAtSpeed(cpu, (rate * juice) / peakRate)));
}

function steadyUtility({ intent }: JobSpec, juice: number): number {
  return utilityOf(intent, { delaySeconds: juice < 1 ? Infinity : 0, latencySeconds: null, juice }) ?? 0;
}

/** Tries every split between the jobs, in steps of a 400th of each one's input. */
function searchOptimum(jobs: readonly JobSpec[], budgetWatts: number): number {
  const [first = [], second = [], third = []] = jobs.map((job) =>
    Array.from({ length: SEARCH_STEPS + 1 }, (_, step) => ({
      watts: wattsOf(job, step / SEARCH_STEPS),
      utility: steadyUtility(job, step / SEARCH_STEPS),
    })),
  );
  let best = 0;
  for (const a of first) {
    // The more the second job takes, the less is left for the third.
    let step = SEARCH_STEPS;
    for (const b of second) {
      while (a.watts + b.watts + (third[step]?.watts ?? -Infinity) > budgetWatts + 1e-6) step--;
      const c = third[step];
      if (c) best = Math.max(best, a.utility + b.utility + c.utility);
    }
  }
  return best;
}

function evenSplit(jobs: readonly JobSpec[], budgetWatts: number): number {
  const eachWatts = budgetWatts / sum(jobs.map(({ hosts }) => hosts.length));
  const capacity = ({ hosts }: JobSpec): number =>
    Math.min(...hosts.map(({ cpu, peakRate }) => speedAtWatts(cpu, eachWatts) * peakRate));
  return sum(jobs.map((job) => steadyUtility(job, Math.min(1, capacity(job) / job.rate))));
}

/** `share` is of the watts that the jobs need. The agents start knowing nothing, and utility is judged from the model. */
export function runUtility(cpu: keyof typeof CPUS, share: number, seed = 1): UtilityRow {
  const specs = jobsOn(CPUS[cpu]);
  const budgetWatts = Math.ceil(sum(specs.map((job) => wattsOf(job, 1))) * share);
  const jobs = specs.map(({ name, intent, rate, hosts }) => {
    const job = new ModelledJob({ lanes: [hosts.map((spec) => new ModelledHost(spec))] });
    return { name, intent, job, rateAt: () => rate };
  });
  const site = new SiteSimulator({ jobs, control: controlSchema.parse({ mode: 'enforce', budgetWatts }), seed });
  let [utility, highestWatts] = [0, 0];
  for (let second = 0; second < SETTLING_SECONDS + MEASURED_SECONDS; second++) {
    const before = jobs.map(({ job: { processed, offered } }) => ({ processed, offered }));
    site.step();
    highestWatts = Math.max(highestWatts, sum(jobs.flatMap(({ job }) => job.hosts.map(({ capWatts }) => capWatts))));
    if (second < SETTLING_SECONDS) continue;
    jobs.forEach(({ job, intent }, index) => {
      const { processed = 0, offered = 0 } = before[index] ?? {};
      const juice = (job.processed - processed) / (job.offered - offered);
      utility += utilityOf(intent, { delaySeconds: job.delaySeconds, latencySeconds: null, juice }) ?? 0;
    });
  }
  const [optimum, even] = [searchOptimum(specs, budgetWatts), evenSplit(specs, budgetWatts)];
  return {
    cpu,
    share,
    budgetWatts,
    optimum,
    reached: utility / MEASURED_SECONDS,
    even,
    highestWatts,
    allotments: site.cluster.commits.allot ?? 0,
  };
}

/** One line for each group of runs that differ only in their seed. */
export function utilityTable(groups: readonly (readonly UtilityRow[])[]): string {
  const lines = groups.flatMap((runs) => {
    const [first] = runs;
    if (!first) return [];
    const { cpu, share, budgetWatts, optimum, even } = first;
    const percent = (utility: number): string => `${((utility / optimum) * 100).toFixed(1)}%`;
    const reached = runs.map((run) => run.reached);
    const cells = [
      cpu,
      `${Math.round(share * 100)}%, ${budgetWatts} W`,
      optimum.toFixed(2),
      `${percent(sum(reached) / runs.length)} (${percent(Math.min(...reached))})`,
      percent(even),
      `${Math.max(...runs.map((run) => run.highestWatts))} W`,
      Math.round(sum(runs.map((run) => run.allotments)) / runs.length),
    ];
    return `| ${cells.join(' | ')} |`;
  });
  const head =
    '| CPU | Budget | Optimum | wattmesh: mean (worst seed) | Even split | Highest sum of limits | Raft writes |';
  return [head, '|---|---|---|---|---|---|---|', ...lines].join('\n');
}
