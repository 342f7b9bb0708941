import fs from 'node:fs';
import path from 'node:path';
import type { PowerConfig } from '../config/power.ts';
import { messageOf } from '../model/errors.ts';
import { lockError, tryLock, type LockAttempt, type Unlock } from './data-lock.ts';
import { spareDirOf, type GateFolders } from './folders.ts';
import { sysfs } from './real-files.ts';
import { readText } from './sysfs.ts';

export interface LockedFolders extends GateFolders {
  /** Why there is no spare folder, or null. */
  readonly noSpare: string | null;
  readonly unlock: Unlock;
}

/** It tells the data folder of the process that holds the spare one. */
const holderFile = (dir: string): string => path.join(dir, 'lock', 'holder');

async function lockSpare(dir: string, holder: string): Promise<LockAttempt> {
  try {
    fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
  } catch (error) {
    return { kind: 'unusable', reason: messageOf(error) };
  }
  const attempt = await tryLock(dir);
  if (attempt.kind !== 'taken') return attempt;
  try {
    fs.writeFileSync(holderFile(dir), holder);
  } catch {
    // A full disk must not keep a cap from being undone.
  }
  const unlock = async (): Promise<void> => {
    const isEmpty = fs.existsSync(dir) && fs.readdirSync(dir).every((name) => name === 'lock');
    if (isEmpty) fs.rmSync(dir, { recursive: true });
    await attempt.unlock();
  };
  return { kind: 'taken', unlock };
}

/** A `rescue` only puts limits back, so it goes on where the data folder is missing or read-only. */
export async function lockFolders(dataDir: string, power: PowerConfig, rescue = false): Promise<LockedFolders> {
  const data = rescue && !fs.existsSync(dataDir) ? null : await tryLock(dataDir);
  if (data?.kind === 'held' || (data?.kind === 'unusable' && !rescue)) throw lockError(dataDir, 'dataDir', data);
  const dir = spareDirOf(power);
  const holder = encodeURIComponent(path.resolve(dataDir));
  const spare = await lockSpare(dir, holder);
  const unlock = async (): Promise<void> => {
    for (const attempt of [spare, data]) if (attempt?.kind === 'taken') await attempt.unlock();
  };
  if (spare.kind === 'taken') return { dataDir, spareDir: dir, noSpare: null, unlock };
  // The agent whose data folder has gone, or was emptied of its lock, is known by this lock alone.
  if (spare.kind === 'held' && (data?.kind !== 'taken' || readText(sysfs, holderFile(dir)) === holder)) {
    await unlock();
    throw lockError(dir, 'power.runDir', spare);
  }
  return { dataDir, spareDir: null, noSpare: lockError(dir, 'power.runDir', spare).message, unlock };
}
