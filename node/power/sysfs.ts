import fs from 'node:fs';
import { codeOf } from '../model/errors.ts';

/** The kernel's attribute files. `read` and `write` throw system errors, whose codes mean something. */
export interface Sysfs {
  /** The first line. */
  read(file: string): string;
  write(file: string, text: string): void;
  /** Sorted names; none if the folder is missing. */
  list(dir: string): string[];
  /** The code of the error that permissions or a read-only mount would give a write, or null. */
  denial(file: string): string | null;
}

const SYSFS_MAGIC = 0x62656572;
const REWRITE_WAIT_MS = 10;
const page = Buffer.allocUnsafe(4096);

function readOnce(file: string): string {
  const fd = fs.openSync(file, 'r');
  try {
    return page.toString('latin1', 0, fs.readSync(fd, page));
  } finally {
    fs.closeSync(fd);
  }
}

export const sysfs: Sysfs = {
  read(file) {
    let text = readOnce(file);
    // An ordinary file is empty for a moment while another process rewrites it; the kernel's never are.
    for (let waitedMs = 0; text === '' && waitedMs < REWRITE_WAIT_MS; waitedMs++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      text = readOnce(file);
    }
    return (text.split('\n', 1)[0] ?? '').trim();
  },

  write(file, text) {
    // Never creates. Truncates last, so that the reader of an ordinary file always finds a whole first line.
    const fd = fs.openSync(file, fs.constants.O_WRONLY);
    try {
      const length = fs.writeSync(fd, `${text}\n`);
      // The kernel's files claim whole pages, or no size at all.
      if (fs.fstatSync(fd).size % page.length > length) fs.ftruncateSync(fd, length);
    } finally {
      fs.closeSync(fd);
    }
  },

  list(dir) {
    try {
      return fs.readdirSync(dir).sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
    } catch {
      return [];
    }
  },

  denial(file) {
    try {
      fs.accessSync(file, fs.constants.W_OK);
      return null;
    } catch (error) {
      return codeOf(error) ?? 'EIO';
    }
  },
};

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

export function isRealSysfs(root: string): boolean {
  try {
    return fs.statfsSync(root).type === SYSFS_MAGIC;
  } catch {
    return false;
  }
}
