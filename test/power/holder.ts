// A process that keeps a cap of 80 W, for tests to kill and freeze. Its argument is { config, dataDir, leaseMs }.
import { openGate } from '../../node/agent/open-gate.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { createLog } from '../../node/runtime/log.ts';

const { config, dataDir, leaseMs } = JSON.parse(process.argv[2]);
const gate = await openGate(config, { dataDir, enforce: true, clock: monotonicMs, log: createLog('silent') });
process.stdin.resume().on('end', () => process.exit());
setInterval(() => {
  gate.read();
  gate.enforce({ allowanceWatts: null, lease: { capWatts: 80, floorWatts: null, untilMs: monotonicMs() + leaseMs } });
}, 50);
