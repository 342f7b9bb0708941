// The default strategy away from the plain model, on public traces, which it was not tuned on.
import { readCpuCurve } from '../../node/config/csv/cpu-curve-file.ts';
import { readTrace } from '../../node/config/csv/trace-file.ts';
import { mean, sum } from '../../node/model/numbers.ts';
import type { Outcome } from '../../node/sim/simulator/scenario.ts';
import type { Study } from '../../node/sim/study/study.ts';
import { coldStart } from '../settling.ts';
import { type Case, nameOf } from './cases.ts';
import { CONDITIONS, type Condition, outcomeOf, ROUGH_GRID, strainOf } from './conditions.ts';
import { outcomeOfRuleTable } from './rule-table.ts';
import { markdown } from './tables.ts';

/** Each trace is sampled in so many stretches, each a cold start, since there are dozens of conditions. */
const STRETCHES = { count: 2, seconds: 1800 };
const COLD_LOADS = [0.1, 0.3];

interface RoughRun {
  readonly cpuFile: string;
  readonly study: Study;
  readonly outcome: Outcome;
}

function studiesOf({ traceFile, cpuFile, durationSeconds }: Case): (condition: Condition) => Study[] {
  const [whole, cpu] = [readTrace(traceFile).stretch(0, durationSeconds), readCpuCurve(cpuFile)];
  const traces = Array.from({ length: STRETCHES.count }, (_, index) =>
    whole.stretch((whole.durationSeconds * (index + 0.5)) / STRETCHES.count, STRETCHES.seconds),
  );
  // The hosts are sized for the peak of the whole trace, not for that of a stretch.
  return ({ peakShare = 0.9, ...condition }) =>
    traces.map((trace) => ({
      raplWindowSeconds: 1,
      ...condition,
      cpu,
      trace,
      peakShare: (peakShare * trace.peakRate) / whole.peakRate,
    }));
}

function shareOfIdeal(runs: readonly RoughRun[]): number {
  const saved = (key: 'joules' | 'idealJoules'): number =>
    sum(runs.map(({ outcome }) => outcome.uncappedJoules - outcome[key]));
  return saved('joules') / saved('idealJoules');
}

export function formatRough(cases: readonly Case[], onProgress: (name: string) => void): string {
  const cpuFiles = [...new Set(cases.map(({ cpuFile }) => cpuFile))];
  const makers = cases.map((each) => ({ cpuFile: each.cpuFile, make: studiesOf(each) }));
  const runsOf = (name: string, condition: Condition, run: (study: Study) => Outcome = outcomeOf): RoughRun[] => {
    onProgress(name);
    return makers.flatMap(({ cpuFile, make }) =>
      make(condition).map((study) => ({ cpuFile, study, outcome: run(study) })),
    );
  };
  const row = (name: string, runs: readonly RoughRun[]): string[] => {
    const shares = cpuFiles.map((file) => shareOfIdeal(runs.filter(({ cpuFile }) => cpuFile === file)));
    const strains = runs.map(({ study, outcome }) => strainOf(study, outcome));
    return [
      name,
      ...[...shares, mean(shares), Math.max(...strains)].map((figure) => figure.toFixed(2)),
      `${strains.filter((strain) => strain > 1).length} of ${runs.length}`,
      `${Math.min(...runs.map(({ outcome }) => outcome.savedPercent)).toFixed(1)}%`,
    ];
  };
  const head = ['Condition', ...cpuFiles.map(nameOf), 'Mean', 'Nearest to the objective', 'Late runs', 'Least saved'];
  const conditions = Object.entries<Condition>(CONDITIONS).map(([name, condition]) =>
    row(name, runsOf(name, condition)),
  );
  const tables = [1, 0.5].map((margin) => {
    const name = `tail, by a rule table that steers to ${margin * 100}% of the objective`;
    return row(
      name,
      runsOf(name, CONDITIONS.tail, (study) => outcomeOfRuleTable(study, margin)),
    );
  });
  const grid = ROUGH_GRID.map(([name, condition]) => ({ name, runs: runsOf(name, condition) }));
  const colds = COLD_LOADS.map((load) => [
    `${load * 100}%`,
    ...cpuFiles
      .map((file) => coldStart(readCpuCurve(file), 300, load, 1))
      .map((each) => (each < Infinity ? String(each) : 'over 60')),
  ]);
  return [
    'Share of the ideal saving, by condition. All energy is modelled.',
    markdown(head, [...conditions, ...tables], 1),
    'The grid of rough hosts:',
    markdown(
      head,
      [
        ...grid.map(({ name, runs }) => row(name, runs)),
        row(
          '**All**',
          grid.flatMap(({ runs }) => runs),
        ),
      ],
      1,
    ),
    'Intervals until 300 hosts in one pipeline have 85% of the ideal saving, from cold:',
    markdown(['Load', ...cpuFiles.map(nameOf)], colds, 1),
  ].join('\n\n');
}
