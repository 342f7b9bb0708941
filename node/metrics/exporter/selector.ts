// A metric's name with PromQL's label matchers: name{a="x", b!="y", c=~"p.*", d!~"q"}. A name with other
// characters than Prometheus 2 allowed stands in quotes, a metric's inside the braces: {"records.in", "task.id"="1"}.
import { escapePattern, fillHost } from '../host-name.ts';
import { type Labels, unescapeLabel } from '../labels.ts';

export interface Selector {
  readonly name: string;
  /** It has a name that an exporter would write with underscores, unless asked not to. */
  readonly needsUtf8?: boolean;
  matches(labels: Labels): boolean;
}

const PLAIN_NAME = /^[a-zA-Z_:][\w:]*$/;
const SELECTOR = /^\s*([a-zA-Z_:][\w:]*)?\s*(?:\{(.*)\}\s*)?$/s;
const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60`;
/** A label with an operator and a value, or the metric's name alone. */
const MATCHER = new RegExp(
  String.raw`\s*(?:([a-zA-Z_]\w*|${STRING})\s*(=~|!~|!=|=)\s*)?(${STRING})\s*(?:,\s*|$)`,
  'sy',
);

function unquote(text: string): string {
  if (text.startsWith('`')) return text.slice(1, -1);
  return /^["']/.test(text) ? unescapeLabel(text.slice(1, -1)) : text;
}

function patternOf(source: string): RegExp {
  const [, ignoreCase, rest = source] = /^(\(\?i\))?(.*)$/s.exec(source) ?? [];
  // Compiled alone first, since "a)|(b" would pass inside the group.
  return new RegExp(`^(?:${new RegExp(rest).source})$`, ignoreCase ? 'si' : 's');
}

/** `$host` in a label's value stands for `host`, as plain text. Throws a SyntaxError that says where it stopped. */
export function parseSelector(text: string, host: string): Selector {
  const [, plainName, body = ''] = SELECTOR.exec(text) ?? [];
  const names = plainName === undefined ? [] : [plainName];
  let needsUtf8 = false;

  const tests: ((labels: Labels) => boolean)[] = [];
  const matchers = body.trim();
  for (let at = 0; at < matchers.length; at = MATCHER.lastIndex) {
    MATCHER.lastIndex = at;
    const [, labelText = '__name__', operator = '=', valueText] = MATCHER.exec(matchers) ?? [];
    if (valueText === undefined) throw new SyntaxError(`expected label="value" at ${matchers.slice(at, at + 40)}`);
    const [label, isPattern] = [unquote(labelText), operator.endsWith('~')];
    const value = fillHost(unquote(valueText), isPattern ? escapePattern(host) : host);
    if (label === '__name__') {
      if (operator !== '=') throw new SyntaxError("a metric's name must be given in full");
      names.push(value);
      continue;
    }
    needsUtf8 ||= !PLAIN_NAME.test(label);
    const pattern = isPattern ? patternOf(value) : undefined;
    const wanted = !operator.startsWith('!');
    tests.push((labels) => {
      // As in Prometheus, a label that is absent is empty.
      const actual = labels.get(label) ?? '';
      return (pattern ? pattern.test(actual) : actual === value) === wanted;
    });
  }
  const [name] = names;
  if (!name || names.length > 1) throw new SyntaxError("expected one metric's name, then any labels in braces");
  needsUtf8 ||= !PLAIN_NAME.test(name);
  return { name, needsUtf8, matches: (labels) => tests.every((test) => test(labels)) };
}
