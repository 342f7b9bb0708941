import { codeOf } from '../model/errors.ts';
import type { Sysfs } from './ports.ts';

/** A limit that did not take a value. */
export class WriteFailure extends Error {
  override name = 'WriteFailure';
  /** An errno, or `IGNORED` for a write that succeeded and changed nothing, as kernel 6.1 lets happen. */
  readonly code: string;

  constructor(file: string, code: string, detail: string = code) {
    super(`writing ${file} gave ${detail}`);
    this.code = code;
  }
}

/** A write to it is one request among several and shows only later. The journal records nothing but the name. */
function takesRequests(file: string): boolean {
  return file.endsWith('/scaling_max_freq');
}

/** Whether `error` means that all of a cpufreq policy's CPUs are offline. It keeps its request meanwhile. */
export function isOffline(file: string, error: unknown): boolean {
  return takesRequests(file) && codeOf(error) === 'EBUSY';
}

export function writeLimit(files: Sysfs, file: string, text: string): void {
  try {
    files.write(file, text);
  } catch (error) {
    throw new WriteFailure(file, codeOf(error) ?? 'EIO');
  }
}

/**
 * Replaces our value, which reads as `held`, and throws if it stays: it would pass for another writer's, and so become
 * the original. A request cannot be read back, since a lower one may hide it.
 */
export function writeOriginal(files: Sysfs, file: string, original: string, held: string | null): void {
  writeLimit(files, file, original);
  if (held !== null && held !== original && !takesRequests(file) && files.read(file) === held)
    throw new WriteFailure(file, 'IGNORED', `no error, but it still holds ${held}`);
}
