// A reader's place in each host's events. Hosts' clocks differ and a host may not answer, so one time would not do.
import { createHash } from 'node:crypto';
import { HttpError } from '../../api/route.ts';

const KEY_LENGTH = 6;

/** Names can be long, and a cursor for 1,000 hosts must fit in a URL. */
const keyOf = (host: string): string => createHash('sha256').update(host).digest('base64url').slice(0, KEY_LENGTH);

export interface Cursor {
  /** For a host that has no place of its own. */
  readonly startId: number;
  /** The last id that was given out, by a hash of the host's name. */
  readonly places: Readonly<Record<string, number>>;
}

export function placeOf({ startId, places }: Cursor, host: string): number {
  return places[keyOf(host)] ?? startId;
}

export function formatCursor(startId: number, places: ReadonlyMap<string, number>): string {
  const parts = [...places].map(([host, id]) => keyOf(host) + (id - startId).toString(36));
  return [startId.toString(36), ...parts].join('.');
}

export function parseCursor(text: string): Cursor {
  if (!/^[\da-z]{1,10}(\.[\w-]{6}-?[\da-z]{1,10})*$/.test(text))
    throw new HttpError(400, 'cursor must be one that an earlier answer gave.');
  const [start = '', ...parts] = text.split('.');
  const startId = parseInt(start, 36);
  const places = parts.map(
    (part) => [part.slice(0, KEY_LENGTH), startId + parseInt(part.slice(KEY_LENGTH), 36)] as const,
  );
  return { startId, places: Object.fromEntries(places) };
}
