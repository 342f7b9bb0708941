import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { wattsSchema } from '../model/bounds.ts';
import { codeOf, messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { replaceSynced } from '../runtime/replace-file.ts';
import type { Bounds } from './power.ts';

export const NO_BOUNDS: Bounds = { allowanceWatts: null, ceilingWatts: null };

const fileSchema = z.object({
  version: z.literal(1),
  allowanceWatts: wattsSchema.nullable(),
  ceilingWatts: wattsSchema.nullable(),
});

/** The allowance and the ceiling, which outlive the agent. The file exists only while there is one of them. */
export class BoundsFile {
  readonly #file: string;

  constructor(dataDir: string) {
    this.#file = path.join(dataDir, 'bounds.json');
  }

  get exists(): boolean {
    return fs.existsSync(this.#file);
  }

  load(log: Pick<Log, 'error'>): Bounds {
    try {
      const { allowanceWatts, ceilingWatts } = fileSchema.parse(JSON.parse(fs.readFileSync(this.#file, 'utf8')));
      return { allowanceWatts, ceilingWatts };
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return NO_BOUNDS;
      const outcome = 'The leader will send the allowance again; set a ceiling again if there was one';
      log.error({ cause: messageOf(error) }, `${this.#file} cannot be read. ${outcome}`);
      return NO_BOUNDS;
    }
  }

  /** Returns once they are on the disk. */
  save(bounds: Bounds): void {
    if (bounds.allowanceWatts === null && bounds.ceilingWatts === null) fs.rmSync(this.#file, { force: true });
    else replaceSynced(this.#file, `${JSON.stringify({ version: 1, ...bounds })}\n`);
  }
}
