// Picks series from a page of Prometheus or OpenMetrics text. A page can have many thousands of lines and is read every
// interval, so the bytes are searched for the metric's name, and only the lines that start with it are decoded.
import { type Labels, type Selector, unescapeLabel } from './selector.ts';

export interface Sample {
  /** The text between the braces, which tells one series of the metric from another. */
  readonly series: string;
  readonly value: number;
  /** The exporter's wall clock, if the line has a timestamp. */
  readonly stampMs: number | null;
}

const [NEWLINE, SPACE, TAB, BRACE] = [0x0a, 0x20, 0x09, 0x7b];
const BOM = Buffer.from('\uFEFF');
const MOST_LINE_BYTES = 65_536;
const MOST_SERIES = 20_000;

/** What follows the name: labels, value, timestamp, and an OpenMetrics exemplar. */
const LINE =
  /^[ \t]*(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*)\}[ \t]*)?(\S+)(?:[ \t]+(-?[\d.]+(?:e\+?\d+)?))?(?:[ \t]+#.*|\s*)$/s;
const LABEL = /[ \t]*(?:(\w+)|"((?:[^"\\]|\\.)*)")[ \t]*=[ \t]*"((?:[^"\\]|\\.)*)"[ \t]*(?:,[ \t]*|$)/sy;
const VALUE = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)$/i;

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

/** Prometheus text counts milliseconds and OpenMetrics seconds. As milliseconds, 1e11 was in 1973. */
function stampMsOf(text: string | undefined): number | null {
  const stamp = Number(text);
  if (!Number.isFinite(stamp)) return null;
  return stamp < 1e11 ? stamp * 1000 : stamp;
}

function startsLine(page: Buffer, at: number): boolean {
  let before = at - 1;
  while (page[before] === SPACE || page[before] === TAB) before--;
  return before < 0 || page[before] === NEWLINE || (before === BOM.length - 1 && BOM.equals(page.subarray(0, 3)));
}

/** Reads one selector's series from page after page. */
export class SeriesPicker {
  readonly #selector: Selector;
  readonly #name: Buffer;
  /** Whether each series of the last page matched. Series seldom change, so labels are seldom parsed. */
  #verdicts = new Map<string, boolean>();

  constructor(selector: Selector) {
    this.#selector = selector;
    this.#name = Buffer.from(selector.name);
  }

  /** Throws a SyntaxError if a line of this metric is broken, since a sum without it would be wrong. */
  pick(page: Buffer): Sample[] {
    const samples: Sample[] = [];
    const verdicts = new Map<string, boolean>();
    for (const line of this.#lines(page)) {
      const [, labelText = '', value = '', stamp] = LINE.exec(line) ?? [];
      const series = labelText.trim();
      if (!VALUE.test(value)) throw this.#error('has a line that is not Prometheus text');
      if (verdicts.has(series)) throw this.#error('has the same series twice');
      if (verdicts.size === MOST_SERIES) throw this.#error(`has more than ${MOST_SERIES} series`);
      const matches = this.#verdicts.get(series) ?? this.#matches(series);
      verdicts.set(series, matches);
      if (matches)
        samples.push({
          series,
          value: Number.isFinite(Number(value)) ? Number(value) : NaN,
          stampMs: stampMsOf(stamp),
        });
    }
    this.#verdicts = verdicts;
    return samples;
  }

  /** The rest of each line that starts with the name. */
  *#lines(page: Buffer): Generator<string> {
    for (let at = page.indexOf(this.#name); at >= 0;) {
      const rest = at + this.#name.length;
      const newline = page.indexOf(NEWLINE, rest);
      const end = newline < 0 ? page.length : newline;
      const next = page[rest];
      if ((next === BRACE || next === SPACE || next === TAB) && startsLine(page, at)) {
        if (end - rest > MOST_LINE_BYTES) throw this.#error('has a line of more than 64 KiB');
        yield page.toString('utf8', rest, end);
      }
      at = page.indexOf(this.#name, end);
    }
  }

  #matches(series: string): boolean {
    const labels = parseLabels(series);
    if (labels === null) throw this.#error('has labels that are not Prometheus text');
    return this.#selector.matches(labels);
  }

  #error(cause: string): SyntaxError {
    return new SyntaxError(`the metric ${this.#selector.name} ${cause}`);
  }
}
