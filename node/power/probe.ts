import path from 'node:path';
import { codeOf } from '../model/errors.ts';
import type { Driver } from './driver.ts';
import type { Sysfs } from './ports.ts';

export interface Refusal {
  readonly file: string;
  readonly code: string;
}

/**
 * Writes each limit's present value back, which changes nothing but shows a lock. The caller holds the data folder.
 * A request is left alone: what it shows may be the kernel's passing limit, which a write would make lasting.
 */
export function probe(files: Sysfs, { knobs }: Pick<Driver, 'knobs'>): Refusal | null {
  for (const { file } of knobs.filter(({ role, steps }) => role === 'limit' && !steps)) {
    try {
      files.write(file, files.read(file));
    } catch (error) {
      return { file, code: codeOf(error) ?? 'EIO' };
    }
  }
  return null;
}

export function probeZone(files: Sysfs, { knobs }: Driver, dir: string): Refusal | null {
  return probe(files, { knobs: knobs.filter(({ file }) => path.dirname(file) === dir) });
}
