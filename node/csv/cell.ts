/** One value, with the line that a message about it names. */
export interface Cell {
  readonly line: number;
  readonly text: string;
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

/** What exports write where they have no value. */
export function isGap(text: string): boolean {
  return /^(|[-–—]|null|nan|#?n\/?a|none|undefined|no data)$/i.test(text);
}

/** A file's text inside a message: short, and with control characters escaped. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);
}
