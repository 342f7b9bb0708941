import fs from 'node:fs';
import { codeOf, messageOf, UserError } from '../model/errors.ts';

/** UTF-8, or UTF-16 with its byte order mark as Windows tools write it; line ends become `\n`. */
function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  const even = bytes.subarray(0, bytes.length & ~1);
  const text =
    mark === 'fffe' ? even.toString('utf16le') : mark === 'feff' ? even.swap16().toString('utf16le') : bytes.toString();
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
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

/** A file that a person wrote. `what` names its kind in errors. */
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
  return decode(bytes);
}
