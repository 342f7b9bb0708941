import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { codeOf, messageOf, UserError } from '../model/errors.ts';

/** UTF-8, or UTF-16 or Latin-1 as Windows tools write them. Without a byte order mark, a zero byte tells UTF-16. */
function decode(bytes: Buffer): string {
  const start = bytes.subarray(0, 2).toString('hex');
  const even = bytes.subarray(0, bytes.length & ~1);
  if (/^(fffe|(?!00)..00)$/.test(start)) return even.toString('utf16le');
  if (/^(feff|00(?!00)..)$/.test(start)) return even.swap16().toString('utf16le');
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

function readAtMost(file: string, mostBytes: number): Buffer {
  const fd = fs.openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total < mostBytes;) {
      const chunk = Buffer.allocUnsafe(Math.min(1 << 16, mostBytes - total));
      const length = fs.readSync(fd, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
    return Buffer.concat(chunks);
  } finally {
    fs.closeSync(fd);
  }
}

const READ_ERRORS: Record<string, [cause: string, remedy: string]> = {
  ENOENT: ['does not exist', 'Check the path'],
  EACCES: ['may not be read by this user', 'Run as root, or change its permissions'],
  EISDIR: ['is a folder', 'Name the file in it'],
};

/** A file that a person wrote. `what` names its kind in errors. Line ends become `\n`. */
export function readTextFile(file: string, what: string, maxBytes: number): string {
  let bytes: Buffer;
  try {
    bytes = readAtMost(file, maxBytes + 1);
  } catch (error) {
    const [cause, remedy] = READ_ERRORS[codeOf(error) ?? ''] ?? [
      `cannot be read: ${messageOf(error)}`,
      'Check the path',
    ];
    throw new UserError(`The ${what} ${file} ${cause}`, remedy);
  }
  if (bytes.length > maxBytes) {
    throw new UserError(
      `The ${what} ${file} is larger than ${maxBytes / 2 ** 20} MiB`,
      'Check that it is the right file',
    );
  }
  return decode(bytes)
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n');
}
