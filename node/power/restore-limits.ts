import fs from 'node:fs';
import type { Config } from '../config/schema.ts';
import { lockDataDir } from './data-lock.ts';
import { Journal } from './journal.ts';
import { recover, type Recovery } from './restore.ts';
import { sysfs } from './sysfs.ts';

/** The work of `wattmesh restore`. With `discard`, a journal that is of no use is set aside. */
export async function restoreLimits({ dataDir, power }: Config, discard: boolean): Promise<Recovery> {
  if (!fs.existsSync(dataDir)) return { kind: 'done', limits: [] };
  const unlock = await lockDataDir(dataDir);
  try {
    const journal = new Journal(dataDir, power.procRoot);
    const recovery = recover(sysfs, journal);
    if (recovery.kind === 'done' || !discard) return recovery;
    journal.setAside();
    return { kind: 'discarded', limits: recovery.limits };
  } finally {
    await unlock();
  }
}
