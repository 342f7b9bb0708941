// How soon, and how steadily, `curve` settles in the simulator. A load is a share of what the slowest host sustains.
import { controlSchema } from '../node/config/control.ts';
import type { CpuCurve } from '../node/model/cpu-curve.ts';
import { quantile, sum } from '../node/model/numbers.ts';
import { ModelledHost } from '../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../node/sim/plant/modelled-job.ts';
import type { Scenario } from '../node/sim/simulator/scenario.ts';
import { simulate } from '../node/sim/simulator/simulate.ts';

const SLOWEST_PEAK_RATE = 1000;
export const GOAL = 0.85;
/** The goal counts as reached in an interval that meets it, if the mean of this many from there on does too. */
const HELD_INTERVALS = 5;
export const WAIT_INTERVALS = 60;

interface Run {
  /** For each interval. */
  readonly shares: number[];
  readonly caps: number[][];
}

type Given = Pick<Scenario, 'rateAt' | 'durationSeconds' | 'seed' | 'loadNoise'> & { failOverAt?: number };

function run(cpu: CpuCurve, hosts: number, given: Given): Run {
  const peakRate = (index: number): number => SLOWEST_PEAK_RATE * (1 + (0.6 * index) / (hosts - 1));
  const lane = Array.from(
    { length: hosts },
    (_, i) => new ModelledHost({ cpu, peakRate: peakRate(i), windowSeconds: 1 }),
  );
  const job = new ModelledJob({ lanes: [lane] });
  const result: Run = { shares: [], caps: [] };
  let before = job.energy;
  simulate({
    ...given,
    job,
    control: controlSchema.parse({ mode: 'enforce' }),
    maxDelaySeconds: 2,
    eachInterval: (moment) => {
      const after = job.energy;
      const spent = (key: keyof typeof after): number => after[key] - before[key];
      result.shares.push(
        (spent('uncappedJoules') - spent('joules')) / (spent('uncappedJoules') - spent('idealJoules')),
      );
      result.caps.push(lane.map(({ capWatts }) => capWatts));
      before = after;
      if (moment.seconds === given.failOverAt) moment.failOver();
    },
  });
  return result;
}

/** The intervals that pass before the goal is reached. */
function intervalsToGoal(shares: readonly number[]): number {
  const mean = (from: number): number => sum(shares.slice(from, from + HELD_INTERVALS)) / HELD_INTERVALS;
  const index = shares.findIndex((share, i) => share >= GOAL && mean(i) >= GOAL);
  return index < 0 ? Infinity : index;
}

export function coldStart(cpu: CpuCurve, hosts: number, load: number, seed: number): number {
  return intervalsToGoal(
    run(cpu, hosts, { rateAt: () => load * SLOWEST_PEAK_RATE, durationSeconds: WAIT_INTERVALS + HELD_INTERVALS, seed })
      .shares,
  );
}

/** The load leaves for 90% of the slowest host's peak, and comes back just as the leader changes. */
export function comeBack(cpu: CpuCurve, load: number, seed: number): number {
  const rateAt = (seconds: number): number => (seconds > 120 && seconds <= 180 ? 0.9 : load) * SLOWEST_PEAK_RATE;
  const durationSeconds = 180 + WAIT_INTERVALS + HELD_INTERVALS;
  return intervalsToGoal(run(cpu, 3, { rateAt, durationSeconds, seed, failOverAt: 180 }).shares.slice(180));
}

/** The furthest that any host's cap gets from its median in ten minutes, after two to settle, in percent. */
export function swing(cpu: CpuCurve, load: number, seed: number, loadNoise: number): number {
  const { caps } = run(cpu, 3, { rateAt: () => load * SLOWEST_PEAK_RATE, durationSeconds: 720, seed, loadNoise });
  const swings = [0, 1, 2].map((host) => {
    const settled = caps.slice(120).map((each) => each[host] ?? NaN);
    const median = quantile(settled, 0.5) ?? NaN;
    return Math.max(...settled.map((watts) => Math.abs(watts / median - 1)));
  });
  return Math.max(...swings) * 100;
}
