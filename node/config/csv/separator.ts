import { LineError, PROBED_ROWS } from './cell.ts';
import { isNumber } from './numbers.ts';
import { type CsvLine, linesOf, MOST_LINE_CHARACTERS, type CsvRow, rowsOf } from './rows.ts';
import { isTimestamp } from './timestamps.ts';

/** The comma comes late, since it also stands inside the numbers and dates of files with another separator. */
const SEPARATORS = ['\t', ';', '|', ',', ' '];

export const isValue = (text: string): boolean => /\d/.test(text) && (isNumber(text) || isTimestamp(text));

/** Whether the row has two values. */
export function isData({ texts }: CsvRow): boolean {
  const first = texts.findIndex(isValue);
  return first >= 0 && texts.some((text, i) => i > first && isValue(text));
}

function firstLines(text: string): CsvLine[] {
  const lines: CsvLine[] = [];
  let characters = 0;
  for (const line of linesOf(text)) {
    characters += line.text.length;
    if (lines.push(line) === PROBED_ROWS || characters > 2 * MOST_LINE_CHARACTERS) break;
  }
  return lines;
}

/** Spaces would cut a row with a time or unit that is not understood into pieces that are. */
function isTorn({ texts }: CsvRow): boolean {
  const joined = texts.filter((text) => /[,;|]"?\d|\d"?[,;|]/.test(text));
  return joined.length > 0 && !(joined.every(isValue) && texts.some(isNumber));
}

function probe(line: CsvLine, separator: string): CsvRow[] {
  try {
    const rows = [...rowsOf([line], separator)];
    return separator === ' ' && rows.some(isTorn) ? [] : rows;
  } catch (error) {
    // Reading the whole file names the line.
    if (error instanceof LineError) return [];
    throw error;
  }
}

export function findSeparator(text: string): string {
  const lines = firstLines(text);
  const probes = SEPARATORS.map((separator) => lines.flatMap((line) => probe(line, separator)));
  const bestBy = (test: (row: CsvRow) => boolean): string | undefined => {
    const scores = probes.map((rows) => rows.filter(test).length);
    return SEPARATORS.find((_, i) => (scores[i] ?? 0) > Math.max(...scores) / 2);
  };
  return bestBy(isData) ?? bestBy(({ texts }) => texts.length > 1 && texts.some(isValue)) ?? ',';
}
