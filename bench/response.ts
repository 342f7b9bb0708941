// npm run bench:response: how fast and how steadily `curve` answers, in the simulator. All watts are modelled.
import { formatTable, type Column } from '../node/runtime/table.ts';
import type { CpuCurve } from '../node/model/cpu-curve.ts';
import { quantile } from '../node/model/numbers.ts';
import { XEON_4316, XEON_E3_1240L } from '../node/model/cpus.ts';
import { coldStart, comeBack, GOAL, swing, WAIT_INTERVALS } from './settling.ts';

const CPUS = { 'Xeon 4316': XEON_4316, 'Xeon E3': XEON_E3_1240L };
const LOADS = [0.1, 0.3, 0.55, 0.8];
const SEEDS = [1, 2, 3, 4, 5];

interface Case {
  readonly name: string;
  readonly cpu: CpuCurve;
  readonly load: number;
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

const cases = Object.entries(CPUS).flatMap(([name, cpu]) => LOADS.map((load) => ({ name, cpu, load })));
console.log(
  `The median of ${SEEDS.length} seeds. Starts and returns are in intervals to ${GOAL * 100}% of the ideal saving.\n`,
);
console.log(
  formatTable<Case>(
    [
      { title: 'CPU', cell: ({ name }) => name },
      { title: 'LOAD', figure: true, cell: ({ load }) => `${Math.round(load * 100)}%` },
      column('START, 3 HOSTS', 0, ({ cpu, load }, seed) => coldStart(cpu, 3, load, seed)),
      column('START, 300 HOSTS', 0, ({ cpu, load }, seed) => coldStart(cpu, 300, load, seed)),
      column('RETURN', 0, ({ cpu, load }, seed) => comeBack(cpu, load, seed)),
      column('SWING %, EVEN LOAD', 1, ({ cpu, load }, seed) => swing(cpu, load, seed, 0)),
      column('SWING %, 2% NOISE', 1, ({ cpu, load }, seed) => swing(cpu, load, seed, 0.02)),
    ],
    cases,
  ),
);
