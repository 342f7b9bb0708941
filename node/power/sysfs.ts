import path from 'node:path';
import { codeOf } from '../model/errors.ts';
import type { Sysfs } from './ports.ts';

export function readText(files: Sysfs, file: string): string | null {
  try {
    return files.read(file);
  } catch {
    return null;
  }
}

export function readNumber(files: Sysfs, file: string): number | null {
  const text = readText(files, file);
  return text !== null && /^-?\d+$/.test(text) ? Number(text) : null;
}

/** The code of the error that reading gives, or null if it gives a value. */
export function readFailure(files: Sysfs, file: string): string | null {
  try {
    return files.read(file) === '' ? 'ENODATA' : null;
  } catch (error) {
    return codeOf(error) ?? 'EIO';
  }
}

/** A limit's first word as a number. The kernel's two ways of saying "none", `max` and -1, are Infinity. */
export function parseLimit(text: string): number | null {
  const word = text.split(' ', 1)[0] ?? '';
  if (word === 'max' || word === '-1') return Infinity;
  return /^\d+$/.test(word) ? Number(word) : null;
}

export interface LimitValue {
  readonly text: string;
  readonly value: number;
}

export function readLimit(files: Sysfs, file: string): LimitValue {
  const text = files.read(file);
  const value = parseLimit(text);
  if (value === null) throw new Error(`${file} holds ${JSON.stringify(text)}, which is not a limit`);
  return { text, value };
}

/** Empty if the file cannot be read. */
export function readProc(files: Sysfs, procRoot: string, name: string): string {
  try {
    return files.readAll(path.join(procRoot, name));
  } catch {
    return '';
  }
}
