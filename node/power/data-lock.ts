import fs from 'node:fs';
import path from 'node:path';
import { Level } from 'level';
import { causeOf, codeOf, messageOf, SettingError } from '../model/errors.ts';

export type Unlock = () => Promise<void>;

export type LockAttempt =
  | { readonly kind: 'taken'; readonly unlock: Unlock }
  | { readonly kind: 'held' }
  | { readonly kind: 'unusable'; readonly reason: string };

async function open(lockDir: string): Promise<LockAttempt> {
  const lock = new Level(lockDir);
  try {
    await lock.open();
    return { kind: 'taken', unlock: () => lock.close() };
  } catch (error) {
    const cause = causeOf(error);
    // LevelDB takes its lock before it writes, so no agent runs. A full disk must not keep a cap from being undone.
    if (messageOf(cause).includes('No space left')) return { kind: 'taken', unlock: () => Promise.resolve() };
    return codeOf(cause) === 'LEVEL_LOCKED' ? { kind: 'held' } : { kind: 'unusable', reason: messageOf(cause) };
  }
}

/**
 * Keeps two processes from sharing a journal or a guardian. Node has no file lock of its own.
 * LevelDB's ends with the process and holds across containers, which a pid file does not.
 */
export async function tryLock(dir: string): Promise<LockAttempt> {
  const lockDir = path.join(dir, 'lock');
  const attempt = await open(lockDir);
  if (attempt.kind !== 'unusable') return attempt;
  try {
    // It holds no data, so one that is damaged is made anew.
    fs.rmSync(lockDir, { recursive: true, force: true });
  } catch {
    return attempt;
  }
  return open(lockDir);
}

/** `key` is the setting that names the folder. */
export function lockError(dir: string, key: string, attempt: Exclude<LockAttempt, { kind: 'taken' }>): SettingError {
  return attempt.kind === 'held'
    ? new SettingError(
        key,
        `${dir} is locked by a running agent`,
        'Stop that agent, which restores the limits itself, or give each agent a folder of its own',
      )
    : new SettingError(
        key,
        `${dir} cannot be used (${attempt.reason})`,
        'Name a folder that this user may write to, on a disk with room',
      );
}

export async function lockDataDir(dataDir: string, key = 'dataDir'): Promise<Unlock> {
  const attempt = await tryLock(dataDir);
  if (attempt.kind !== 'taken') throw lockError(dataDir, key, attempt);
  return attempt.unlock;
}
