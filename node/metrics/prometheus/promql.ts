import { escapePattern, fillHost, HOST_MARK } from '../host-name.ts';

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

export const STAMP_LABEL = 'wattmesh_stamp';

/** Each series twice: as it is, and labelled with its sample's time as the value. One query sees one state of both. */
export function withStamps(query: string): string {
  return `(${query}) or label_replace(timestamp(${query}), "${STAMP_LABEL}", "1", "", "")`;
}
