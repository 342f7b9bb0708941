// A column of times as seconds. Bare digits may be elapsed time, Unix time, a spreadsheet's days or a date.
import { round } from '../../model/numbers.ts';
import { cellAt, type CsvColumn, holdsMostly, LineError, quoted } from './cell.ts';
import { type DecimalMark, isNumber, readNumbers } from './numbers.ts';
import { isCompactDate, readTimestamps } from './timestamps.ts';
import { DAY_SECONDS } from '../../model/time.ts';

/** Three years. Nothing that is counted from a trace's start begins this late, or pauses this long. */
const AGES_SECONDS = 1e8;
const UNIT_NAMES: readonly (readonly [RegExp, number])[] = [
  [/\b(ns|[nN]anos(econds)?)\b/, 1e-9],
  [/(\bus|[µμ]s|\b[mM]icros(econds)?)\W*$/, 1e-6],
  [/\b(ms|millis(econds)?)\b/i, 0.001],
  [/\b(s|sec(ond)?s?)\b/i, 1],
  [/\bmin(ute)?s?\b/i, 60],
  [/\b(h|hours?)\b/i, 3600],
  [/\bdays?\b/i, DAY_SECONDS],
];
const [YEAR, MONTH, DAY] = [String.raw`(19|20)\d\d`, '(0[1-9]|1[0-2])', String.raw`(0[1-9]|[12]\d|3[01])`];
const CLOCK = String.raw`([01]\d|2[0-3])[0-5]\d([0-5]\d)?`;
/** Dates and times of day that digits alone do not settle. A spreadsheet drops a leading zero. */
const DOUBTFUL_LAYOUTS = [
  `${YEAR}${MONTH}(${DAY}(${CLOCK})?)?`,
  String.raw`[23]\d${MONTH}${DAY}(${CLOCK})?`,
  String.raw`([0-3]?\d${MONTH}|[01]?\d${DAY})${YEAR}(${CLOCK})?`,
  String.raw`([01]?\d|2[0-3])[0-5]\d[0-5]\d`,
].map((layout) => new RegExp(`^(${layout})$`));
const HOURS_AND_MINUTES = /^([01]\d|2[0-3])[0-5]\d$/;

function namedUnitOf({ name }: CsvColumn): number | undefined {
  const words = name.slice(0, 200).replaceAll(/_|(?<=[a-z])(?=[A-Z])/g, ' ');
  return UNIT_NAMES.find(([unit]) => unit.test(words))?.[1];
}

function refuseDoubtful(time: CsvColumn, values: readonly number[]): void {
  const isClock =
    (values.length > 24 || time.texts.some((text) => /^0\d/.test(text))) &&
    time.texts.every((text) => HOURS_AND_MINUTES.test(text));
  if (!isClock && !DOUBTFUL_LAYOUTS.some((layout) => values.every((value) => layout.test(String(value))))) return;
  const { line, text } = cellAt(time, 0);
  const remedy = 'Write times as 2024-05-31 23:59:00, or name the column "seconds"';
  throw new LineError(line, `${quoted(text)} may be seconds, or a date or time of day without separators`, remedy);
}

function secondsPerUnit(time: CsvColumn, values: readonly number[]): number {
  const [first = 0, second = 0] = values;
  const named = namedUnitOf(time);
  if (named !== undefined && named < 0.001) return named;
  // A header such as `minute` often names what the rows were grouped by, and not their unit.
  const isFirm = named !== undefined && named <= 1;
  if (!isFirm) refuseDoubtful(time, values);
  const sinceEpoch = [1e-9, 1e-6, 1e-3, isFirm ? named : 1].find((unit) => first * unit >= AGES_SECONDS);
  // A spreadsheet's date without its format: days since 1900.
  const isSerial = first > 30_000 && first < 70_000 && (Math.abs(second - first) < 0.5 || /date/i.test(time.name));
  return sinceEpoch ?? (isSerial && !isFirm ? DAY_SECONDS : (named ?? 1));
}

function secondsOf(time: CsvColumn, mark: DecimalMark): number[] {
  if (!holdsMostly(time, isNumber) || holdsMostly(time, isCompactDate)) return readTimestamps(time);
  const values = readNumbers(time, mark, 'time');
  const [first = 0, unit] = [values[0], secondsPerUnit(time, values)];
  return values.map((value) => round((value - first) * unit, 3));
}

/** Seconds from any origin, one for each row. */
export function readSeconds(time: CsvColumn, mark: DecimalMark): number[] {
  const seconds = secondsOf(time, mark);
  const row = seconds.findIndex((at, i) => Math.abs(at - (seconds[i - 1] ?? at)) > 10 * AGES_SECONDS);
  if (row < 0) return seconds;
  const [cell, before] = [cellAt(time, row), cellAt(time, row - 1)];
  const cause = `the time ${quoted(cell.text)} is decades from ${quoted(before.text)} in line ${before.line}`;
  throw new LineError(cell.line, cause, 'Write all times in one unit and name it in the header, or delete the line');
}
