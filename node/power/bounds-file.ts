import * as z from 'zod';
import { wattsSchema } from '../model/bounds.ts';
import { messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { copiesOf, type GateFolders } from './folders.ts';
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
  readonly #spareFile: string | undefined;

  constructor(disk: Disk, folders: GateFolders) {
    this.#disk = disk;
    [this.#file = '', this.#spareFile] = copiesOf(folders, 'bounds.json');
  }

  get exists(): boolean {
    return this.durable || (this.#spareFile !== undefined && this.#disk.exists(this.#spareFile));
  }

  /** Whether there is a copy that outlasts a boot. */
  get durable(): boolean {
    return this.#disk.exists(this.#file);
  }

  /** `saved` is what would outlast a boot. `asked` is null if there were bounds, and no copy tells which. */
  load(log: Pick<Log, 'error' | 'warn'>): { saved: Bounds; asked: Bounds | null } {
    const saved = this.#read(this.#file, log);
    if (saved) {
      this.#saveSpare(saved);
      return { saved, asked: saved };
    }
    const spare = this.#spareFile === undefined ? null : this.#read(this.#spareFile, log);
    // Nothing tells an emptied data folder from one whose bounds an older release has lifted, so the safer is assumed.
    if (spare) log.warn(spare, 'Keeping the bounds of the second copy. `wattmesh restore --unbound` lifts them');
    return { saved: NO_BOUNDS, asked: spare ?? (this.exists ? null : NO_BOUNDS) };
  }

  /** Returns once they are on the disk. */
  save(bounds: Bounds): void {
    this.#saveSpare(bounds);
    this.#write(this.#file, bounds);
  }

  #saveSpare(bounds: Bounds): void {
    if (this.#spareFile === undefined) return;
    try {
      this.#write(this.#spareFile, bounds);
    } catch {
      this.#disk.remove(this.#spareFile);
    }
  }

  #write(file: string, bounds: Bounds): void {
    if (bounds.allowanceWatts === null && bounds.ceilingWatts === null) this.#disk.remove(file);
    else this.#disk.replace(file, `${JSON.stringify({ version: 1, ...bounds })}\n`);
  }

  #read(file: string, log: Pick<Log, 'error'>): Bounds | null {
    try {
      const text = this.#disk.read(file);
      if (text === null) return null;
      const { allowanceWatts, ceilingWatts } = fileSchema.parse(JSON.parse(text));
      return { allowanceWatts, ceilingWatts };
    } catch (error) {
      log.error({ cause: messageOf(error) }, `${file} cannot be read`);
      return null;
    }
  }
}
