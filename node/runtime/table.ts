export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => string;
  /** Figures are aligned to the right. */
  readonly figure?: boolean;
}

/** Unknown shows as a dash, never as zero. */
export function formatFigure(value: number | null, decimals = 0, unit = ''): string {
  return value === null ? '-' : `${value.toFixed(decimals)}${unit}`;
}

/** Text from other hosts must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

export function formatTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string {
  const padded = columns.map(({ title, cell, figure }) => {
    const cells = [title, ...rows.map((row) => printable(cell(row)))];
    const width = Math.max(...cells.map(({ length }) => length));
    return cells.map((text) => (figure ? text.padStart(width) : text.padEnd(width)));
  });
  const line = (index: number): string => padded.map((cells) => cells[index]).join('  ');
  return Array.from({ length: rows.length + 1 }, (_, index) => line(index).trimEnd()).join('\n');
}

/** Whether what is written to it can be drawn over. */
export function canRedraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}
