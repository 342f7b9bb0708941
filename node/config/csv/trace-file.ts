import { UserError } from '../../model/errors.ts';
import { Trace, type TraceSample } from '../../model/trace.ts';
import { cellAt, type CsvColumn, holdsMostly, isGap, LineError, onlyRows, quoted } from './cell.ts';
import { findDecimalMark, isNumber, readNumbers } from './numbers.ts';
import { isSeriesKey, refuseOverlap, seriesNamed, splitSeries } from './series.ts';
import { withTable } from './table.ts';
import { readSeconds } from './time-column.ts';
import { isCompactDate, isTimestamp } from './timestamps.ts';

const TIME_NAME =
  /^[^a-z]*(t|ts|(date|unix)?time(stamp)?|date|epoch|elapsed|(milli)?sec(ond)?s?|ms|min(ute)?s?|hours?)([^a-z]|$)/i;
/** What InfluxDB adds to every row: the query's name and range, and the number of the series. */
const QUERY_NAME = /^(result|table|_start|_stop)$/;
const ANY_UNIT = /^[\d.,]+ \D{1,12}$/;
const EXPECTED = 'A trace has a column of seconds or timestamps and a column of rates, such as "seconds,rate"';

/** A date and a time of day in columns side by side count as one column. */
function joinDateAndClock(columns: readonly CsvColumn[]): readonly CsvColumn[] {
  const isClock = (text: string): boolean => /^\d+:/.test(text);
  const isDate = (text: string): boolean => isTimestamp(text) && !/:|^\d{9}|^\d{8}\D/.test(text);
  const date = columns.find((column) => holdsMostly(column, isDate));
  const isCompactClock = (column: CsvColumn): boolean =>
    /time/i.test(column.name) && holdsMostly(column, (text) => /^\d{4}(\d\d)?$/.test(text));
  const clock =
    columns.find((column) => holdsMostly(column, isClock)) ??
    (date && holdsMostly(date, isCompactDate) ? columns.find(isCompactClock) : undefined);
  if (!date || !clock) return columns;
  const texts = date.texts.map((text, i) => `${text} ${clock.texts[i] ?? ''}`);
  return [{ ...date, texts }, ...columns.filter((column) => column !== date && column !== clock)];
}

function pickTimes(columns: readonly CsvColumn[]): CsvColumn | undefined {
  const stamped = columns.filter((column) => holdsMostly(column, isTimestamp) && !holdsMostly(column, isNumber));
  return (
    columns.find(({ name }) => name === '_time') ??
    stamped.find(({ texts }) => texts.some((text) => text !== texts[0])) ??
    columns.find(({ name }) => TIME_NAME.test(name)) ??
    stamped[0] ??
    columns.find((column) => holdsMostly(column, isCompactDate)) ??
    columns.find((column) => holdsMostly(column, isNumber))
  );
}

const named = (columns: readonly CsvColumn[], wanted: string): CsvColumn | undefined =>
  columns.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());

/** `mayBeSeries` lets `wanted` be no column's name. */
function pickRates(
  file: string,
  columns: readonly CsvColumn[],
  wanted: string | undefined,
  mayBeSeries: boolean,
): CsvColumn {
  const numeric = columns.filter((column) => holdsMostly(column, (text) => isNumber(text) || ANY_UNIT.test(text)));
  const headed = numeric.filter(({ name }) => name !== '');
  const candidates = headed.length > 0 ? headed : numeric.length > 0 ? numeric : columns;
  if (candidates.length === 0) throw new UserError(`${file}: no column of rates`, EXPECTED);
  // A column with the right name and wrong values is to be refused, not passed over for one of numbers.
  const usual =
    named(candidates, 'rate') ??
    named(columns, '_value') ??
    named(columns, 'rate') ??
    (candidates.length === 1 ? candidates[0] : undefined);
  const column = wanted === undefined ? usual : (named(columns, wanted) ?? (mayBeSeries ? usual : undefined));
  if (column) return column;
  const cause = wanted === undefined ? 'several columns could be the rate' : `no column ${quoted(wanted)}`;
  const names = headed.slice(0, 12).map(({ name }) => quoted(name));
  const remedy = names.length > 0 ? `Choose with --column: ${names.join(', ')}` : 'Add the header "seconds,rate"';
  throw new UserError(`${file}: ${cause}`, remedy);
}

function inOrder(times: CsvColumn, seconds: readonly number[], rates: readonly number[]): TraceSample[] {
  const samples: TraceSample[] = [];
  let keptRow = -1;
  for (const row of seconds.map((_, i) => i).sort((a, b) => (seconds[a] ?? 0) - (seconds[b] ?? 0))) {
    if (seconds[row] !== seconds[keptRow]) {
      samples.push({ seconds: seconds[row] ?? NaN, rate: rates[row] ?? NaN });
      keptRow = row;
    } else if (rates[row] !== rates[keptRow]) {
      const { line, text } = cellAt(times, row);
      throw new LineError(
        line,
        `the time ${quoted(text)} already has another rate in line ${cellAt(times, keptRow).line}`,
        'Export one series, with its seconds, and in UTC if the clocks were changed',
      );
    }
  }
  return samples;
}

/** Reads a load over time. `wanted` names a column or series where a file has several. Rows without a rate are gaps. */
export function readTrace(file: string, wanted?: string): Trace {
  return withTable(file, { what: 'trace', knownName: TIME_NAME, expected: EXPECTED }, (table) => {
    const columns = joinDateAndClock(table.columns);
    const timeColumn = pickTimes(columns);
    if (!timeColumn) throw new UserError(`${file}: no column of times`, EXPECTED);
    const others = columns.filter((other) => other !== timeColumn);
    const measured = others.filter(({ name }) => !timeColumn.name.startsWith('_') || !QUERY_NAME.test(name));
    const rateColumn = pickRates(file, measured, wanted, others.some(isSeriesKey));

    const labels = others.filter((other) => other !== rateColumn && !holdsMostly(other, isTimestamp));
    const withRate = rateColumn.texts.map((_, row) => row).filter((row) => !isGap(rateColumn.texts[row] ?? ''));
    const all = splitSeries(labels, withRate);
    const series = wanted === undefined || named([rateColumn], wanted) ? all : seriesNamed(file, wanted, labels, all);
    const rows = series === all ? withRate : series.flat().sort((a, b) => a - b);

    const [times, rates] = [onlyRows(timeColumn, rows), onlyRows(rateColumn, rows)];
    const mark = findDecimalMark([times, rates], table.separator);
    const seconds = readSeconds(times, mark);
    refuseOverlap(labels, series, rows, seconds);
    const samples = inOrder(times, seconds, readNumbers(rates, mark, 'rate'));
    if (samples.length < 2) throw new UserError(`${file}: only one sample`, 'A trace needs two or more');
    return new Trace(samples);
  });
}
