import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../model/errors.ts';
import { interruptible } from './interruptible.ts';

const POLL_MS = 1000;

/**
 * Calls `poll` once a second until Ctrl-C, which is its usual end. After the first time an agent may be away, as in a
 * failover drill: `lost` is told, and polling goes on.
 */
export async function keepPolling(poll: () => Promise<void>, lost: (why: string) => void): Promise<void> {
  await interruptible(async (signal) => {
    await poll();
    while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
      await poll().catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        lost(error.message);
      });
    }
  });
  process.exitCode = 0;
}
