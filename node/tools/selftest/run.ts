import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hardwarePorts, openGate } from '../../agent/open-gate.ts';
import type { RestoreConfig } from '../../config/load.ts';
import { VERSION } from '../../model/version.ts';
import { findHardware, type Hardware } from '../../power/hardware.ts';
import { sysfs } from '../../power/real-files.ts';
import { monotonicMs as clock } from '../../runtime/clock.ts';
import { createLog } from '../../runtime/log.ts';
import { confirm } from '../confirm.ts';
import { burnWorkload } from '../sweep/workloads.ts';
import { compareFiles, type SelftestBench } from './bench.ts';
import { type CapTestPlan, CUTS, runCapSteps } from './cap-steps.ts';
import { tryGuardian } from './guardian-steps.ts';
import { changesBetween, readLimitFiles } from './limit-files.ts';
import { refuseIfInUse } from './refusals.ts';
import { failed, outcomeOf, passed, type SelftestResult, skipped, STEP_NAMES, type StepFinding } from './result.ts';

const READING_MS = 1000;
const GLANCE_MS = 100;
/** The gate caps only in watts. With neither meter nor curve, this one makes them percents of full speed. */
const SPEED_CURVE = 'speed,watts\n0,0\n1,100\n';

/** Times are in milliseconds. */
export interface SelftestFlags {
  readonly settle: number;
  readonly measure: number;
  readonly lease: number;
  readonly yes?: boolean;
}

function warning({ settle, measure, lease }: SelftestFlags): string {
  const minutes = Math.ceil((3 * (settle + measure) + 2 * lease) / 60_000);
  const [first, second] = CUTS.map((cut) => `${(cut * 100).toFixed(0)}%`);
  return (
    `This keeps every core busy for about ${minutes} min, which slows other work on this host. Three times it caps the ` +
    `CPUs ${first} below full load, or ${second} if that shows too little, and restores the limits. Ctrl-C restores them too`
  );
}

/** Resolves with the driver that was last in use. */
async function runUnderLoad(config: RestoreConfig, plan: CapTestPlan, bench: SelftestBench): Promise<string | null> {
  const { signal, record } = bench;
  const gate = await openGate(config.power, { dataDir: config.dataDir, enforce: true, clock, log: createLog('warn') });
  const workload = burnWorkload(clock);
  const pause = (): Promise<void> => sleep(READING_MS, undefined, { signal }).catch(() => undefined);
  try {
    const capWatts = await runCapSteps(plan, { ...bench, gate, workload, pause }).finally(() => gate.close());
    for (const fate of ['killed', 'frozen'] as const) {
      // A cap on top of one that was left would take that for the original.
      if (capWatts === null || signal.aborted || bench.changes().length > 0) break;
      record(`agent-${fate}`, await tryGuardian(fate, { config, capWatts, leaseMs: plan.leaseMs }, bench));
    }
    return gate.info.driver;
  } finally {
    await workload.close();
  }
}

/** An error may quote a path from the settings, and a path may hold a name. */
function withoutPaths(text: string, { dataDir, power }: RestoreConfig): string {
  const { sysRoot, procRoot, runDir, cgroupDir, guardianDir, curveFile } = power;
  return Object.entries({ dataDir, sysRoot, procRoot, runDir, cgroupDir, guardianDir, curveFile })
    .flatMap(([key, file]) => (file === undefined ? [] : [{ key, file }]))
    .sort((a, b) => b.file.length - a.file.length)
    .reduce((rest, { key, file }) => rest.replaceAll(file, `<${key}>`), text);
}

async function testHost(
  given: RestoreConfig,
  speedFile: string,
  flags: SelftestFlags,
  signal: AbortSignal,
): Promise<SelftestResult> {
  const find = async ({ power }: RestoreConfig): Promise<Hardware> => findHardware(power, await hardwarePorts(power));
  const { meter, measuredBy, origin } = await find(given);
  const inSpeed = measuredBy === null && { curveFile: speedFile, floorWatts: undefined };
  const config = { ...given, power: { ...given.power, batteryCeilingWatts: undefined, ...inSpeed } };
  const { drivers, whyNoDriver, cpu, packages } = await find(config);
  if (drivers.length > 0) {
    await refuseIfInUse(config);
    if (flags.yes) console.error(`${warning(flags)}.`);
    else await confirm(warning(flags), signal);
  }

  const limits = readLimitFiles(sysfs, config.power);
  const findings = new Map<string, StepFinding>();
  const bench: SelftestBench = {
    clock,
    signal,
    glance: () => sleep(GLANCE_MS),
    changes: () => changesBetween(limits, readLimitFiles(sysfs, config.power)),
    record(name, finding) {
      // Only the comparisons mean anything once the test has been cut short.
      if (signal.aborted && name !== 'restore' && name !== 'compare') return;
      findings.set(name, { ...finding, detail: withoutPaths(finding.detail, config) });
      console.error(`${name}: ${finding.outcome}`);
    },
  };
  let driver = null;
  if (drivers.length === 0) {
    bench.record('limits', failed(`${whyNoDriver.cause}. ${whyNoDriver.remedy}`));
  } else {
    bench.record('limits', passed(`${Object.keys(limits).length} files noted`));
    const times = { settleMs: flags.settle, measureMs: flags.measure, leaseMs: flags.lease };
    const plan = { ...times, floorWatts: config.power.floorWatts, metered: meter !== null };
    driver = await runUnderLoad(config, plan, bench);
    bench.record('compare', await compareFiles(bench));
  }

  const notReached = skipped(signal.aborted ? 'the test was interrupted' : 'an earlier step did not pass');
  const steps = STEP_NAMES.map((name) => ({ name, ...(findings.get(name) ?? notReached) }));
  const host = { version: VERSION, kernel: `${os.release()} ${os.machine()}`, cpu, sockets: packages || null, driver };
  const watts = { meter: meter?.name ?? null, wattsOrigin: measuredBy && origin };
  return { outcome: outcomeOf(steps), ...host, ...watts, steps, limits };
}

/** The work of `wattmesh selftest`. */
export async function runSelftest(
  config: RestoreConfig,
  flags: SelftestFlags,
  signal: AbortSignal,
): Promise<SelftestResult> {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-selftest-'));
  try {
    const speedFile = path.join(scratch, 'speed.csv');
    fs.writeFileSync(speedFile, SPEED_CURVE);
    return await testHost(config, speedFile, flags, signal);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
