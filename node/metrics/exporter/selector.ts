// A metric's name with PromQL's label matchers: name{a="x", b!="y", c=~"p.*", d!~"q"}.
import { escapePattern, fillHost } from '../host-name.ts';

export type Labels = ReadonlyMap<string, string>;

export interface Selector {
  readonly name: string;
  matches(labels: Labels): boolean;
}

const NAME = /^\s*([a-zA-Z_:][\w:]*)\s*(?:\{(.*)\}\s*)?$/s;
const MATCHER =
  /\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)\s*(?:,\s*|$)/sy;

/** An escape that PromQL lacks keeps its backslash, so that "a\.b" is the pattern that its author meant. */
export function unescapeLabel(text: string): string {
  return text.replace(/\\([\\"'n])/g, (_, character: string) => (character === 'n' ? '\n' : character));
}

function patternOf(source: string): RegExp {
  const [, ignoreCase, rest = source] = /^(\(\?i\))?(.*)$/s.exec(source) ?? [];
  // Compiled alone first, since "a)|(b" would pass inside the group.
  return new RegExp(`^(?:${new RegExp(rest).source})$`, ignoreCase ? 'si' : 's');
}

/** `$host` in a label's value stands for `host`, as plain text. Throws a SyntaxError that says where it stopped. */
export function parseSelector(text: string, host: string): Selector {
  const [, name, body = ''] = NAME.exec(text) ?? [];
  if (name === undefined) throw new SyntaxError("expected a metric's name, then any labels in braces");

  const tests: ((labels: Labels) => boolean)[] = [];
  const matchers = body.trim();
  for (let at = 0; at < matchers.length; at = MATCHER.lastIndex) {
    MATCHER.lastIndex = at;
    const [, label, operator = '', double, single, raw] = MATCHER.exec(matchers) ?? [];
    if (label === undefined) throw new SyntaxError(`expected label="value" at ${matchers.slice(at, at + 40)}`);
    const isPattern = operator.endsWith('~');
    const value = fillHost(raw ?? unescapeLabel(double ?? single ?? ''), isPattern ? escapePattern(host) : host);
    const pattern = isPattern ? patternOf(value) : undefined;
    const wanted = !operator.startsWith('!');
    tests.push((labels) => {
      // As in Prometheus, a label that is absent is empty.
      const actual = labels.get(label) ?? '';
      return (pattern ? pattern.test(actual) : actual === value) === wanted;
    });
  }
  return { name, matches: (labels) => tests.every((test) => test(labels)) };
}
