import type { Config } from '../config/schema.ts';
import { readSecretFile } from '../config/secret-file.ts';
import { readMeshSecret } from '../mesh/secret.ts';
import type { Change } from '../runtime/change.ts';
import type { Log } from '../runtime/log.ts';

function readToken({ http: { tokenFile } }: Config, log: Log): string | null {
  return tokenFile === undefined ? null : readSecretFile(tokenFile, 'http.tokenFile', log);
}

/** The token, which a reload reads again, and the mesh's secret, of which it can only say that it has changed. */
export class Secrets {
  token: string | null;
  readonly #meshSecret: Uint8Array;
  readonly #log: Log;

  constructor(config: Config, log: Log) {
    this.token = readToken(config, log);
    this.#meshSecret = readMeshSecret(config.mesh.secretFile);
    this.#log = log;
  }

  prepare(asked: Config): Change {
    const token = readToken(asked, this.#log);
    const sameSecret = Buffer.compare(readMeshSecret(asked.mesh.secretFile), this.#meshSecret) === 0;
    return {
      apply: () => (this.token = token),
      changed: token === this.token ? [] : ['http.tokenFile'],
      pendingRestart: sameSecret ? [] : ['mesh.secretFile'],
    };
  }
}
