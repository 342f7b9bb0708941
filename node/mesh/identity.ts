import fs from 'node:fs';
import path from 'node:path';
import { generateKeyPair, privateKeyFromRaw } from '@libp2p/crypto/keys';
import type { PrivateKey } from '@libp2p/interface';
import * as z from 'zod';
import { codeOf, messageOf, SettingError } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { replaceSynced } from '../runtime/replace-file.ts';

const FORMAT = 1;

const storedSchema = z.object({
  version: z.literal(FORMAT),
  name: z.string(),
  ed25519: z.string().regex(/^[0-9a-f]{128}$/),
});

/**
 * This agent's key, made at its first start. A key belongs to one name: a data folder that starts under another was
 * most likely cloned with a disk image, and two hosts with one key could vote twice.
 */
export async function loadIdentity(dataDir: string, name: string, log: Log): Promise<PrivateKey> {
  const file = path.join(dataDir, 'identity.json');
  const stored = read(file);
  if (stored?.name === name) return privateKeyFromRaw(Buffer.from(stored.ed25519, 'hex'));

  const key = await generateKeyPair('Ed25519');
  const text = JSON.stringify({ version: FORMAT, name, ed25519: Buffer.from(key.raw).toString('hex') });
  try {
    fs.mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    replaceSynced(file, `${text}\n`);
  } catch (error) {
    const cause = `cannot write ${file} (${codeOf(error) ?? messageOf(error)})`;
    throw new SettingError('dataDir', cause, 'Choose a writable folder on a disk with free space');
  }
  if (stored !== null) {
    log.warn({ dataDir, madeBy: stored.name }, 'the data folder was made under another name; joining as a new host');
  }
  return key;
}

function read(file: string): z.output<typeof storedSchema> | null {
  try {
    return storedSchema.parse(JSON.parse(fs.readFileSync(file, 'utf8')));
  } catch (error) {
    const code = codeOf(error);
    if (code === 'ENOENT') return null;
    if (code !== undefined) {
      throw new SettingError('dataDir', `cannot read ${file} (${code})`, 'Choose a folder that this user owns');
    }
    const remedy = 'Restore it, or delete it to join as a new host';
    throw new SettingError('dataDir', `${file} is damaged, or was written by a newer wattmesh`, remedy);
  }
}
