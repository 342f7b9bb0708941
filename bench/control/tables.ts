// The findings as Markdown tables, whose means stand in docs/benchmarks.md.
import { formatFigure } from '../../node/runtime/table.ts';
import { mean } from '../../node/model/numbers.ts';
import { PUBLISHED_STRATEGIES, type StrategyName } from '../../node/model/strategy-names.ts';
import type { StrategyResult } from '../../node/sim/study/result.ts';
import { meetsObjective, nameOf } from './cases.ts';
import type { Findings } from './task.ts';

/** One way to run a strategy, with its result on each case, in order. */
export interface Contender {
  readonly name: string;
  readonly results: readonly StrategyResult[];
}

function contender(
  all: readonly Findings[],
  strategy: StrategyName,
  pick: (findings: Findings) => StrategyResult | undefined,
  name: string = strategy,
): Contender {
  return { name, results: all.filter((each) => each.strategy === strategy).flatMap((each) => pick(each) ?? []) };
}

export function contenders(all: readonly Findings[]): Contender[] {
  return [
    contender(all, 'curve', ({ own }) => own),
    ...PUBLISHED_STRATEGIES.map((name) => contender(all, name, ({ best }) => best?.result, `${name}, tuned`)),
    ...PUBLISHED_STRATEGIES.map((name) => contender(all, name, ({ own }) => own)),
  ];
}

/** The columns after the first `labels` hold figures. */
export function markdown(head: readonly string[], rows: readonly (readonly string[])[], labels = 2): string {
  const rule = head.map((_, i) => (i < labels ? '---' : '--:'));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** A row for each case, and one that sums them up. */
function byCase(
  all: readonly Findings[],
  columns: readonly Contender[],
  cell: (result: StrategyResult) => string,
  total: (results: readonly StrategyResult[]) => string,
): string {
  const rows = all
    .filter(({ strategy }) => strategy === 'curve')
    .map(({ cpuFile, traceFile }, i) => [
      nameOf(cpuFile),
      nameOf(traceFile),
      ...columns.map(({ results }) => (results[i] ? cell(results[i]) : '-')),
    ]);
  const head = ['CPU', 'Trace', ...columns.map(({ name }) => name)];
  return markdown(head, [...rows, ['**Mean**', '', ...columns.map(({ results }) => `**${total(results)}**`)]]);
}

const mark = (result: StrategyResult): string => (meetsObjective(result) ? '' : ' ✗');

function sharesTable(all: readonly Findings[]): string {
  const delay = ({ p99DelaySeconds: seconds }: StrategyResult): string =>
    formatFigure(seconds, seconds < 10 ? 1 : 0, ' s');
  return byCase(
    all,
    contenders(all),
    (result) => `${formatFigure(result.shareOfIdeal, 2)} (${delay(result)}${mark(result)})`,
    (results) => mean(results.map(({ shareOfIdeal }) => shareOfIdeal ?? 0)).toFixed(2),
  );
}

function baselineTable(all: readonly Findings[], pick: (findings: Findings) => StrategyResult): string {
  const curve = contender(all, 'curve', pick);
  const ideal = curve.results.map((result) => ({
    ...result,
    savedPercent: result.idealSavedPercent,
    p99DelaySeconds: 0,
  }));
  const published = PUBLISHED_STRATEGIES.map((name) => contender(all, name, pick, `${name}, tuned`));
  return byCase(
    all,
    [{ name: 'ideal', results: ideal }, curve, ...published],
    (result) => formatFigure(result.savedPercent, 1, `%${mark(result)}`),
    (results) => formatFigure(mean(results.map(({ savedPercent }) => savedPercent)), 1, '%'),
  );
}

function parametersTable(all: readonly Findings[]): string {
  const rows = new Map<string, string[]>();
  for (const { cpuFile, traceFile, best } of all) {
    const row = rows.get(cpuFile + traceFile) ?? [nameOf(cpuFile), nameOf(traceFile)];
    rows.set(cpuFile + traceFile, best ? [...row, Object.values(best.parameters).join(', ')] : row);
  }
  return markdown(['CPU', 'Trace', ...PUBLISHED_STRATEGIES], [...rows.values()]);
}

export function formatTables(all: readonly Findings[]): string {
  return [
    'Share of the ideal saving, with the p99 delay in brackets. ✗ misses the objective.',
    sharesTable(all),
    'Modelled energy saved against the `performance` governor:',
    baselineTable(all, ({ own, best }) => best?.result ?? own),
    'Modelled energy saved against the `schedutil`-like governor:',
    baselineTable(all, ({ schedutil }) => schedutil),
    'The tuned `stepWatts`, `wait`, `tolerance`, `changeThreshold` and `marginWatts`:',
    parametersTable(all),
  ].join('\n\n');
}
