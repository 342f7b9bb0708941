import { cacheFileSchema, faultOf } from '../control/cache-file.ts';
import type { CacheFileAnswer } from '../api/cache-answer.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { nearest } from '../model/nearest.ts';
import { readTextFile } from '../runtime/text-file.ts';
import { printable } from '../runtime/table.ts';

/** The export of a thousand hosts with full caches. */
const MAX_FILE_BYTES = 16 << 20;
const REMEDY = 'Nothing was imported; give a file that `wattmesh cache export` wrote';

function parseFile(file: string): CacheFileAnswer {
  const text = readTextFile(file, 'cache file', MAX_FILE_BYTES);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UserError(printable(`${file} is not JSON: ${messageOf(error)}`), REMEDY);
  }
  const { data, error } = cacheFileSchema.safeParse(json);
  if (error) throw new UserError(printable(`${file}: ${faultOf(error)}`), REMEDY);
  return data;
}

/** What is to be imported: the file's entries, or those of `host`, under the name `to` if that is given. */
export function readCacheFile(file: string, { host, to }: { host?: string; to?: string }): CacheFileAnswer {
  const whole = parseFile(file);
  const hosts = [...new Set(whole.entries.map((entry) => entry.host))];
  if (hosts.length === 0) throw new UserError(`${file} has no entries`, 'Export again once a host has set caps');
  if (host !== undefined && !hosts.includes(host)) {
    const remedy = `Name a host that it has, such as ${nearest(host, hosts) ?? hosts[0] ?? ''}`;
    throw new UserError(printable(`${file} has no entry of ${host}`), printable(remedy));
  }
  if (to !== undefined && host === undefined && hosts.length > 1)
    throw new UserError(`${file} has entries of ${hosts.length} hosts`, 'Say with --host whose entries --to means');
  const chosen = whole.entries.filter((entry) => entry.host === (host ?? entry.host));
  return { ...whole, entries: chosen.map((entry) => ({ ...entry, host: to ?? entry.host })) };
}
