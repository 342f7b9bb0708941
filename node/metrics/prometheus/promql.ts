import { BUCKET_SUFFIX } from '../buckets.ts';
import { escapePattern, fillHost, HOST_MARK } from '../host-name.ts';
import { PUSH_TIME } from '../pushgateway.ts';

/** A comment, or a string with any pattern operator before it, or a stray quote, or a `$host` outside them all. */
const TOKEN = new RegExp(
  String.raw`#.*|([=!]~\s*)?("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\x60[^\x60]*\x60)|["'\x60]|${HOST_MARK.source}`,
  'g',
);

function fillString(literal: string, text: string): string {
  // A string in backticks has no escapes, so it could not hold every name.
  if (literal.startsWith('`')) return JSON.stringify(fillHost(literal.slice(1, -1), text));
  const escaped = JSON.stringify(text).slice(1, -1);
  return fillHost(literal, literal.startsWith('"') ? escaped : escaped.replaceAll('\\"', '"').replaceAll("'", "\\'"));
}

/** Puts `host` where a string says `$host`, so that it is plain text there, in a pattern too. Throws a SyntaxError. */
export function fillQuery(query: string, host: string): string {
  return query.replace(TOKEN, (token, operator: string | undefined, literal: string | undefined) => {
    if (literal !== undefined) return (operator ?? '') + fillString(literal, operator ? escapePattern(host) : host);
    if (token.startsWith('#')) return '';
    throw new SyntaxError(token.startsWith('$') ? '$host stands outside quotes' : `a ${token} is never closed`);
  });
}

/** The function, if any, by which the query makes a rate of a counter. */
export function rateFunctionIn(query: string): string | undefined {
  return /(?<![\w:])(i?rate|increase|i?delta|deriv)\s*\(/.exec(query.replace(TOKEN, ''))?.[1];
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const BRACES = String.raw`\{(?:${STRING}|[^"'}])*\}`;
const RANGE = String.raw`\[[^\]]*\]`;
/** What can hold a name that is no metric's, and last a selector with its modifiers. */
const TERM = new RegExp(
  [
    STRING,
    RANGE,
    String.raw`\d[\w.]*`,
    String.raw`(?:by|without|on|ignoring|group_left|group_right)\s*\((?:${STRING}|[^"')])*\)`,
    String.raw`[\w:]+(?=\s*\(|\s+(?:by|without)\s*\()`,
    // The last five are MetricsQL's.
    String.raw`(?:and|or|unless|bool|offset|atan2|group_left|group_right|inf|nan|default|if|ifnot|limit|keep_metric_names)(?![\w:])`,
    String.raw`([a-z_:][\w:.]*(?:\s*${BRACES})?|${BRACES})(?:\s*${RANGE})?(\s*offset\s+-?\w+)?`,
  ].join('|'),
  'gi',
);

const PLAIN_SELECTOR = new RegExp(String.raw`^\s*([a-z_:][\w:]*)(\s*${BRACES})?\s*$`, 'i');

/** A histogram has no series of its own name. So a plain selector is made to match the buckets too. */
export function withBuckets(query: string): string {
  const [, name, labels = ''] = PLAIN_SELECTOR.exec(query) ?? [];
  return name === undefined || name.endsWith(BUCKET_SUFFIX) ? query : `${query} or ${name}${BUCKET_SUFFIX}${labels}`;
}

/** Whether the query's result is still buckets, and no figure made of them. */
export function givesBuckets(query: string): boolean {
  const bare = query.replace(TOKEN, '');
  return new RegExp(String.raw`${BUCKET_SUFFIX}\b`).test(bare) && !/\bhistogram_\w+\s*\(/.test(bare);
}

/** timestamp() drops the metric's name, and fails if two series then look alike. */
function namesOneMetric(selector: string): boolean {
  const bare = selector.replace(new RegExp(STRING, 'g'), '""');
  return !bare.startsWith('{') || /[{,]\s*(?:__name__\s*=\s*)?""\s*[,}]/.test(bare);
}

/** The selectors whose samples date a query that has been through `fillQuery`. */
export function selectorsIn(query: string): string[] {
  const found = [...query.matchAll(TERM)].flatMap(([, selector, offset]) =>
    selector !== undefined && (selector === query.trim() || namesOneMetric(selector)) ? { selector, offset } : [],
  );
  // One with an offset is old on purpose, so it counts only if there is nothing newer.
  const current = found.filter(({ offset }) => offset === undefined);
  return [...new Set((current.length > 0 ? current : found).map(({ selector, offset = '' }) => selector + offset))];
}

/** Marks the series that `withStamps` adds. Its value is `PUSH_TIME`, or the number of a selector. */
export const STAMP_LABEL = 'wattmesh_stamp';

/**
 * The query's series, and as values the times of the samples that they come from, and of any pushes that brought those.
 * One query sees one state of them all.
 */
export function withStamps(query: string): string {
  const marked = (series: string, mark: string): string =>
    `label_replace(${series}, "${STAMP_LABEL}", "${mark}", "", "")`;
  const stamps = selectorsIn(query).flatMap((selector, index) => [
    marked(`timestamp(${selector})`, String(index + 1)),
    marked(`${PUSH_TIME} and on(job, instance) ${selector}`, PUSH_TIME),
    marked(`${PUSH_TIME}{instance=""} and on(job) ${selector}`, PUSH_TIME),
  ]);
  return [`(${query})`, ...stamps].join(' or ');
}
