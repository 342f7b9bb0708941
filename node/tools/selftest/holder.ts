// A program of its own, which stands in for an agent that the test may kill: the same gate, journal and guardian.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { openGate } from '../../agent/open-gate.ts';
import { messageOf } from '../../model/errors.ts';
import { monotonicMs as clock } from '../../runtime/clock.ts';
import { createLog } from '../../runtime/log.ts';
import type { HolderOrder, HolderReport } from './guardian-steps.ts';

const TICK_MS = 250;
/** Enough for the gate to pass over drivers that are locked. */
const MOST_TICKS = 20;

const report = (message: HolderReport): void => void process.send?.(message);

async function hold({ config, capWatts, leaseMs, freezeMs }: HolderOrder): Promise<void> {
  const gate = await openGate(config.power, {
    dataDir: config.dataDir,
    enforce: true,
    clock,
    log: createLog('silent'),
  });
  const renew = (): ReturnType<typeof gate.enforce> => {
    const lease = { capWatts, floorWatts: null, untilMs: clock() + leaseMs };
    return gate.enforce({ allowanceWatts: null, lease });
  };
  for (let tick = 1; ; tick++) {
    await sleep(TICK_MS);
    gate.read();
    const set = renew();
    if (set.capWatts !== null && !gate.restored) break;
    if (tick === MOST_TICKS) throw new Error(set.refusal ?? 'the gate changed no limit');
  }
  // It reads no more, so the cap stands still until something else ends it.
  setInterval(renew, TICK_MS);
  report({ kind: 'capped' });
  await once(process, 'message');
  // Unlike SIGSTOP this ends by itself, so a test that is killed leaves no process holding the data folder.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, freezeMs);
}

process.once('disconnect', () => process.exit());
process.once('message', (order: HolderOrder) => {
  hold(order).catch((error: unknown) => report({ kind: 'failed', reason: messageOf(error) }));
});
