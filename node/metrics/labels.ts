// A series is named by its labels, as Prometheus writes them between braces: job="clicks","task.id"="1".
import { excerpt } from './answer-shape.ts';

export type Labels = ReadonlyMap<string, string>;

const LABEL = /[ \t]*(?:(\w+)|"((?:[^"\\]|\\.)*)")[ \t]*=[ \t]*"((?:[^"\\]|\\.)*)"[ \t]*(?:,[ \t]*|$)/sy;

/** An escape that PromQL lacks keeps its backslash, so that "a\.b" is the pattern that its author meant. */
export function unescapeLabel(text: string): string {
  return text.replace(/\\([\\"'n])/g, (_, character: string) => (character === 'n' ? '\n' : character));
}

export function escapeLabel(text: string): string {
  return text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
}

export function parseLabels(text: string): Labels | null {
  const labels = new Map<string, string>();
  for (let at = 0; at < text.length; at = LABEL.lastIndex) {
    LABEL.lastIndex = at;
    const [, name, quotedName, value] = LABEL.exec(text) ?? [];
    if (value === undefined) return null;
    labels.set(name ?? unescapeLabel(quotedName ?? ''), value.includes('\\') ? unescapeLabel(value) : value);
  }
  return labels;
}

/** As in Prometheus, an empty label is no label. */
export function labelsOf(series: string): Labels {
  return new Map([...(parseLabels(series) ?? [])].filter(([, value]) => value !== ''));
}

export function formatLabels(labels: readonly (readonly [string, string])[]): string {
  return labels
    .filter(([, value]) => value !== '')
    .map(([name, value]) => `${/^\w+$/.test(name) ? name : `"${escapeLabel(name)}"`}="${escapeLabel(value)}"`)
    .join(',');
}

/** For a sentence that names one series of a figure. */
export function describeSeries(key: string, series: string): string {
  return series === '' ? `\`${key}\`` : `\`${key}\` {${excerpt(series)}}`;
}
