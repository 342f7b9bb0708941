import path from 'node:path';
import type { RestoreConfig } from '../../config/load.ts';
import { UserError } from '../../model/errors.ts';
import { BoundsFile } from '../../power/bounds-file.ts';
import { Journal } from '../../power/journal.ts';
import { lockFolders } from '../../power/lock-folders.ts';
import { disk, sysfs } from '../../power/real-files.ts';
import { readProc } from '../../power/sysfs.ts';

/** The locks show only an agent with the same folders, and the test may not have been given that agent's settings. */
function agentPid(procRoot: string): string | undefined {
  return sysfs.list(procRoot).find((pid) => {
    const words = /^\d+$/.test(pid) ? readProc(sysfs, procRoot, `${pid}/cmdline`).split('\0') : [];
    return words.some((word, i) => path.basename(word, '.js') === 'wattmesh' && words[i + 1] === 'agent');
  });
}

/** Rejects unless the limits are the host's own, and nothing else of wattmesh's may write them. */
export async function refuseIfInUse({ dataDir, power }: RestoreConfig): Promise<void> {
  const pid = agentPid(power.procRoot);
  if (pid !== undefined) throw new UserError(`An agent is running, as process ${pid}`, 'Stop it for the test');
  const folders = await lockFolders(dataDir, power);
  try {
    // An agent with another data folder may hold it, or have left a cap or a bound that only this one shows.
    if (folders.noSpare !== null) throw new UserError(folders.noSpare);
    if (new BoundsFile(disk, folders).exists) {
      throw new UserError(
        'This host keeps an allowance or a ceiling, which the test would lift',
        'Test another host, or run `wattmesh restore --unbound` first',
      );
    }
    if (new Journal({ files: sysfs, disk }, folders, power.procRoot).leftover().kind !== 'none') {
      throw new UserError('An earlier run may have left a cap in force', 'Run `wattmesh restore` first');
    }
  } finally {
    await folders.unlock();
  }
}
