import path from 'node:path';
import { Level } from 'level';
import { causeOf, codeOf, messageOf, SettingError } from '../model/errors.ts';

/**
 * Keeps two processes from sharing a journal or a guardian, and returns the way to let go. Node has no file lock of its own.
 * LevelDB's ends with the process and holds across containers, which a pid file does not.
 */
export async function lockDataDir(dataDir: string, key = 'dataDir'): Promise<() => Promise<void>> {
  const lock = new Level(path.join(dataDir, 'lock'));
  try {
    await lock.open();
  } catch (error) {
    const cause = causeOf(error);
    // LevelDB takes its lock before it writes, so no agent runs. A full disk must not keep a cap from being undone.
    if (messageOf(cause).includes('No space left')) return () => Promise.resolve();
    throw codeOf(cause) === 'LEVEL_LOCKED'
      ? new SettingError(
          key,
          `${dataDir} is locked by a running agent`,
          'Stop that agent, which restores the limits itself, or give each agent a folder of its own',
        )
      : new SettingError(
          key,
          `${dataDir} cannot be used (${messageOf(cause)})`,
          'Name a folder that this user may write to, on a disk with room',
        );
  }
  return () => lock.close();
}
