import { createHash } from 'node:crypto';
import path from 'node:path';
import type { PowerConfig } from '../config/power.ts';

/** Where the journal and the bounds are kept. Either folder is enough to find the way back. */
export interface GateFolders {
  readonly dataDir: string;
  /** It outlasts the data folder, and need not outlast a boot, since the limits do not. Null if it cannot be had. */
  readonly spareDir: string | null;
}

/** It belongs to what is capped, so that an agent finds it under another `dataDir` too. */
export function spareDirOf(config: Pick<PowerConfig, 'runDir' | 'sysRoot' | 'cgroupDir'>): string {
  const hash = createHash('sha256').update(config.cgroupDir ?? config.sysRoot);
  return path.join(config.runDir, `limits-${hash.digest('hex').slice(0, 12)}`);
}

/** The data folder's copy is the first, since an older release keeps only that one up to date. */
export function copiesOf({ dataDir, spareDir }: GateFolders, name: string): string[] {
  return [dataDir, spareDir].flatMap((dir) => (dir === null ? [] : [path.join(dir, name)]));
}
