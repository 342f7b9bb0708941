// Whether entries from a file suit the hosts that they are for.
import * as z from 'zod';
import type { Gathered } from '../consensus/calls.ts';
import { cacheEntrySchema, type CacheEntry } from '../control/cache.ts';
import { HttpError } from '../api/route.ts';

export const hardwareSchema = cacheEntrySchema.pick({ cpu: true, wattsOrigin: true });
export type HardwareIdentity = z.infer<typeof hardwareSchema>;

const FORCE = 'or force the import (--force, or ?force=true)';
const cpuName = ({ cpu }: HardwareIdentity): string => cpu ?? 'an unknown CPU';
const refusal = (cause: string, remedy: string): HttpError =>
  new HttpError(409, `Nothing was imported: ${cause}. ${remedy}.`);

/** The entries as they are to be committed. One that does not suit its host refuses them all. */
export function fitToHosts(
  entries: readonly CacheEntry[],
  { answers, missing }: Gathered<HardwareIdentity>,
  force: boolean,
): { entries: CacheEntry[]; warnings: string[] } {
  const warnings = new Set<string>();
  const doubt = (cause: string, remedy: string): void => {
    if (!force) throw refusal(cause, `${remedy}, ${FORCE}`);
    warnings.add(`${cause}.`);
  };
  const fit = (entry: CacheEntry): CacheEntry => {
    const { host, wattsOrigin } = entry;
    const hardware = answers.get(host);
    if (!hardware) {
      const reason = missing.find((each) => each.host === host)?.reason ?? 'it was not asked';
      doubt(`${host} did not say which CPU and meter it has (${reason})`, 'Start or upgrade its agent');
      return entry;
    }
    if (hardware.wattsOrigin !== wattsOrigin) {
      const cause = `${host} has ${hardware.wattsOrigin} watts, and its entry has ${wattsOrigin} ones`;
      throw refusal(cause, 'A curve does not carry over to another kind of meter; let the host learn its own');
    }
    if (hardware.cpu !== entry.cpu)
      doubt(`${host} has ${cpuName(hardware)}, and its entry is of ${cpuName(entry)}`, 'Let the host learn its own');
    // A host recalls only entries that name its CPU.
    return { ...entry, cpu: hardware.cpu };
  };
  return { entries: entries.map(fit), warnings: [...warnings] };
}
