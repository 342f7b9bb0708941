import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../config/schema.ts';
import { round, sum } from '../../model/numbers.ts';
import { LOCK_CODES } from '../../power/driver-choice.ts';
import type { Diagnosis, Driver, Meter, UnusableLimits } from '../../power/driver.ts';
import { type Hardware, isSlow, lackOf } from '../../power/hardware.ts';
import { probe, type Refusal } from '../../power/probe.ts';
import { readText } from '../../power/sysfs.ts';
import { monotonicMs } from '../../runtime/clock.ts';
import { type Check, fine, flaw } from './check.ts';

const SAMPLE_MS = 300;

interface ZoneVerdict {
  readonly problem: Diagnosis;
  readonly locked: boolean;
}

function refused({ file, code }: Refusal): Diagnosis {
  const locked = LOCK_CODES.includes(code);
  return {
    cause: `${file} ${locked ? 'is locked by the firmware' : 'cannot be written'} (${code})`,
    remedy: locked ? 'Unlock the package power limit in the BIOS, or use cpufreq' : "See the kernel's log",
  };
}

function slowMeter({ name, averageMs = 0 }: Meter, replaced: boolean): Diagnosis {
  const outcome = replaced ? 'the curve is used instead' : 'a cap is corrected only that often';
  const shorten = "Shorten the meter's power1_average_interval, if its firmware allows";
  return {
    cause: `${name} averages over ${averageMs / 1000} s, so ${outcome}`,
    remedy: replaced ? shorten : `${shorten}, or set power.curveFile`,
  };
}

export async function checkMeter(config: Config, hardware: Hardware): Promise<Check[]> {
  const { meter, measuredBy, origin, problems, whyNoMeter } = hardware;
  const others = problems.filter((problem) => measuredBy !== null || problem !== whyNoMeter);
  const slow = meter ?? hardware.passedOver;
  if (slow && isSlow(slow)) others.push(slowMeter(slow, slow !== meter));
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
function offZones({ files }: Hardware, { driver, ...suspicion }: UnusableLimits, probing: boolean): ZoneVerdict {
  if (!probing) return { problem: suspicion, locked: false };
  const refusal = probe(files, driver);
  if (refusal) return { problem: refused(refusal), locked: true };
  const switches = driver.knobs.filter(({ role, file }) => role === 'switch' && readText(files, file) === '0');
  const problem = {
    cause: `RAPL's limits are switched off, and the agent does not switch them on, since that cannot be undone`,
    remedy: `Enable them in the BIOS, or write 1 to ${switches.map(({ file }) => file).join(' and ')}, which switches on the short-term limit too`,
  };
  return { problem, locked: false };
}

export interface DriverVerdict {
  /** The first that is not proven locked. */
  readonly driver: Driver | null;
  /** There is none, but there would be if a zone that is not proven locked were switched on. */
  readonly dormant?: boolean;
  readonly checks: readonly Check[];
}

export function checkDrivers(config: Config, hardware: Hardware, probing: boolean): DriverVerdict {
  const enforce = config.control.mode === 'enforce';
  const wanted = config.power.driver === 'auto' || config.power.driver === 'rapl';
  const zones = wanted && hardware.unusable ? offZones(hardware, hardware.unusable, probing) : null;
  const refusals = zones ? [zones.problem] : [];
  for (const driver of hardware.drivers) {
    const refusal = probing ? probe(hardware.files, driver) : null;
    if (refusal) {
      refusals.push(refused(refusal));
      continue;
    }
    const mode = enforce ? '' : '; control.mode is observe, so none is set';
    const checks = [
      ...refusals.map((problem) => flaw('driver', 'warning', problem)),
      fine('driver', `Caps go through ${driver.name}${mode}`),
    ];
    return { driver, checks };
  }
  const severity = enforce || lackOf(config.power, hardware, false) === hardware.whyNoDriver ? 'error' : 'warning';
  if (hardware.measuredBy === null && hardware.whyNoDriver === hardware.whyNoMeter) return { driver: null, checks: [] };
  const problems = refusals.length > 0 ? refusals : [hardware.whyNoDriver];
  const checks = problems.map((problem) => flaw('driver', severity, problem));
  return { driver: null, dormant: zones?.locked === false, checks };
}
