// npm run bench:response: how fast and how steadily `curve` answers, in the simulator. All watts are modelled.
import { formatTable, type Column } from '../node/runtime/table.ts';
import { controlSchema } from '../node/config/control.ts';
import type { CpuCurve } from '../node/model/cpu-curve.ts';
import { quantile, sum } from '../node/model/numbers.ts';
import { XEON_4316, XEON_E3_1240L } from '../node/model/cpus.ts';
import { ModelledHost } from '../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../node/sim/plant/modelled-job.ts';
import type { Scenario } from '../node/sim/simulator/scenario.ts';
import { simulate } from '../node/sim/simulator/simulate.ts';

const CPUS = { 'Xeon 4316': XEON_4316, 'Xeon E3': XEON_E3_1240L };
const LOADS = [0.1, 0.3, 0.55, 0.8];
const SLOWEST_PEAK_RATE = 1000;
const SEEDS = [1, 2, 3, 4, 5];
const GOAL = 0.85;
/** The goal counts as reached in an interval that meets it, if the mean of this many from there on does too. */
const HELD_INTERVALS = 5;
const WAIT_INTERVALS = 60;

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

function coldStart(cpu: CpuCurve, hosts: number, rate: number, seed: number): number {
  return intervalsToGoal(
    run(cpu, hosts, { rateAt: () => rate, durationSeconds: WAIT_INTERVALS + HELD_INTERVALS, seed }).shares,
  );
}

/** The load leaves for 90% of the slowest host's peak, and comes back just as the leader changes. */
function comeBack(cpu: CpuCurve, rate: number, seed: number): number {
  const rateAt = (seconds: number): number => (seconds > 120 && seconds <= 180 ? SLOWEST_PEAK_RATE * 0.9 : rate);
  const durationSeconds = 180 + WAIT_INTERVALS + HELD_INTERVALS;
  return intervalsToGoal(run(cpu, 3, { rateAt, durationSeconds, seed, failOverAt: 180 }).shares.slice(180));
}

/** The furthest that any host's cap gets from its median in ten minutes, after two to settle, in percent. */
function swing(cpu: CpuCurve, rate: number, seed: number, loadNoise: number): number {
  const { caps } = run(cpu, 3, { rateAt: () => rate, durationSeconds: 720, seed, loadNoise });
  const swings = [0, 1, 2].map((host) => {
    const settled = caps.slice(120).map((each) => each[host] ?? NaN);
    const median = quantile(settled, 0.5) ?? NaN;
    return Math.max(...settled.map((watts) => Math.abs(watts / median - 1)));
  });
  return Math.max(...swings) * 100;
}

interface Case {
  readonly name: string;
  readonly cpu: CpuCurve;
  readonly rate: number;
}

function column(title: string, decimals: number, measure: (each: Case, seed: number) => number): Column<Case> {
  const cell = (each: Case): string => {
    const median =
      quantile(
        SEEDS.map((seed) => measure(each, seed)),
        0.5,
      ) ?? NaN;
    return Number.isFinite(median) ? median.toFixed(decimals) : `over ${WAIT_INTERVALS}`;
  };
  return { title, figure: true, cell };
}

const cases = Object.entries(CPUS).flatMap(([name, cpu]) =>
  LOADS.map((load) => ({ name, cpu, rate: load * SLOWEST_PEAK_RATE })),
);
console.log(
  `The median of ${SEEDS.length} seeds. Starts and returns are in intervals to ${GOAL * 100}% of the ideal saving.\n`,
);
console.log(
  formatTable<Case>(
    [
      { title: 'CPU', cell: ({ name }) => name },
      { title: 'LOAD', figure: true, cell: ({ rate }) => `${(rate * 100) / SLOWEST_PEAK_RATE}%` },
      column('START, 3 HOSTS', 0, ({ cpu, rate }, seed) => coldStart(cpu, 3, rate, seed)),
      column('START, 300 HOSTS', 0, ({ cpu, rate }, seed) => coldStart(cpu, 300, rate, seed)),
      column('RETURN', 0, ({ cpu, rate }, seed) => comeBack(cpu, rate, seed)),
      column('SWING %, EVEN LOAD', 1, ({ cpu, rate }, seed) => swing(cpu, rate, seed, 0)),
      column('SWING %, 2% NOISE', 1, ({ cpu, rate }, seed) => swing(cpu, rate, seed, 0.02)),
    ],
    cases,
  ),
);
