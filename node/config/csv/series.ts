// Files that hold several series one below the other, told apart by a label, as InfluxDB's tables are.
import { UserError } from '../../model/errors.ts';
import { type CsvColumn, LineError, quoted } from './cell.ts';
import { tooMany } from './rows.ts';

const KEY_NAME =
  /^(table|_field|_measurement|series|metric|(__)?name(__)?|tags|host|instance|job|pod|topic|partition)$/i;
const MOST_SERIES = 100_000;
const MOST_KEYS = 12;
const NAMES_SHOWN = 12;

/** Indexes of its rows. */
export type SeriesRows = readonly [number, ...number[]];

export const isSeriesKey = ({ name }: CsvColumn): boolean => KEY_NAME.test(name);

/** `labels` are the columns besides time and rate. */
export function splitSeries(labels: readonly CsvColumn[], rows: readonly number[]): SeriesRows[] {
  const keys = labels.filter(isSeriesKey).slice(0, MOST_KEYS);
  if (keys.length === 0) return rows.length > 0 ? [rows as SeriesRows] : [];
  const byKey = new Map<string, [number, ...number[]]>();
  for (const row of rows) {
    const key = keys.map(({ texts }) => texts[row]).join('\n');
    if (byKey.get(key)?.push(row) === undefined) byKey.set(key, [row]);
    if (byKey.size > MOST_SERIES) throw tooMany(keys[0]?.lines[row] ?? 0, MOST_SERIES, 'series', 'Export one series');
  }
  return [...byKey.values()];
}

/** Of each series, the labels that not all share. */
function labelsOf(labels: readonly CsvColumn[], all: readonly SeriesRows[]): string[][] {
  const telling = labels.filter(({ texts }) => new Set(all.map(([row]) => texts[row])).size > 1);
  const named = telling.filter(({ name }) => name !== 'table');
  return all.map(([row]) => (named.length > 0 ? named : telling).map(({ texts }) => texts[row] ?? ''));
}

function choices(labels: readonly CsvColumn[], all: readonly SeriesRows[]): string {
  if (all.length < 2) return 'The file has one series, so leave out --column';
  const names = new Set(labelsOf(labels, all).map((own) => own.join(' ')));
  return `Export one series, or choose with --column: ${[...names].slice(0, NAMES_SHOWN).map(quoted).join(', ')}`;
}

/** Those that `wanted` names: by all their labels, or by one. */
export function seriesNamed(
  file: string,
  wanted: string,
  labels: readonly CsvColumn[],
  all: readonly SeriesRows[],
): SeriesRows[] {
  const own = labelsOf(labels, all);
  const chosen = all.filter(([row], i) =>
    [own[i]?.join(' '), ...labels.flatMap(({ texts }) => [texts[row], ...(texts[row]?.split(/[, ]+/) ?? [])])].some(
      (name) => name?.toLowerCase() === wanted.toLowerCase(),
    ),
  );
  if (chosen.length > 0) return chosen;
  throw new UserError(`${file}: no column or series ${quoted(wanted)}`, choices(labels, all));
}

/**
 * Series that follow each other, as those of a restarted pod do, are one load. Those that run side by side are not.
 * `seconds` has the time of each of `rows`.
 */
export function refuseOverlap(
  labels: readonly CsvColumn[],
  all: readonly SeriesRows[],
  rows: readonly number[],
  seconds: readonly number[],
): void {
  if (all.length < 2) return;
  const byRow = new Float64Array((rows.at(-1) ?? 0) + 1);
  rows.forEach((row, i) => (byRow[row] = seconds[i] ?? NaN));
  const spans = all
    .map((series) => ({
      line: labels[0]?.lines[series[0]] ?? 0,
      from: series.reduce((least, row) => Math.min(least, byRow[row] ?? NaN), Infinity),
      to: series.reduce((most, row) => Math.max(most, byRow[row] ?? NaN), -Infinity),
    }))
    .sort((a, b) => a.from - b.from);
  const at = spans.findIndex(({ from }, i) => from < (spans[i - 1]?.to ?? -Infinity));
  if (at < 0) return;
  const [earlier = 0, later = 0] = spans
    .slice(at - 1, at + 1)
    .map(({ line }) => line)
    .sort((a, b) => a - b);
  throw new LineError(later, `a second series covers the same time as that of line ${earlier}`, choices(labels, all));
}
