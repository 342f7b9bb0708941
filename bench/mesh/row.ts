/** One line of the result. */
export interface Row {
  readonly measure: string;
  readonly wattmesh: string;
  readonly etcd?: string;
  readonly serf?: string;
  readonly target: string;
  /** Null without a target, or if it refers to a program that is not installed. */
  readonly met: boolean | null;
}

/** `share` of the full durations and counts: 1, or less for a first look. */
export type Part = (share: number) => Promise<Row[]>;

export function formatRows(rows: readonly Row[]): string {
  const verdict = (met: boolean | null): string => (met === null ? '' : met ? 'met' : 'MISSED');
  const header = ['Measure', 'wattmesh', 'etcd', 'Serf', 'Target', 'Result'];
  const body = rows.map((row) => [
    row.measure,
    row.wattmesh,
    row.etcd ?? '',
    row.serf ?? '',
    row.target,
    verdict(row.met),
  ]);
  const widths = header.map((title, i) => Math.max(title.length, ...body.map((cells) => cells[i]?.length ?? 0)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join(' | ')} |`)
    .join('\n');
}
