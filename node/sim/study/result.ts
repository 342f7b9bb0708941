import { type Column, formatFigure, formatTable } from '../../runtime/table.ts';
import { round } from '../../model/numbers.ts';
import type { StrategyName } from '../../model/strategy-names.ts';
import type { Outcome } from '../simulator/scenario.ts';

const JOULES_PER_KILOWATT_HOUR = 3.6e6;

/** What `wattmesh simulate --json` prints for one strategy. */
export interface StrategyResult extends Pick<
  Outcome,
  'savedPercent' | 'shareOfIdeal' | 'p99DelaySeconds' | 'worstDelaySeconds' | 'processedShare'
> {
  readonly strategy: StrategyName;
  readonly idealSavedPercent: number;
  /** For a service: the share of its requests that missed the objective, on the worst host. */
  readonly slowShare?: number;
  readonly kilowattHours: number;
  readonly uncappedKilowattHours: number;
  readonly wattsOrigin: 'modelled';
}

export function resultOf(strategy: StrategyName, outcome: Outcome, isService = false): StrategyResult {
  return {
    strategy,
    savedPercent: round(outcome.savedPercent, 2),
    shareOfIdeal: outcome.shareOfIdeal && round(outcome.shareOfIdeal, 4),
    p99DelaySeconds: round(outcome.p99DelaySeconds, 3),
    worstDelaySeconds: round(outcome.worstDelaySeconds, 3),
    processedShare: round(outcome.processedShare, 6),
    ...(isService && { slowShare: round(outcome.slowShare, 6) }),
    idealSavedPercent: round((1 - outcome.idealJoules / outcome.uncappedJoules) * 100, 2),
    kilowattHours: round(outcome.joules / JOULES_PER_KILOWATT_HOUR, 6),
    uncappedKilowattHours: round(outcome.uncappedJoules / JOULES_PER_KILOWATT_HOUR, 6),
    wattsOrigin: 'modelled',
  };
}

function formatEnergy(kilowattHours: number): string {
  return kilowattHours < 1 ? formatFigure(kilowattHours * 1000, 1, ' Wh') : formatFigure(kilowattHours, 2, ' kWh');
}

function formatSeconds(seconds: number): string {
  return formatFigure(seconds, seconds < 10 ? 2 : 0, ' s');
}

export interface StudyObjective {
  readonly maxDelaySeconds: number;
  /** A service is judged by this instead. */
  readonly latencyQuantile?: number;
}

/** Shared by the terminal and the page. */
export function resultColumns({ maxDelaySeconds, latencyQuantile }: StudyObjective): Column<StrategyResult>[] {
  const figure = (title: string, cell: (result: StrategyResult) => string): Column<StrategyResult> => ({
    title,
    cell,
    figure: true,
  });
  const meets = ({ p99DelaySeconds, slowShare = 0 }: StrategyResult): boolean =>
    latencyQuantile === undefined ? p99DelaySeconds <= maxDelaySeconds : slowShare <= 1 - latencyQuantile;
  const slow = figure('TOO SLOW', ({ slowShare = 0 }) => formatFigure(slowShare * 100, 2, '%'));
  return [
    { title: 'STRATEGY', cell: ({ strategy }) => strategy },
    figure('SAVED', ({ savedPercent }) => formatFigure(savedPercent, 1, '%')),
    figure('OF IDEAL', ({ shareOfIdeal }) => formatFigure(shareOfIdeal, 2)),
    figure('ENERGY', ({ kilowattHours }) => formatEnergy(kilowattHours)),
    figure('P99 DELAY', ({ p99DelaySeconds }) => formatSeconds(p99DelaySeconds)),
    figure('WORST', ({ worstDelaySeconds }) => formatSeconds(worstDelaySeconds)),
    figure('PROCESSED', ({ processedShare }) => formatFigure(processedShare * 100, 2, '%')),
    ...(latencyQuantile === undefined ? [] : [slow]),
    { title: 'OBJECTIVE', cell: (result) => (meets(result) ? 'met' : 'missed') },
  ];
}

export function describeBaseline({ uncappedKilowattHours, idealSavedPercent }: StrategyResult): string {
  const [energy, ideal] = [formatEnergy(uncappedKilowattHours), formatFigure(idealSavedPercent, 1, '%')];
  return `Uncapped, the CPU packages use ${energy}; ideal caps would save ${ideal}.`;
}

export function formatResults(results: readonly StrategyResult[], objective: StudyObjective): string {
  const table = formatTable(resultColumns(objective), results);
  return [table, '', ...results.slice(0, 1).map(describeBaseline), 'All energy is modelled.'].join('\n');
}
