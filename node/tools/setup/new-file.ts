import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';

const SECRET_BYTES = 32;

export const newSecret = (): string => randomBytes(SECRET_BYTES).toString('hex');

/** Never replaces a file. By default only its owner can read it. */
export function writeNewFile(file: string, text: string, mode = 0o600): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode, flag: 'wx' });
  } catch (error) {
    if (fs.existsSync(file))
      throw new UserError(`${file} exists and was left as it is`, 'Remove it first, or name another file');
    throw new UserError(
      `${file} cannot be written (${codeOf(error) ?? messageOf(error)})`,
      'Run as root, or name another file',
    );
  }
}
