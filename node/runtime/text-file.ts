import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { codeOf, messageOf, UserError } from '../model/errors.ts';

/** A guesser such as chardet takes short Windows-1252 for other code pages, and UTF-16 without its mark for 8-bit text. */
function encodingOf(bytes: Buffer): string {
  const start = bytes.subarray(0, 2).toString('hex');
  if (/^(fffe|(?!00)..00)$/.test(start)) return 'utf-16le';
  if (/^(feff|00(?!00)..)$/.test(start)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}

/** Drops the byte order mark. As a stream, it also drops half a character at the end, which appending a line end leaves. */
export function decodeText(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes, { stream: true });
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
  // In pieces, since replacing millions of line ends at once takes twenty times the file's size.
  return decodeText(bytes).replace(/\r[^]{0,4096}\n?/g, (piece) => piece.split(/\r\n?/).join('\n'));
}
