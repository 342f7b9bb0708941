// What follows the digits of a formatted value: `K ops/m`, `Mil`, `mreq/s`, `MiB/s`, `rpm`, `%`, `W`.

export interface Unit {
  readonly powerOfTen: number;
  readonly powerOf1024: number;
  /** What is counted. All words for records are one kind. Null where the value does not say. */
  readonly kind: string | null;
  /** 60 for `ops/m`. Null where the value does not say. */
  readonly perSeconds: number | null;
}

export const NO_UNIT: Unit = { powerOfTen: 0, powerOf1024: 0, kind: null, perSeconds: null };

const POWERS = new Map(
  Object.entries({ µ: -6, μ: -6, m: -3, '%': -2, k: 3, K: 3, M: 6, Mil: 6, G: 9, B: 9, Bil: 9, T: 12, Tri: 12 }),
);
const PERIODS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const RECORDS = String.raw`c|p|rd|wr|io|(?:op|req|request|rec|record|evt|event|msg|message|row|count|read|write)s?`;
const IS_RECORDS = new RegExp(`^(?:${RECORDS})$`, 'i');
// `m` is milli only before a word that is known, so that `moves/s` stays whole. `B` is a billion only before a space.
const SCALE = String.raw`[KMGT]i(?=[Bb])|Mil|Bil|Tri|[kKMGT%]|B(?=\s)|[mµμ](?=(?:${RECORDS}|[Bb])/|[a-z]ps$|W$|Hz$)`;
const RATE = String.raw`([A-Za-z]*?)\s?(?:/\s?|per\s)(s|sec|second|m|min|minute|h|hr|hour|d|day)|([a-z]{1,2}|B)p([smh])`;
// `Msgs/s` is not millions.
const WHOLE_WORD = String.raw`(?!Msgs?\b|Messages?\b)`;
const UNIT = new RegExp(String.raw`^(?:${WHOLE_WORD}(${SCALE}))?\s?(?:${RATE}|(s|secs?|seconds?|W|[Ww]atts?|Hz))?$`);

/** Null if `text` is no unit. A lone `m` or `B` is none: it may be milli, minutes or millions, billions or bytes. */
export function parseUnit(text: string): Unit | null {
  if (text === '') return NO_UNIT;
  const match = UNIT.exec(text);
  if (!match) return null;
  const [, scale = '', word, period, initials, periodInitial, plain] = match;
  const noun = word ?? (/^k?b$/i.test(initials ?? '') ? initials : initials && 'records') ?? plain?.[0]?.toUpperCase();
  const isBinary = /^.i$/.test(scale);
  return {
    powerOfTen: POWERS.get(scale) ?? 0,
    powerOf1024: isBinary ? 'KMGT'.indexOf(scale.charAt(0)) + 1 : 0,
    kind: !noun ? null : IS_RECORDS.test(noun) ? 'records' : noun.replace(/s$/, ''),
    perSeconds: PERIODS[(period ?? periodInitial ?? '').charAt(0)] ?? null,
  };
}
