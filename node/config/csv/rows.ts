// Cuts text into rows, a block of lines at a time, so that a wrong file is refused before all of it is taken apart.
import { CsvError, parse } from 'csv-parse/sync';
import { LineError } from './cell.ts';

export interface CsvLine {
  readonly line: number;
  readonly text: string;
}

export interface CsvRow {
  readonly line: number;
  readonly texts: readonly string[];
}

export const MOST_LINE_CHARACTERS = 2 ** 20;
const MOST_LINES = 4_000_000;
const MOST_COLUMNS = 10_000;
/** csv-parse builds an error, which it then drops, for each row that is not as wide as the first. */
const MOST_UNEVEN_ROWS = 50_000;
const BLOCK_CHARACTERS = 2 ** 13;
/** The spaces in `1.2 K`, `11:59 PM` or `11:59 +0200 CEST`, which divide no columns. */
const INNER_SPACES =
  /(?<=\d) (?:[AP]M|[kKM]|Mil|Bil|Tri)(?= |$)|(?<=:\d\d(?:\.\d{1,9})?) [-+]\d{4}(?: [A-Z]{3,5}| [-+]\d+)?(?: m=\S+)?(?= |$)/g;

export function tooMany(
  line: number,
  most: number,
  what: string,
  remedy = 'Check that it is the right file',
): LineError {
  return new LineError(line, `more than ${most.toLocaleString('en-US')} ${what}`, remedy);
}

/** Those that hold more than separators. */
export function* linesOf(text: string): Generator<CsvLine> {
  let count = 0;
  for (let start = 0, line = 1; start < text.length; line++) {
    if (text[start] === '\n') {
      start++;
      continue;
    }
    const found = text.indexOf('\n', start);
    const end = found < 0 ? text.length : found;
    if (end - start > MOST_LINE_CHARACTERS) throw tooMany(line, MOST_LINE_CHARACTERS, 'characters in one line');
    const content = text.slice(start, end);
    start = end + 1;
    if (!/[^\s,;|]/.test(content)) continue;
    if (++count > MOST_LINES) throw tooMany(line, MOST_LINES, 'rows', 'Export a shorter time, or longer steps');
    yield { line, text: content };
  }
}

/** A leading apostrophe is how a spreadsheet keeps a value as text. */
function cleaned(cell: string): string {
  const text = (cell.includes('\u200B') ? cell.replaceAll('\u200B', '') : cell).trim();
  return text.startsWith("'") ? text.replace(/^'|'$/g, '') : text;
}

function recordsOf(block: readonly CsvLine[], separator: string, hasQuotes: boolean): string[][] {
  const texts = block.map(({ text }) =>
    separator === ' '
      ? text
          .replaceAll(/[ \t]+/g, ' ')
          .replaceAll(/^ | $/g, '')
          .replaceAll(INNER_SPACES, (part) => part.replaceAll(' ', '\u00a0'))
      : text,
  );
  if (!hasQuotes) return texts.map((text) => text.split(separator, MOST_COLUMNS + 1));
  const options = { delimiter: separator, record_delimiter: '\n', relax_column_count: true, relax_quotes: true };
  try {
    return parse(texts.join('\n'), { ...options, ltrim: separator !== ' ' && separator !== '\t' });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const opening = block.find(({ text }) => hasOddQuotes(text)) ?? block[0];
    throw new LineError(opening?.line ?? 1, 'a quote is not closed', 'Check the quotes');
  }
}

function hasOddQuotes(text: string): boolean {
  let odd = false;
  for (let at = text.indexOf('"'); at >= 0; at = text.indexOf('"', at + 1)) odd = !odd;
  return odd;
}

/** A block ends outside quotes, unless one stays open for longer than any real cell is. */
function* blocksOf(lines: Iterable<CsvLine>): Generator<CsvLine[]> {
  let [block, characters, inQuotes]: [CsvLine[], number, boolean] = [[], 0, false];
  for (const line of lines) {
    block.push(line);
    characters += line.text.length + 1;
    if (hasOddQuotes(line.text)) inQuotes = !inQuotes;
    if (characters < BLOCK_CHARACTERS * (inQuotes ? 8 : 1)) continue;
    yield block;
    [block, characters, inQuotes] = [[], 0, false];
  }
  yield block;
}

export function* rowsOf(lines: Iterable<CsvLine>, separator: string): Generator<CsvRow> {
  let uneven = 0;
  for (const block of blocksOf(lines)) {
    const hasQuotes = block.some(({ text }) => text.includes('"'));
    const records = recordsOf(block, separator, hasQuotes);
    let at = 0;
    for (const record of records) {
      const line = block[at++]?.line ?? 0;
      if (records.length < block.length) at += record.join('').split('\n').length - 1;
      if (record.length > MOST_COLUMNS) throw tooMany(line, MOST_COLUMNS, 'columns');
      if (hasQuotes && record.length !== records[0]?.length && ++uneven > MOST_UNEVEN_ROWS)
        throw tooMany(line, MOST_UNEVEN_ROWS, 'rows of uneven width');
      yield { line, texts: record.map(cleaned) };
    }
  }
}
