import { codeOf } from '../model/errors.ts';
import type { Driver } from './driver.ts';
import type { Sysfs } from './ports.ts';

export interface Refusal {
  readonly file: string;
  readonly code: string;
}

/**
 * Writes each limit's present value back, which changes nothing but shows a lock. The caller holds the data folder.
 * A knob that lags is left alone: what it shows may be the kernel's passing limit, which a write would make lasting.
 */
export function probe(files: Sysfs, { knobs }: Driver): Refusal | null {
  for (const { file } of knobs.filter(({ role, lags }) => role === 'limit' && !lags)) {
    try {
      files.write(file, files.read(file));
    } catch (error) {
      return { file, code: codeOf(error) ?? 'EIO' };
    }
  }
  return null;
}
