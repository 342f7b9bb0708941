// Finds the table in a CSV file: its header if it has one, and its rows without titles and totals.
import { UserError } from '../../model/errors.ts';
import { readTextFile } from '../../runtime/text-file.ts';
import { type CsvColumn, isGap, LineError, PROBED_ROWS, quoted } from './cell.ts';
import { EXPORT_PLAIN } from './numbers.ts';
import { linesOf, type CsvRow, rowsOf, tooMany } from './rows.ts';
import { findSeparator, isData, isValue } from './separator.ts';

export interface CsvTable {
  readonly separator: string;
  /** Those that hold anything. */
  readonly columns: readonly CsvColumn[];
}

export interface TableKind {
  /** Such as "trace". */
  readonly what: string;
  /** Matches a column's name, to tell the header from a title. */
  readonly knownName: RegExp;
  /** What such a file holds, as a remedy. */
  readonly expected: string;
}

const MOST_BYTES = 32 * 2 ** 20;
const MOST_CELLS = 16_000_000;
const MOST_ASIDES = 100_000;
const MOST_LEADING_ROWS = 1_000_000;
const SPREADSHEET_ERROR = /^#(N\/A|[A-Z/0]+[!?])$/;
const SUMMARY = /^(grand |sub)?(totals?|sum|average|mean|min|max|count)\b/i;
/** InfluxDB's shells print these above each series, and the type after each column's name. */
const CAPTION = /^(name|tags|Result|Table):$/;
const COLUMN_TYPE = /:(time|float|u?int|string|bool)$/;

const filled = ({ texts }: CsvRow): string[] => texts.filter((text) => text !== '');
const firstOf = ({ texts }: CsvRow): string => texts.find((text) => text !== '') ?? '';
const isRuler = (row: CsvRow): boolean =>
  /^[+:]?--/.test(firstOf(row)) && row.texts.every((text) => /^[-+:]*$/.test(text));
const isComment = (first: string): boolean => first === '' || (first.startsWith('#') && !SPREADSHEET_ERROR.test(first));
const isFooter = (row: CsvRow, first: string): boolean =>
  !/^\d/.test(first) && (filled(row).length === 1 || (SUMMARY.test(first) && !isData(row)));

/** The rows up to the first with two values. Null if there is none. */
function leadingRows(rows: Iterator<CsvRow>): CsvRow[] | null {
  const leading: CsvRow[] = [];
  let cells = 0;
  for (let next = rows.next(); !next.done && cells < 2 * MOST_LEADING_ROWS; next = rows.next()) {
    leading.push(next.value);
    if (isData(next.value)) return leading;
    cells += Math.max(2, filled(next.value).length);
  }
  const half = leading.slice(0, PROBED_ROWS).findLast(({ texts }) => texts.some(isValue));
  const odd = half?.texts.find((text) => /\d/.test(text) && !isValue(text));
  if (!half || odd === undefined) return null;
  const remedy = `Write times as 2024-05-31 23:59:00. ${EXPORT_PLAIN}`;
  throw new LineError(half.line, `${quoted(odd)} is neither a time nor a number in a known unit`, remedy);
}

/** The rows of values, each with the caption above it. A second table may only repeat the header. */
function* bodyOf(
  parts: Iterable<CsvRow>[],
  header: CsvRow | undefined,
  knownName: RegExp,
): Generator<CsvRow & { caption: string }> {
  let [caption, asides, isInCaption] = ['', 0, false];
  let footers: CsvRow[] = [];
  for (const part of parts) {
    for (const row of part) {
      const first = firstOf(row);
      const hasValue = /^\d/.test(first) || row.texts.some(isValue);
      if (!hasValue && ++asides > MOST_ASIDES) throw tooMany(row.line, MOST_ASIDES, 'rows without a time or number');
      if (CAPTION.test(first)) {
        caption = `${isInCaption ? caption : ''} ${row.texts.slice(1).join(' ')}`.trim().slice(0, 1000);
        isInCaption = true;
        continue;
      }
      isInCaption = false;
      if (isComment(first) || isRuler(row) || header?.texts.every((name, i) => name === (row.texts[i] ?? ''))) continue;
      if (isFooter(row, first)) {
        if (footers.push(row) > MOST_ASIDES) throw tooMany(row.line, MOST_ASIDES, 'rows with a single value');
        continue;
      }
      if (header && !hasValue && row.texts.some((name) => knownName.test(name))) {
        const cause = `a second table, with the other columns ${quoted(filled(row).join())}`;
        throw new LineError(row.line, cause, 'Export one series');
      }
      if (footers.length > 0 && isData(row)) {
        for (const footer of footers) yield { ...footer, caption };
        footers = [];
      }
      yield { line: row.line, texts: row.texts, caption };
    }
  }
}

function findTable(text: string, knownName: RegExp): CsvTable | null {
  const separator = findSeparator(text);
  const rows = rowsOf(linesOf(text), separator);
  const leading = leadingRows(rows);
  if (leading === null) return null;

  const candidates = leading
    .slice(0, -1)
    .filter((row) => !isRuler(row) && !CAPTION.test(firstOf(row)) && filled(row).length >= (row.texts[0] ? 2 : 1));
  const header =
    candidates.findLast((row) => row.texts.some((name) => knownName.test(name))) ??
    candidates.findLast((row) => !row.texts.some(isValue));
  const start = header ? leading.indexOf(header) + 1 : leading.findIndex((row) => row.texts.some(isValue));
  const first = leading.filter((row, i) => i >= start || CAPTION.test(firstOf(row)));
  // Where only the position tells a value's column, an empty one would shift those after it.
  const isAligned = separator === ' ' && leading.some(isRuler);

  const width = (header ?? leading.at(-1))?.texts.length ?? 0;
  const cells = Array.from({ length: width }, (): string[] => []);
  const [lines, captions]: [number[], string[]] = [[], []];
  for (const row of bodyOf([first, rows], header, knownName)) {
    const { line, texts, caption } = row;
    const isWide = texts.length > width && texts.slice(width).some((cell) => cell !== '');
    if (isWide || (isAligned && texts.length > 1 && texts.length < width)) {
      const remedy = isWide
        ? `Put quotes around a value that contains ${JSON.stringify(separator)}`
        : 'Export it as CSV';
      throw new LineError(line, `${filled(row).length} values, but the table has ${width} columns`, remedy);
    }
    if (lines.push(line) * width > MOST_CELLS) throw tooMany(line, MOST_CELLS, 'cells');
    cells.forEach((column, i) => column.push(texts[i] ?? ''));
    if (caption !== '') captions[lines.length - 1] = caption;
  }
  const columns = cells.map((texts, i) => ({ name: header?.texts[i]?.replace(COLUMN_TYPE, '') ?? '', texts, lines }));
  if (captions.some((caption) => caption !== captions[0]))
    columns.push({ name: 'series', texts: Array.from(lines, (_, row) => captions[row] ?? ''), lines });
  return { separator, columns: columns.filter(({ texts }) => texts.some((cell) => cell !== '' && !isGap(cell))) };
}

/** Hands the file's table to `read`. Every fault, also a LineError from `read`, becomes a UserError naming the file. */
export function withTable<T>(file: string, kind: TableKind, read: (table: CsvTable) => T): T {
  try {
    const text = readTextFile(file, kind.what, MOST_BYTES);
    if (text.includes('\0')) throw new UserError(`${file}: not a text file`, 'Unpack it, or save the sheet as CSV');
    const table = findTable(text, kind.knownName);
    if (table === null) throw new UserError(`${file}: no row with two values`, kind.expected);
    return read(table);
  } catch (error) {
    if (error instanceof LineError) throw new UserError(`${file}, line ${error.line}: ${error.message}`, error.remedy);
    throw error;
  }
}
