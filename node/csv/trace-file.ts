import { UserError } from '../model/errors.ts';
import { round } from '../model/numbers.ts';
import { Trace, type TraceSample } from '../sim/trace.ts';
import { type Cell, isGap, LineError, quoted } from './cell.ts';
import { type DecimalMark, findDecimalMark, isNumber, readNonNegative } from './numbers.ts';
import { type Column, holdsMostly, withTable } from './table.ts';
import { isTimestamp, readTimestamps } from './timestamps.ts';

const TIME_NAME =
  /^[^a-z]*(t|ts|(date|unix)?time(stamp)?|date|epoch|elapsed|(milli)?sec(ond)?s?|ms|min(ute)?s?|hours?)([^a-z]|$)/i;
const UNIT_NAMES: readonly (readonly [RegExp, number])[] = [
  [/\b(ms|millis(econds)?)\b/i, 0.001],
  [/\b(s|sec(ond)?s?)\b/i, 1],
  [/\bmin(ute)?s?\b/i, 60],
  [/\b(h|hours?)\b/i, 3600],
  [/\bdays?\b/i, 86_400],
];
const EXPECTED = 'A trace has a column of seconds or timestamps and a column of rates, such as "seconds,rate"';

/** A date and a time of day in columns side by side count as one column. */
function joinDateAndClock(columns: readonly Column[]): readonly Column[] {
  const isClock = (text: string): boolean => /^\d+:/.test(text);
  const isDate = (text: string): boolean => isTimestamp(text) && !text.includes(':');
  const date = columns.find((column) => holdsMostly(column, isDate));
  const clock = columns.find((column) => holdsMostly(column, isClock));
  if (!date || !clock) return columns;
  const cells = date.cells.map(({ line, text }, i) => ({ line, text: `${text} ${clock.cells[i]?.text ?? ''}` }));
  return [{ name: date.name, cells }, ...columns.filter((column) => column !== date && column !== clock)];
}

function pickRates(file: string, columns: readonly Column[], wanted: string | undefined): Column {
  const numeric = columns.filter((column) => holdsMostly(column, isNumber));
  const named = numeric.filter(({ name }) => name !== '');
  const candidates = named.length > 0 ? named : numeric.length > 0 ? numeric : columns;
  if (candidates.length === 0) throw new UserError(`${file}: no column of rates`, EXPECTED);
  const chosen = candidates.find(({ name }) => name.toLowerCase() === (wanted ?? 'rate').toLowerCase());
  const column = chosen ?? (wanted === undefined && candidates.length === 1 ? candidates[0] : undefined);
  if (column) return column;
  const cause = wanted === undefined ? 'several columns could be the rate' : `no column ${quoted(wanted)}`;
  const names = named.slice(0, 12).map(({ name }) => quoted(name));
  const remedy = names.length > 0 ? `Choose with --column: ${names.join(', ')}` : 'Add the header "seconds,rate"';
  throw new UserError(`${file}: ${cause}`, remedy);
}

function readSeconds(time: Column, mark: DecimalMark): number[] {
  if (!holdsMostly(time, isNumber)) return readTimestamps(time.cells);
  const values = time.cells.map((cell) => readNonNegative(cell, mark, 'time'));
  const [first = 0, second = 0] = values;
  // Since 1970, in nanoseconds, microseconds or milliseconds.
  const epochUnit = [1e-9, 1e-6, 1e-3].find((unit) => first * unit >= 1e8);
  const namedUnit = UNIT_NAMES.find(([name]) => name.test(time.name.replaceAll('_', ' ')))?.[1];
  // A spreadsheet's date without its format: days since 1900.
  const serialUnit = first > 30_000 && first < 70_000 && Math.abs(second - first) < 0.5 ? 86_400 : undefined;
  return values.map((value) => round((value - first) * (epochUnit ?? namedUnit ?? serialUnit ?? 1), 3));
}

function inOrder(samples: readonly (TraceSample & Cell)[]): TraceSample[] {
  return samples
    .toSorted((a, b) => a.seconds - b.seconds)
    .filter((sample, i, sorted) => {
      const previous = sorted[i - 1];
      if (previous?.seconds !== sample.seconds) return true;
      if (previous.rate === sample.rate) return false;
      throw new LineError(
        sample.line,
        `the time ${quoted(sample.text)} already has another rate in line ${previous.line}`,
        'Export one series, with its seconds, and in UTC if the clocks were changed',
      );
    });
}

/** Reads a load over time. `column` names the rates where a file has several series. Rows without a rate are gaps. */
export function readTrace(file: string, column?: string): Trace {
  return withTable(file, { what: 'trace', knownName: TIME_NAME, expected: EXPECTED }, (table) => {
    const columns = joinDateAndClock(table.columns);
    const timeColumn =
      columns.find((candidate) => holdsMostly(candidate, isTimestamp) && !holdsMostly(candidate, isNumber)) ??
      columns.find(({ name }) => TIME_NAME.test(name)) ??
      columns.find((candidate) => holdsMostly(candidate, isNumber));
    if (!timeColumn) throw new UserError(`${file}: no column of times`, EXPECTED);
    const others = columns.filter((other) => other !== timeColumn);
    const rateCells = pickRates(file, others, column).cells;

    const hasRate = (_: Cell, i: number): boolean => !isGap(rateCells[i]?.text ?? '');
    const [times, rates] = [timeColumn.cells.filter(hasRate), rateCells.filter(hasRate)];
    const mark = findDecimalMark([times, rates], table.separator);
    const seconds = readSeconds({ name: timeColumn.name, cells: times }, mark);
    const samples = inOrder(
      rates.map((cell, i) => ({
        line: cell.line,
        text: times[i]?.text ?? '',
        seconds: seconds[i] ?? NaN,
        rate: readNonNegative(cell, mark, 'rate'),
      })),
    );
    if (samples.length < 2) throw new UserError(`${file}: only one sample`, 'A trace needs two or more');
    return new Trace(samples);
  });
}
