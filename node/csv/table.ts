// Finds the table in a CSV file: its separator, its header if it has one, and its rows without titles and totals.
import { CsvError, parse } from 'csv-parse/sync';
import { UserError } from '../model/errors.ts';
import { readTextFile } from '../runtime/text-file.ts';
import { type Cell, isGap, LineError } from './cell.ts';
import { isNumber } from './numbers.ts';
import { isTimestamp } from './timestamps.ts';

interface Row {
  readonly line: number;
  readonly texts: readonly string[];
}

export interface Column {
  /** Empty without a header. */
  readonly name: string;
  /** One for each row. */
  readonly cells: readonly Cell[];
}

export interface Table {
  readonly separator: string;
  /** Those that hold anything. */
  readonly columns: readonly Column[];
}

/** The comma comes late, since it also stands inside the numbers and dates of files with another separator. */
const SEPARATORS = ['\t', ';', '|', ',', ' '];
const MOST_BYTES = 32 * 2 ** 20;
const PROBED_LINES = 200;
const SPREADSHEET_ERROR = /^#(N\/A|[A-Z/0]+[!?])$/;
const SUMMARY = /^(grand |sub)?(totals?|sum|average|mean|min|max|count)\b/i;

const isValue = (text: string): boolean => isNumber(text) || isTimestamp(text);
const isData = ({ texts }: Row): boolean => texts.filter(isValue).length >= 2;
const filled = ({ texts }: Row): string[] => texts.filter((text) => text !== '');

function split(text: string, separator: string): Row[] {
  const rows: Row[] = [];
  parse(separator === ' ' ? text.replaceAll(/[ \t]+/g, ' ').replaceAll(/^ | $/gm, '') : text, {
    delimiter: separator,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    ltrim: separator !== ' ' && separator !== '\t',
    on_record: (record: string[], { lines }) => {
      // A leading apostrophe is how a spreadsheet keeps a value as text.
      const texts = record.map((cell) =>
        cell
          .replaceAll('\u200B', '')
          .trim()
          .replace(/^'(.*?)'?$/, '$1'),
      );
      if (texts.some((cell) => cell !== '')) rows.push({ line: lines, texts });
      return null;
    },
  });
  return rows;
}

function findSeparator(text: string): string {
  const lines = text.split('\n', PROBED_LINES);
  const scores = SEPARATORS.map((separator) => {
    const rows = lines.flatMap((line) => {
      try {
        return split(line, separator);
      } catch {
        // Reading the whole file names an open quote by its line.
        return [];
      }
    });
    return rows.filter(isData).length;
  });
  const best = Math.max(...scores);
  return SEPARATORS.find((_, i) => (scores[i] ?? 0) > best / 2) ?? ',';
}

function findTable(text: string, knownName: RegExp): Table | null {
  const separator = findSeparator(text);
  const rows = split(text, separator);
  const firstData = rows.findIndex(isData);
  if (firstData < 0) return null;

  const candidates = rows.slice(0, firstData).filter((row) => filled(row).length >= 2 || row.texts[0] === '');
  const header =
    candidates.findLast((row) => row.texts.some((name) => knownName.test(name))) ??
    candidates.findLast((row) => !row.texts.some(isValue));
  const start = header ? rows.indexOf(header) + 1 : rows.findIndex((row) => row.texts.some(isValue));
  const lastData = rows.findLastIndex(isData);
  const isAside = (row: Row, i: number): boolean => {
    const [first = '', ...others] = filled(row);
    if (first.startsWith('#') && !SPREADSHEET_ERROR.test(first)) return true;
    if (i > lastData) return SUMMARY.test(first) || (others.length === 0 && !/^\d/.test(first));
    return row.texts.join() === header?.texts.join();
  };
  const body = rows.filter((row, i) => i >= start && !isAside(row, i));

  const width = (header ?? rows[firstData])?.texts.length ?? 0;
  const wide = body.find((row) => row.texts.slice(width).some((cell) => cell !== ''));
  if (wide) {
    throw new LineError(
      wide.line,
      `${filled(wide).length} values, but the table has ${width} columns`,
      `Put quotes around a value that contains ${JSON.stringify(separator)}`,
    );
  }
  const columns = Array.from({ length: width }, (_, i) => ({
    name: header?.texts[i] ?? '',
    cells: body.map(({ line, texts }) => ({ line, text: texts[i] ?? '' })),
  }));
  return { separator, columns: columns.filter(({ cells }) => cells.some((cell) => !isGap(cell.text))) };
}

export interface TableKind {
  /** Such as "trace". */
  readonly what: string;
  /** Matches a column's name, to tell the header from a title. */
  readonly knownName: RegExp;
  /** What such a file holds, as a remedy. */
  readonly expected: string;
}

/** Hands the file's table to `read`. Every fault, also a LineError from `read`, becomes a UserError naming the file. */
export function withTable<T>(file: string, kind: TableKind, read: (table: Table) => T): T {
  try {
    const text = readTextFile(file, kind.what, MOST_BYTES);
    if (text.includes('\0')) throw new UserError(`${file}: not a text file`, 'Unpack it, or save the sheet as CSV');
    const table = findTable(text, kind.knownName);
    if (table === null) throw new UserError(`${file}: no row with two values`, kind.expected);
    return read(table);
  } catch (error) {
    if (error instanceof CsvError) throw new UserError(`${file}: ${error.message}`, 'Check the quotes');
    if (error instanceof LineError) throw new UserError(`${file}, line ${error.line}: ${error.message}`, error.remedy);
    throw error;
  }
}

/** Whether at least half of the first values in a column pass `test`. */
export function holdsMostly({ cells }: Column, test: (text: string) => boolean): boolean {
  const values = cells.filter(({ text }) => !isGap(text)).slice(0, PROBED_LINES);
  return values.filter(({ text }) => test(text)).length * 2 >= values.length;
}
