/** One value, with the line that a message about it names. */
export interface Cell {
  readonly line: number;
  readonly text: string;
}

/** Two arrays, not cells, since a trace may have millions of rows. */
export interface CsvColumn {
  /** Empty without a header. */
  readonly name: string;
  readonly texts: readonly string[];
  readonly lines: readonly number[];
}

/** A fault in one line. `withTable` adds the file's name. */
export class LineError extends Error {
  override name = 'LineError';
  readonly line: number;
  readonly remedy: string;

  constructor(line: number, cause: string, remedy: string) {
    super(cause);
    this.line = line;
    this.remedy = remedy;
  }
}

export const PROBED_ROWS = 200;

export function cellAt({ texts, lines }: CsvColumn, row: number): Cell {
  return { line: lines[row] ?? 0, text: texts[row] ?? '' };
}

export function onlyRows({ name, texts, lines }: CsvColumn, rows: readonly number[]): CsvColumn {
  if (rows.length === texts.length) return { name, texts, lines };
  return { name, texts: rows.map((row) => texts[row] ?? ''), lines: rows.map((row) => lines[row] ?? 0) };
}

/** What exports write where they have no value. */
export function isGap(text: string): boolean {
  return /^(|[-–—]|null|nan|#?n\/?a|none|undefined|no data|<nil>)$/i.test(text);
}

/** Whether at least half of the first values in a column pass `test`. */
export function holdsMostly({ texts }: CsvColumn, test: (text: string) => boolean): boolean {
  let [values, passed] = [0, 0];
  for (const text of texts) {
    if (text === '' || isGap(text)) continue;
    if (test(text)) passed++;
    if (++values === PROBED_ROWS) break;
  }
  return passed * 2 >= values;
}

/** A file's text inside a message: short, and with control characters escaped. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
