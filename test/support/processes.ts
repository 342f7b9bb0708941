import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

/** A zombie counts as ended, since a container's first process may never collect it. */
export function isAlive(pid) {
  if (process.platform !== 'linux') return spawnSync('ps', ['-p', String(pid)]).status === 0;
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
