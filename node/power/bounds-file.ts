import path from 'node:path';
import * as z from 'zod';
import { wattsSchema } from '../model/bounds.ts';
import { messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import type { Disk } from './ports.ts';
import type { Bounds } from './power.ts';

export const NO_BOUNDS: Bounds = { allowanceWatts: null, ceilingWatts: null };

const fileSchema = z.object({
  version: z.literal(1),
  allowanceWatts: wattsSchema.nullable(),
  ceilingWatts: wattsSchema.nullable(),
});

/** The allowance and the ceiling, which outlive the agent. The file exists only while there is one of them. */
export class BoundsFile {
  readonly #disk: Disk;
  readonly #file: string;

  constructor(disk: Disk, dataDir: string) {
    this.#disk = disk;
    this.#file = path.join(dataDir, 'bounds.json');
  }

  get exists(): boolean {
    return this.#disk.exists(this.#file);
  }

  load(log: Pick<Log, 'error'>): Bounds {
    try {
      const text = this.#disk.read(this.#file);
      if (text === null) return NO_BOUNDS;
      const { allowanceWatts, ceilingWatts } = fileSchema.parse(JSON.parse(text));
      return { allowanceWatts, ceilingWatts };
    } catch (error) {
      const outcome = 'The leader will send the allowance again; set a ceiling again if there was one';
      log.error({ cause: messageOf(error) }, `${this.#file} cannot be read. ${outcome}`);
      return NO_BOUNDS;
    }
  }

  /** Returns once they are on the disk. */
  save(bounds: Bounds): void {
    if (bounds.allowanceWatts === null && bounds.ceilingWatts === null) this.#disk.remove(this.#file);
    else this.#disk.replace(this.#file, `${JSON.stringify({ version: 1, ...bounds })}\n`);
  }
}
