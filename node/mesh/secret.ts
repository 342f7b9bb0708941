import { readSecretFile } from '../config/secret-file.ts';
import { SettingError } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';

export function readMeshSecret(file: string, log?: Log): Uint8Array {
  const secret = readSecretFile(file, 'mesh.secretFile', log);
  if (/^[0-9a-f]{64}$/i.test(secret)) return Uint8Array.from(Buffer.from(secret, 'hex'));
  const remedy = 'Make one with `wattmesh keygen`, or copy it from a host of the cluster';
  throw new SettingError('mesh.secretFile', `${file} does not hold 64 hex digits`, remedy);
}
