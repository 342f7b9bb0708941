// Parameters of a query, with errors that say what would be right.
import { HttpError } from './route.ts';

/** Milliseconds since 1970, or undefined if it is not given. */
export function timeParameter(query: URLSearchParams, name: string): number | undefined {
  // An unescaped plus sign arrives as a space.
  const text = query.get(name)?.replace(/ (?=\d\d:\d\d$)/, '+');
  if (text === undefined) return undefined;
  const atMs = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[-+]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(atMs))
    throw new HttpError(400, `${name} must be a time with its zone, such as 2026-05-31T08:00:00Z.`);
  return atMs;
}

export function countParameter(query: URLSearchParams, name: string, byDefault: number, most: number): number {
  const count = Number(query.get(name) ?? byDefault);
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  throw new HttpError(400, `${name} must be a whole number from 1 to ${most}.`);
}
