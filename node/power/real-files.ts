import fs from 'node:fs';
import os from 'node:os';
import { codeOf } from '../model/errors.ts';
import { replaceSynced } from '../runtime/replace-file.ts';
import type { Disk, Sysfs } from './ports.ts';

const MOST_BYTES = 1 << 20;
const SYSFS_MAGIC = 0x62656572;
const REWRITE_WAIT_MS = 10;
/** The kernel's work item usually runs within a millisecond; the rest is for a host that is overloaded. */
const REQUEST_WAIT_MS = 200;
const page = Buffer.allocUnsafe(4096);

function block(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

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
      block(1);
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

  isReal(root) {
    try {
      return fs.statfsSync(root).type === SYSFS_MAGIC;
    } catch {
      return false;
    }
  },

  awaitRequests: () => block(REQUEST_WAIT_MS),
  readAll: (file) => fs.readFileSync(file, 'utf8'),
  cpus: os.availableParallelism,
};

export const disk: Disk = {
  read(file) {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats && stats.size > MOST_BYTES) throw new Error('it is larger than 1 MiB');
    return stats ? fs.readFileSync(file, 'utf8') : null;
  },

  overwrite(file, text) {
    const fd = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
    try {
      fs.writeFileSync(fd, text);
    } finally {
      fs.closeSync(fd);
    }
  },

  exists: fs.existsSync,
  replace: replaceSynced,
  remove: (file) => fs.rmSync(file, { force: true }),
  rename: fs.renameSync,
};
