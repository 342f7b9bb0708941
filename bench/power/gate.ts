// What the gate costs an interval, and how soon the guardian acts: npx tsx bench/power/gate.ts
// The limits are ordinary files, so the kernel's time to reach a register is not in the figures.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { powerSchema } from '../../node/config/power.ts';
import { quantile } from '../../node/model/numbers.ts';
import { openGate } from '../../node/agent/open-gate.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { createLog } from '../../node/runtime/log.ts';
import { HostTree } from '../../node/sim/rig/host-tree.ts';

const INTERVALS = 1000;
const LAPSES = 50;

const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-bench-'));
const tree = new HostTree(dataDir, 150);
const config = powerSchema.parse({
  driver: 'rapl',
  sysRoot: tree.sysRoot,
  procRoot: tree.procRoot,
  runDir: tree.runDir,
});
const gate = await openGate(config, { dataDir, enforce: true, clock: monotonicMs, log: createLog('error') });

function cap(capWatts: number, untilMs: number): void {
  const { refusal } = gate.enforce({ allowanceWatts: null, lease: { capWatts, floorWatts: null, untilMs } });
  if (refusal !== null) throw new Error(refusal);
}

function report(what: string, ms: readonly number[]): void {
  const [median, worst] = [0.5, 1].map((share) => quantile(ms, share)?.toFixed(2));
  console.log(`${what}: median ${median ?? ''} ms, worst ${worst ?? ''} ms`);
}

async function timeIntervals(capAt: (interval: number) => number): Promise<number[]> {
  const times = [];
  for (let i = 0; i < INTERVALS; i++) {
    await sleep(2);
    const startMs = monotonicMs();
    gate.read();
    cap(capAt(i), startMs + 10_000);
    times.push(monotonicMs() - startMs);
  }
  return times;
}

async function timeLapse(): Promise<number> {
  const untilMs = monotonicMs() + 100;
  cap(80, untilMs);
  while (!tree.isRestored() && monotonicMs() < untilMs + 5000) await sleep(1);
  return monotonicMs() - untilMs;
}

try {
  // The lapses come first: at hundreds of changes a second, the guardian falls behind with its reading.
  cap(80, monotonicMs() + 10_000);
  const lapses = [];
  while (lapses.length < LAPSES) lapses.push(await timeLapse());
  report("from the lease's end until the guardian has restored", lapses);
  report('read and renew', await timeIntervals(() => 80));
  report('read and change the cap', await timeIntervals((i) => 60 + (i % 40)));

  const children = fs.readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
  const guardian = children.find((pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('guardian'));
  const status = fs.readFileSync(`/proc/${guardian ?? ''}/status`, 'utf8');
  console.log(
    `the guardian: ${
      status
        .match(/^(VmRSS|RssAnon):.*$/gm)
        ?.join(', ')
        .replace(/\s+/g, ' ') ?? ''
    }`,
  );
} finally {
  await gate.close();
  fs.rmSync(dataDir, { recursive: true });
}
