import type { PowerConfig } from '../config/power.ts';
import { SettingError } from '../model/errors.ts';
import { createGate, type GateSettings } from '../power/create-gate.ts';
import { lockDataDir } from '../power/data-lock.ts';
import { noGuardian, reachGuardian } from '../power/guardian-link.ts';
import { Guardian } from '../power/guardian.ts';
import { lockFolders } from '../power/lock-folders.ts';
import type { GuardianPort, HardwarePorts, Ports } from '../power/ports.ts';
import type { Gate } from '../power/power.ts';
import { disk, sysfs } from '../power/real-files.ts';
import { findRapl } from '../rapl/find-rapl.ts';

interface GateOptions extends Omit<GateSettings, 'spareDir'>, Pick<Ports, 'clock' | 'log'> {
  readonly files?: Ports['files'];
  /** See `lockFolders`. */
  readonly rescue?: boolean;
}

export async function hardwarePorts({ curveFile }: PowerConfig, files = sysfs): Promise<HardwarePorts> {
  const csv = curveFile === undefined ? null : await import('../config/csv/cpu-curve-file.ts');
  return { files, findRapl, readCurve: (file) => csv?.readCpuCurve(file) ?? null };
}

/** `unlock` comes after it has ended, since it may write until then. */
function realGuardian(dir: string | undefined, { clock, log }: GateOptions, unlock: () => Promise<void>): GuardianPort {
  const guardian = new Guardian(clock, log, dir === undefined ? undefined : () => reachGuardian(dir));
  const unlocks = [unlock];
  let started: Promise<void> | null = null;

  async function start(): Promise<void> {
    // A guardian behind pipes keeps one list, which a second agent would replace.
    const unlockPipes = dir === undefined ? null : await lockDataDir(dir, 'power.guardianDir');
    if (await guardian.start()) {
      if (unlockPipes) unlocks.push(unlockPipes);
      return;
    }
    await guardian.close();
    await unlockPipes?.();
    const { cause, remedy } = noGuardian(dir);
    throw new SettingError(dir === undefined ? 'control.mode' : 'power.guardianDir', cause, remedy);
  }

  return {
    get running() {
      return guardian.running;
    },
    // A trial and a reload may ask at once.
    start: () =>
      (started ??= start().catch((error: unknown) => {
        started = null;
        throw error;
      })),
    watch: (entries) => guardian.watch(entries),
    renew: (untilMs) => guardian.renew(untilMs),
    async close() {
      await guardian.close();
      await Promise.allSettled(unlocks.map((each) => each()));
    },
  };
}

/** Locks the folders, opens the gate on this host's own files and, to enforce, starts the guardian. */
export async function openGate(config: PowerConfig, options: GateOptions): Promise<Gate> {
  const { dataDir, enforce, clock, log, files, rescue } = options;
  const hardware = await hardwarePorts(config, files);
  const { spareDir, noSpare, unlock } = await lockFolders(dataDir, config, rescue);
  if (enforce && noSpare !== null)
    log.warn({ reason: noSpare }, 'The original limits have no second copy, so do not empty the data folder');
  const guardian = realGuardian(config.guardianDir, options, unlock);
  let gate: Gate | undefined;
  try {
    gate = createGate(config, { dataDir, spareDir, enforce }, { ...hardware, disk, guardian, clock, log });
    if (enforce) await gate.arm();
    return gate;
  } catch (error) {
    await (gate ?? guardian).close();
    throw error;
  }
}
