import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../config/schema.ts';
import { round, sum } from '../../model/numbers.ts';
import { LOCK_CODES } from '../../power/driver-choice.ts';
import type { Driver } from '../../power/driver.ts';
import { type Hardware, lackOf } from '../../power/hardware.ts';
import { probe } from '../../power/probe.ts';
import { readText } from '../../power/sysfs.ts';
import { monotonicMs } from '../../runtime/clock.ts';
import { type Check, fine, flaw } from './check.ts';

const SAMPLE_MS = 300;

export async function checkMeter(config: Config, hardware: Hardware): Promise<Check[]> {
  const { meter, measuredBy, origin, problems, whyNoMeter } = hardware;
  const others = problems.filter((problem) => measuredBy !== null || problem !== whyNoMeter);
  const passedOver = others.map((problem) => flaw('meter', 'warning', problem));
  if (measuredBy === null) return [flaw('meter', 'error', whyNoMeter), ...passedOver];
  if (!meter) return [fine('meter', `Watts are ${origin} from ${config.power.curveFile ?? ''}`), ...passedOver];

  meter.read(monotonicMs());
  await sleep(SAMPLE_MS);
  const watts = meter.read(monotonicMs());
  const silent = {
    cause: `${meter.name}: no usable reading in ${SAMPLE_MS} ms`,
    remedy: 'A hypervisor may show counters that never move: unload intel_rapl_msr there, and set power.curveFile',
  };
  const verdict = watts
    ? fine('meter', `${meter.name}: ${round(sum(watts), 1)} W, ${origin}`)
    : flaw('meter', 'warning', silent);
  return [verdict, ...passedOver];
}

/** A locked zone and one that is merely off look alike until one is written. */
function lockSuspicions({ files }: Hardware, { knobs }: Driver): Check[] {
  return knobs
    .filter(({ role, file }) => role === 'switch' && readText(files, file) === '0')
    .map(({ file }) =>
      flaw('driver', 'warning', {
        cause: `${path.dirname(file)} reads enabled=0, so the firmware may have locked it`,
        remedy: 'Run `wattmesh doctor --probe`, which writes the present limit back to find out',
      }),
    );
}

export interface DriverVerdict {
  /** The first that is not proven locked. */
  readonly driver: Driver | null;
  readonly checks: readonly Check[];
}

export function checkDrivers(config: Config, hardware: Hardware, probing: boolean): DriverVerdict {
  const enforce = config.control.mode === 'enforce';
  const refusals = [];
  for (const driver of hardware.drivers) {
    const refusal = probing ? probe(hardware.files, driver) : null;
    if (refusal) {
      const locked = LOCK_CODES.includes(refusal.code);
      refusals.push({
        cause: `${refusal.file} ${locked ? 'is locked by the firmware' : 'cannot be written'} (${refusal.code})`,
        remedy: locked ? 'Unlock the package power limit in the BIOS, or use cpufreq' : "See the kernel's log",
      });
      continue;
    }
    const mode = enforce ? '' : '; control.mode is observe, so none is set';
    const checks = [
      ...refusals.map((problem) => flaw('driver', 'warning', problem)),
      fine('driver', `Caps go through ${driver.name}${mode}`),
      ...(probing ? [] : lockSuspicions(hardware, driver)),
    ];
    return { driver, checks };
  }
  const severity = enforce || lackOf(config.power, hardware, false) === hardware.whyNoDriver ? 'error' : 'warning';
  if (hardware.measuredBy === null && hardware.whyNoDriver === hardware.whyNoMeter) return { driver: null, checks: [] };
  const problems = refusals.length > 0 ? refusals : [hardware.whyNoDriver];
  return { driver: null, checks: problems.map((problem) => flaw('driver', severity, problem)) };
}
