// Holds the report's interval to the simulator, which knows what the same input would have cost uncapped.
import { controlSchema } from '../../node/config/control.ts';
import { summarise } from '../../node/control/verify/estimate.ts';
import { findingOf, JOULES_PER_KWH } from '../../node/control/verify/finding.ts';
import { paceOf } from '../../node/control/verify/windows.ts';
import { quantile } from '../../node/model/numbers.ts';
import { gaussian, seededRandom } from '../../node/model/random.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { ModelledHost, type HostSpec } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob, type JobSpec } from '../../node/sim/plant/modelled-job.ts';
import type { Moment, Scenario } from '../../node/sim/simulator/scenario.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';

type Load = (seed: number, wholeSeconds: number) => Scenario['rateAt'];

export interface Case extends Partial<
  Pick<Scenario, 'durationSeconds' | 'verification' | 'instruments' | 'maxDelaySeconds'>
> {
  readonly load?: Load;
  readonly host?: Partial<HostSpec>;
  readonly job?: Partial<JobSpec>;
  readonly disturb?: (moment: Moment) => void;
}

export interface Coverage {
  readonly seeds: number;
  /** The seeds that gave an estimate, and those whose interval held the truth. */
  readonly estimated: number;
  readonly covered: number;
  /** Medians, in percent of the uncapped energy. */
  readonly truthPercent: number;
  readonly errorPercent: number;
  readonly widthPercent: number;
}

const swell: Load = (seed, whole) => (seconds) => 550 + 300 * Math.sin((2 * Math.PI * seconds) / whole + seed);

/** A new level every five minutes. */
const steps: Load = (seed, whole) => {
  const random = seededRandom(seed + 7919);
  const levels = Array.from({ length: whole / 300 + 1 }, () => Math.min(900, 350 * Math.exp(0.4 * gaussian(random))));
  return (seconds) => levels[Math.floor(seconds / 300)] ?? 0;
};

export const CASES: Record<string, Case> = {
  'a swelling load': {},
  'a steady load': { load: () => () => 550 },
  'a load that jumps': { load: steps },
  'the schedutil governor': { host: { governor: 'schedutil' } },
  'a meter with 10% noise': { instruments: { meterNoise: 0.1 } },
  'figures 10 s old': { instruments: { staleSeconds: 10 }, maxDelaySeconds: 30 },
  'windows and buffers in the job': {
    job: { window: { seconds: 10, costShare: 0.1 }, bufferRecords: 500 },
    maxDelaySeconds: 10,
  },
  'records that get 40% dearer': {
    load: () => () => 500,
    disturb: ({ job, seconds }) => (job.recordCost = 1 + seconds / 54_000),
  },
  'a new leader every 10 minutes': {
    disturb: (moment) => (moment.seconds % 600 === 0 ? moment.failOver() : undefined),
  },
};

/** The interval and the truth in percent, or null with not enough data. */
function runSeed(which: Case, seed: number): { value: number; low: number; high: number; truth: number } | null {
  const { durationSeconds = 6 * 3600, verification = { share: 0.05, window: 60_000 }, load = swell } = which;
  const hosts = [1000, 1300, 1550].map((peakRate) => new ModelledHost({ cpu: XEON_4316, peakRate, ...which.host }));
  const job = new ModelledJob({ lanes: [hosts], ...which.job });
  // A new leader's first window is compared with nothing, so it is no part of the truth either.
  let [electedSeconds, savedSoFar, truthJoules] = [0, 0, 0];
  const { accounts } = simulate({
    job,
    rateAt: load(seed, durationSeconds),
    durationSeconds,
    control: controlSchema.parse({ mode: 'enforce' }),
    verification,
    maxDelaySeconds: which.maxDelaySeconds ?? 2,
    instruments: which.instruments,
    seed,
    eachInterval(moment) {
      const saved = job.energy.uncappedJoules - job.energy.joules;
      // Hosts hear of a window, or of its end, with their next grant.
      const leadingMs = (moment.seconds - 1 - electedSeconds) * 1000;
      if (leadingMs > verification.window || (leadingMs === 0 && electedSeconds > 0)) truthJoules += saved - savedSoFar;
      savedSoFar = saved;
      const failOver = (): void => {
        electedSeconds = moment.seconds;
        moment.failOver();
      };
      which.disturb?.({ ...moment, failOver });
    },
  });
  const { saving } = findingOf(accounts.map(summarise), paceOf(verification));
  const truthKwh = truthJoules / JOULES_PER_KWH;
  return saving && { ...saving.savedPercent, truth: (100 * truthKwh) / (saving.usedKwh + truthKwh) };
}

export function coverageOf(which: Case, seeds: number, firstSeed = 1): Coverage {
  const runs = Array.from({ length: seeds }, (_, index) => runSeed(which, firstSeed + index)).filter(
    (run) => run !== null,
  );
  const median = (values: number[]): number => quantile(values, 0.5) ?? NaN;
  return {
    seeds,
    estimated: runs.length,
    covered: runs.filter(({ low, truth, high }) => low <= truth && truth <= high).length,
    truthPercent: median(runs.map(({ truth }) => truth)),
    errorPercent: median(runs.map(({ value, truth }) => value - truth)),
    widthPercent: median(runs.map(({ low, high }) => high - low)),
  };
}
