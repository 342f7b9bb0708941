// Dates and times of day. `Date.parse` will not do: it guesses at 01/02/2024 and applies this machine's time zone.
import { cellAt, type CsvColumn, LineError, quoted } from './cell.ts';
import { DAY_SECONDS } from '../../model/time.ts';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const CLOCK =
  /(?:^|[\sT,@_]+)(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?(?:([ap])\.?m\.?)?\s?(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?$/i;
/** After the offset: Go's name of the zone and its monotonic clock, or the name that Java or JavaScript adds. */
const AFTER_OFFSET =
  /(?<=:.*[-+]\d\d:?\d\d)(?:\s(?:[A-Za-z]{2,5}|[-+]\d+|\([^)]*\))|\[[\w/+-]+\])?(?:\sm=[-+][\d.]+)?$/;
const ZONE_NAME = /(?<=:.*) (?!UTC|GMT)([A-Z]{3,5})$/;
const COMPACT =
  /^((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(?:[T\s_-]?([01]\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d)(?:[.,]?(\d+))?)?)?)?(?:\.0+)?(\s?[-+A-Z].*)?$/;
const LONGEST = 96;

interface ParsedTimestamp {
  /** Midnight in seconds since 1970, read day first and month first; null where that is no date. Absent without one. */
  readonly midnight?: readonly [number | null, number | null];
  readonly clockSeconds: number;
  /** Such as CEST, where no offset comes with it. */
  readonly zoneName?: string;
}

function midnightOf(year: number, month: number, day: number): number | null {
  const date = new Date(Date.UTC(year < 70 ? year + 2000 : year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() / 1000 : null;
}

function parseDate(text: string): ParsedTimestamp['midnight'] {
  const words = text.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s/i, '').split(/[-/.,\s]+/);
  if (words.length !== 3) return undefined;
  const named = words.findIndex((word) => MONTHS.includes(word.slice(0, 3).toLowerCase()));
  const [a = NaN, b = NaN, c = NaN] = words.map((word, i) =>
    i === named
      ? MONTHS.indexOf(word.slice(0, 3).toLowerCase()) + 1
      : Number(/^(\d{1,4})(st|nd|rd|th)?$/.exec(word)?.[1]),
  );
  if (Number.isNaN(a + b + c)) return undefined;
  if (a > 31) return [midnightOf(a, b, c), midnightOf(a, b, c)];
  const [dayFirst, monthFirst] = [midnightOf(c, b, a), midnightOf(c, a, b)];
  if (named === 0) return [monthFirst, monthFirst];
  return named === 1 || text.includes('.') ? [dayFirst, dayFirst] : [dayFirst, monthFirst];
}

/** `20240531`, `202405311000` or `20240531T100000Z`. */
export function isCompactDate(text: string): boolean {
  // Digits alone end with the milliseconds: longer ones are Unix time.
  return COMPACT.test(text) && !/^(\d{15,16}|\d{18,})$/.test(text);
}

function expanded(text: string): string {
  const [, year, month, day, hours = '00', minutes = '00', seconds = '00', fraction = '0', zone = ''] =
    COMPACT.exec(text) ?? [];
  return year ? `${year}-${month}-${day} ${hours}:${minutes}:${seconds}.${fraction}${zone}` : text;
}

function parseStamp(text: string): ParsedTimestamp | null {
  if (text.length > LONGEST) return null;
  const spelled = expanded(text);
  const stamp = parseDateAndClock(spelled);
  if (stamp !== null) return stamp;
  const bare = spelled.replace(AFTER_OFFSET, '');
  const zoneName = ZONE_NAME.exec(bare)?.[1];
  if (zoneName === undefined) return bare === spelled ? null : parseDateAndClock(bare);
  const local = parseDateAndClock(bare.replace(ZONE_NAME, ''));
  return local && { ...local, zoneName };
}

function parseDateAndClock(text: string): ParsedTimestamp | null {
  const clock = CLOCK.exec(text);
  const [, hours = '0', minutes = '0', seconds = '0', half, sign = '+', zoneHours = '0', zoneMinutes = '0'] =
    clock ?? [];
  const hour = half === undefined ? Number(hours) : (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  const zoneSeconds = (sign === '-' ? -60 : 60) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const clockSeconds = hour * 3600 + Number(minutes) * 60 + Number(seconds.replace(',', '.')) - zoneSeconds;
  if (clock?.index === 0) return { clockSeconds };
  const midnight = parseDate(text.slice(0, clock?.index));
  return midnight === undefined || hour > 24 ? null : { midnight, clockSeconds };
}

export function isTimestamp(text: string): boolean {
  return parseStamp(text) !== null;
}

/** Times of day alone: a step back of more than half a day has passed midnight. */
function unwrapMidnights(stamps: readonly ParsedTimestamp[]): number[] {
  let days = 0;
  return stamps.map(({ clockSeconds }, i) => {
    if ((stamps[i - 1]?.clockSeconds ?? 0) - clockSeconds > DAY_SECONDS / 2) days++;
    return days * DAY_SECONDS + clockSeconds;
  });
}

function longestStep(seconds: readonly number[]): number {
  return seconds.reduce((longest, at, i) => Math.max(longest, Math.abs(at - (seconds[i - 1] ?? at))), 0);
}

/** Seconds from any origin, one for each row. A time without a zone is taken as UTC. */
export function readTimestamps(column: CsvColumn): number[] {
  const refuse = (row: number, fault: string, remedy: string): LineError => {
    const { line, text } = cellAt(column, row);
    return new LineError(line, `${quoted(text)} ${fault}`, remedy);
  };
  const notATime = (row: number): LineError =>
    refuse(row, 'is not a time like the others', 'Write it as 2024-05-31 23:59:00');
  const first = parseStamp(column.texts[0] ?? '');
  const dated = first?.midnight !== undefined;
  const stamps = column.texts.map((text, row) => {
    const stamp = parseStamp(text);
    if (stamp === null || (stamp.midnight !== undefined) !== dated) throw notATime(row);
    // A name does not tell the offset: there are three ISTs.
    if (stamp.zoneName !== first?.zoneName)
      throw refuse(row, 'is in another zone than the first time', 'Export in UTC, or with offsets such as +0200');
    return stamp;
  });
  if (!dated) return unwrapMidnights(stamps);

  const read = (order: 0 | 1): number[] => stamps.map((stamp) => (stamp.midnight?.[order] ?? NaN) + stamp.clockSeconds);
  const [dayFirst, monthFirst] = [read(0), read(1)];
  const [dayFault, monthFault] = [dayFirst.findIndex(Number.isNaN), monthFirst.findIndex(Number.isNaN)];
  if (dayFault >= 0 && monthFault >= 0) throw notATime(Math.max(dayFault, monthFault));
  if (dayFault >= 0 || monthFault >= 0) return dayFault >= 0 ? monthFirst : dayFirst;

  const shift = (i: number): number => (dayFirst[i] ?? 0) - (monthFirst[i] ?? 0);
  const differing = stamps.findIndex((_, i) => shift(i) !== shift(0));
  // The wrong order tears a series that runs through midnight apart by a month.
  if (differing < 0 || longestStep(dayFirst) < DAY_SECONDS) return dayFirst;
  if (longestStep(monthFirst) < DAY_SECONDS) return monthFirst;
  throw refuse(differing, 'may start with the day or the month', 'Write dates as 2024-05-31');
}
