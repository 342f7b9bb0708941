// Numbers as spreadsheets and dashboards write them. The decimal mark is decided once for a whole file.
import { type Cell, LineError, quoted } from './cell.ts';

export type DecimalMark = '.' | ',';

const SCALES: Record<string, number> = { k: 1e3, K: 1e3, M: 1e6, Mil: 1e6, G: 1e9, Bil: 1e9, '%': 0.01 };
const UNIT = String.raw`[a-z]*/(?:s|sec)|[a-z]{1,2}ps|s|secs?|seconds?|W|[Ww]atts?`;
const SHAPE = new RegExp(
  String.raw`^([-+−]?)([\d.,]+(?:[\s'’]\d{3}[\d.,]*)*)([eE][-+]?\d+)?\s?(${Object.keys(SCALES).join('|')})?\s?(?:${UNIT})?$`,
);
const DIGITS = {
  '.': /^(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d*)?$/,
  ',': /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)?(?:,\d*)?$/,
};
const LONGEST = 64;

/** Reads `1,234.5`, `1 234,5`, `1.2e3`, `85%` and Grafana's `1.2 K req/s`. Null if `text` is no number. */
function parseNumber(text: string, mark: DecimalMark): number | null {
  if (text.length > LONGEST) return null;
  const [, sign, spaced, exponent = '', scale = ''] = SHAPE.exec(text) ?? [];
  const digits = spaced?.replaceAll(/[\s'’]/g, '');
  if (digits === undefined || !DIGITS[mark].test(digits)) return null;
  const plain = mark === '.' ? digits.replaceAll(',', '') : digits.replaceAll('.', '').replace(',', '.');
  const value = Number(plain + exponent) * (SCALES[scale] ?? 1);
  if (!Number.isFinite(value)) return null;
  return sign === '-' || sign === '−' ? 0 - value : value;
}

export function isNumber(text: string): boolean {
  return (parseNumber(text, '.') ?? parseNumber(text, ',')) !== null;
}

/** The mark that most numbers need. Where every one reads both ways, as 1,234 does, the file's separator may tell. */
export function findDecimalMark(columns: readonly (readonly Cell[])[], separator: string): DecimalMark {
  let pointsAhead = 0;
  let twoWays: { cell: Cell; column: readonly Cell[] } | undefined;
  for (const column of columns) {
    for (const cell of column.filter(({ text }) => /[.,]/.test(text))) {
      const [withPoint, withComma] = [parseNumber(cell.text, '.'), parseNumber(cell.text, ',')];
      if (withPoint !== null && withComma !== null) twoWays ??= { cell, column };
      else if (withPoint !== null) pointsAhead++;
      else if (withComma !== null) pointsAhead--;
    }
  }
  if (pointsAhead !== 0 || twoWays === undefined) return pointsAhead < 0 ? ',' : '.';

  const { cell, column } = twoWays;
  const seen = cell.text.includes(',') ? ',' : '.';
  const fixedDecimals = column.every(({ text }) => text.includes(seen));
  if (separator === ',' || (seen === '.' && separator !== ';')) return '.';
  if (fixedDecimals) return seen;
  throw new LineError(
    cell.line,
    `in ${quoted(cell.text)}, "${seen}" may mark decimals or thousands`,
    'Export the numbers without thousands separators, or with a fixed number of decimals',
  );
}

/** `what` names the value, such as "rate". */
export function readNonNegative(cell: Cell, mark: DecimalMark, what: string): number {
  const value = parseNumber(cell.text, mark);
  if (value !== null && value >= 0) return value;
  const fault =
    value !== null ? 'is negative' : isNumber(cell.text) ? `lacks the others' decimal "${mark}"` : 'is not a number';
  throw new LineError(cell.line, `the ${what} ${quoted(cell.text)} ${fault}`, 'Correct or delete the line');
}
