// Picks series from a page of Prometheus or OpenMetrics text. A page can have many thousands of lines and is read every
// interval, so the bytes are searched for the metric's name, and only the lines that start with it are decoded.
import { escapeLabel, parseLabels } from '../labels.ts';
import type { Selector } from './selector.ts';

export interface ExposedSample {
  /** The labels as the page has them, which tells one series of the metric from another. */
  readonly series: string;
  readonly value: number;
  /** The exporter's wall clock, if the line has a timestamp. */
  readonly stampMs: number | null;
}

const [NEWLINE, SPACE, TAB, BRACE, QUOTE] = [0x0a, 0x20, 0x09, 0x7b, 0x22];
const BOM = Buffer.from('\uFEFF');
const MOST_LINE_BYTES = 65_536;
const MOST_SERIES = 20_000;

/** What follows the name: labels, value, timestamp, and an OpenMetrics exemplar. */
const LINE =
  /^[ \t]*(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*)\}[ \t]*)?(\S+)(?:[ \t]+(-?[\d.]+(?:e\+?\d+)?))?(?:[ \t]+#.*|\s*)$/s;
const VALUE = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)$/i;

/** Prometheus text counts milliseconds and OpenMetrics seconds. As milliseconds, 1e11 was in 1973. */
function stampMsOf(text: string | undefined): number | null {
  const stamp = Number(text);
  if (!Number.isFinite(stamp)) return null;
  return stamp < 1e11 ? stamp * 1000 : stamp;
}

/** Where the last byte before `at` is that is not a blank. */
function lastBefore(page: Buffer, at: number): number {
  let before = at - 1;
  while (page[before] === SPACE || page[before] === TAB) before--;
  return before;
}

function startsLine(page: Buffer, at: number): boolean {
  const before = lastBefore(page, at);
  return before < 0 || page[before] === NEWLINE || (before === BOM.length - 1 && BOM.equals(page.subarray(0, 3)));
}

/** For a line that starts as {"name" does. */
function startsQuoted(page: Buffer, at: number): boolean {
  if (page[at - 1] !== QUOTE) return false;
  const brace = lastBefore(page, at - 1);
  return page[brace] === BRACE && startsLine(page, brace);
}

/** Reads one selector's series from page after page. */
export class SeriesPicker {
  readonly #selector: Selector;
  readonly #name: Buffer;
  /** Whether each series of the last page matched. Series seldom change, so labels are seldom parsed. */
  #verdicts = new Map<string, boolean>();

  constructor(selector: Selector) {
    this.#selector = selector;
    this.#name = Buffer.from(escapeLabel(selector.name));
  }

  /**
   * Throws a SyntaxError if a line of this metric is broken, since a sum without it would be wrong. A series that is
   * there twice, as when two rules of the JMX exporter match one bean, counts once, at its higher value.
   */
  pick(page: Buffer): ExposedSample[] {
    const samples = new Map<string, ExposedSample>();
    const verdicts = new Map<string, boolean>();
    for (const line of this.#lines(page)) {
      const [, labelText = '', value = '', stamp] = LINE.exec(line) ?? [];
      const series = labelText.trim();
      if (!VALUE.test(value)) throw this.#error('has a line that is not Prometheus text');
      if (verdicts.size === MOST_SERIES) throw this.#error(`has more than ${MOST_SERIES} series`);
      const matches = this.#verdicts.get(series) ?? this.#matches(series);
      verdicts.set(series, matches);
      if (!matches) continue;
      const [number, twin] = [Number.isFinite(Number(value)) ? Number(value) : NaN, samples.get(series)];
      if (!twin || Number.isNaN(twin.value) || number > twin.value) {
        samples.set(series, { series, value: number, stampMs: stampMsOf(stamp) });
      }
    }
    this.#verdicts = verdicts;
    return [...samples.values()];
  }

  /** Each line of the metric, without the name. */
  *#lines(page: Buffer): Generator<string> {
    for (let at = page.indexOf(this.#name); at >= 0;) {
      const rest = at + this.#name.length;
      const newline = page.indexOf(NEWLINE, rest);
      const end = newline < 0 ? page.length : newline;
      const next = page[rest];
      const isQuoted = next === QUOTE && startsQuoted(page, at);
      if (isQuoted || ((next === BRACE || next === SPACE || next === TAB) && startsLine(page, at))) {
        if (end - rest > MOST_LINE_BYTES) throw this.#error('has a line of more than 64 KiB');
        const line = page.toString('utf8', rest, end);
        if (!isQuoted) yield line;
        // Before an equals sign, it is a label of another metric.
        else if (!/^"[ \t]*=/.test(line)) yield line.replace(/^"[ \t]*,?/, '{');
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
