import fs from 'node:fs';
import { codeOf, messageOf, SettingError } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { decodeText } from '../runtime/text-file.ts';

const MOST_BYTES = 4096;
const READABLE_BY_OTHERS = 0o004;

/**
 * The one value in a file that holds a secret, without a byte order mark or surrounding white space.
 * `key` is the setting that names the file. No error or warning quotes the contents.
 */
export function readSecretFile(file: string, key: string, log?: Log): string {
  const refuse = (cause: string, remedy: string): SettingError => new SettingError(key, `${file} ${cause}`, remedy);
  const create = 'Make one with `wattmesh keygen`, or copy it from a host of the cluster';
  let stats: fs.Stats;
  let bytes: Buffer | null = null;
  try {
    stats = fs.statSync(file);
    if (stats.isFile() && stats.size <= MOST_BYTES) bytes = fs.readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw refuse('does not exist', create);
    throw refuse(`cannot be read (${codeOf(error) ?? messageOf(error)})`, 'Run as a user who may read it');
  }
  if (bytes === null) {
    throw refuse(stats.isFile() ? `is larger than ${MOST_BYTES} bytes` : 'is not a file', 'Check the path');
  }

  const secret = decodeText(bytes).trim();
  if (secret === '') throw refuse('is empty', create);
  if (/[\r\n]/.test(secret)) throw refuse('has more than one line', 'Leave only the secret in it');
  if ((stats.mode & READABLE_BY_OTHERS) !== 0) {
    log?.warn({ file, setting: key }, 'every user of this host can read this secret; run chmod 600 on it');
  }
  return secret;
}
