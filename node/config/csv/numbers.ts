// Numbers as spreadsheets and dashboards write them. The decimal mark is decided once for a whole file.
import { type Cell, cellAt, type CsvColumn, LineError, quoted } from './cell.ts';
import { NO_UNIT, parseUnit, type Unit } from './units.ts';

export type DecimalMark = '.' | ',';

interface Quantity {
  readonly value: number;
  readonly unit: Unit;
}

const SHAPE = /^([-+−]?)([\d.,]+(?:[\s'’]\d{3}[\d.,]*)*)(?:[eE]([-+]?\d+))?\s?(\D*)$/;
const DIGITS = {
  '.': /^(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d*)?$/,
  ',': /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)?(?:,\d*)?$/,
};
const PLAIN = { '.': /^\d+(?:\.\d+)?$/, ',': /^\d+$/ };
const LONGEST = 64;

/** Reads `1,234.5`, `1 234,5`, `1.2e3`, `85%` and Grafana's `1.2 K req/s`. Null if `text` is no number. */
function parseNumber(text: string, mark: DecimalMark): Quantity | null {
  if (text.length > LONGEST) return null;
  if (PLAIN[mark].test(text)) return { value: Number(text), unit: NO_UNIT };
  const [, sign, spaced, exponent = '0', suffix = ''] = SHAPE.exec(text) ?? [];
  const digits = spaced?.replaceAll(/[\s'’]/g, '');
  if (digits === undefined || !DIGITS[mark].test(digits)) return null;
  const unit = parseUnit(suffix);
  if (unit === null) return null;
  const plain = mark === '.' ? digits.replaceAll(',', '') : digits.replaceAll('.', '').replace(',', '.');
  // Multiplying would make 1.13 K 1129.9999999999998.
  const value = Number(`${plain}e${Number(exponent) + unit.powerOfTen}`) * 1024 ** unit.powerOf1024;
  if (!Number.isFinite(value)) return null;
  return { value: sign === '-' || sign === '−' ? 0 - value : value, unit };
}

export function isNumber(text: string): boolean {
  return (parseNumber(text, '.') ?? parseNumber(text, ',')) !== null;
}

/** The mark that most numbers need. Where every one reads both ways, as 1,234 does, the file's separator may tell. */
export function findDecimalMark(columns: readonly CsvColumn[], separator: string): DecimalMark {
  let pointsAhead = 0;
  let twoWays: { cell: Cell; column: CsvColumn } | undefined;
  for (const column of columns) {
    column.texts.forEach((text, row) => {
      if (!/[.,]/.test(text)) return;
      const [withPoint, withComma] = [parseNumber(text, '.'), parseNumber(text, ',')];
      if (withPoint !== null && withComma !== null) twoWays ??= { cell: cellAt(column, row), column };
      else if (withPoint !== null) pointsAhead++;
      else if (withComma !== null) pointsAhead--;
    });
  }
  if (pointsAhead !== 0 || twoWays === undefined) return pointsAhead < 0 ? ',' : '.';

  const { cell, column } = twoWays;
  const seen = cell.text.includes(',') ? ',' : '.';
  const fixedDecimals = column.texts.every((text) => text.includes(seen));
  if (separator === ',' || (seen === '.' && separator !== ';')) return '.';
  if (fixedDecimals) return seen;
  throw new LineError(
    cell.line,
    `in ${quoted(cell.text)}, "${seen}" may mark decimals or thousands`,
    'Export the numbers without thousands separators, or with a fixed number of decimals',
  );
}

export const EXPORT_PLAIN = 'Export plain numbers in one unit; in Grafana, turn off "Formatted data"';

function refusal({ line, text }: Cell, mark: DecimalMark, what: string): LineError {
  const refuse = (fault: string, remedy = 'Correct or delete the line'): LineError =>
    new LineError(line, `the ${what} ${quoted(text)} ${fault}`, remedy);
  if (parseNumber(text, mark) !== null) return refuse('is negative');
  if (isNumber(text)) return refuse(`lacks the others' decimal "${mark}"`);
  const suffix = text.length > LONGEST ? undefined : SHAPE.exec(text)?.[4];
  if (!suffix || parseUnit(suffix)) return refuse('is not a number');
  const fault = /^m\b/.test(suffix) ? 'has an "m", which may be milli, minutes or millions' : 'has an unknown unit';
  return refuse(fault, EXPORT_PLAIN);
}

/**
 * A column's numbers, none negative, in its own unit; a second's worth if it mixes periods such as `/s` and `/m`.
 * `what` names a value, such as "rate".
 */
export function readNumbers(column: CsvColumn, mark: DecimalMark, what: string): number[] {
  const clash = (row: number, other: number): LineError => {
    const [a, b] = [cellAt(column, row), cellAt(column, other)];
    const cause = `the ${what} ${quoted(a.text)} has another unit than ${quoted(b.text)} in line ${b.line}`;
    return new LineError(a.line, cause, EXPORT_PLAIN);
  };
  let first: { row: number; kind: string } | undefined;
  let bareRow: number | undefined;
  const periods: (number | null)[] = [];
  const values = column.texts.map((text, row) => {
    const quantity = parseNumber(text, mark);
    if (quantity === null || quantity.value < 0) throw refusal(cellAt(column, row), mark, what);
    const { kind, perSeconds } = quantity.unit;
    if (kind !== null && (first ??= { row, kind }).kind !== kind) throw clash(row, first.row);
    if (kind === null && quantity.value > 0) bareRow ??= row;
    periods.push(perSeconds);
    return quantity.value;
  });
  // Beside values without a word, the first letter of an unknown one may be a prefix.
  if (first && bareRow !== undefined && /^[mun]/.test(first.kind)) throw clash(first.row, bareRow);
  const stated = periods.findIndex((period) => period !== null);
  if (periods.every((period) => period === null || period === periods[stated])) return values;
  return values.map((value, row) => {
    if (periods[row] === null && value > 0) throw clash(row, stated);
    return value / (periods[row] ?? 1);
  });
}
