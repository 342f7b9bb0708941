// A question to the simulator, in an operator's terms: this load on these hosts, seen through these metrics.
import type { ControlConfig } from '../../config/control.ts';
import type { CpuCurve } from '../../model/cpu-curve.ts';
import { ModelledHost } from '../plant/modelled-host.ts';
import { ModelledJob } from '../plant/modelled-job.ts';
import type { Governor } from '../plant/package-power.ts';
import type { Instruments, Scenario } from '../simulator/scenario.ts';
import type { Trace } from '../../model/trace.ts';
import { STUDY_DEFAULTS } from './defaults.ts';

/** The simulator's rates are scaled to this for the slowest host, whatever the trace's unit. */
const SLOWEST_PEAK_RATE = 1000;
/** How far one lane may run ahead of the other, in seconds of the peak load. */
const JOIN_SECONDS = 1;

export interface Study {
  /** Simulated from end to end. Its peak is above zero. */
  readonly trace: Trace;
  readonly cpu: CpuCurve;
  readonly hosts?: number;
  /** What the hosts sustain uncapped, relative to each other; repeated as far as needed. */
  readonly speeds?: readonly number[];
  /** The trace's peak as a share of what the slowest host sustains. */
  readonly peakShare?: number;
  readonly lanes?: number;
  readonly governor?: Governor;
  readonly raplWindowSeconds?: number;
  readonly coreShare?: number;
  /** In seconds of the peak load. */
  readonly bufferSeconds?: number;
  readonly window?: { readonly seconds: number; readonly costShare: number };
  readonly maxDelaySeconds?: number;
  readonly loadNoise?: number;
  readonly instruments?: Instruments;
  readonly seed?: number;
}

export function scenarioOf(study: Study, control: ControlConfig): Scenario & { readonly peakRate: number } {
  const { hosts: count = STUDY_DEFAULTS.hosts, speeds = STUDY_DEFAULTS.speeds, lanes = 1 } = study;
  const { cpu, governor, coreShare, raplWindowSeconds: windowSeconds } = study;
  const hostSpeeds = Array.from({ length: count }, (_, i) => speeds[i % speeds.length] ?? 1);
  const ratePerSpeed = SLOWEST_PEAK_RATE / Math.min(...hostSpeeds);
  const hosts = hostSpeeds.map(
    (speed) => new ModelledHost({ cpu, peakRate: speed * ratePerSpeed, governor, windowSeconds, coreShare }),
  );
  const trace = study.trace.scaledTo(SLOWEST_PEAK_RATE * (study.peakShare ?? STUDY_DEFAULTS.peakShare));
  const job = new ModelledJob({
    lanes: Array.from({ length: lanes }, (_, lane) => hosts.filter((_, i) => Math.floor((i * lanes) / count) === lane)),
    bufferRecords: (study.bufferSeconds ?? 0) * trace.peakRate,
    joinRecords: lanes > 1 ? JOIN_SECONDS * trace.peakRate : 0,
    window: study.window,
  });
  return {
    job,
    control,
    peakRate: trace.peakRate,
    rateAt: (seconds) => trace.rateAt(seconds),
    durationSeconds: trace.durationSeconds,
    maxDelaySeconds: study.maxDelaySeconds ?? STUDY_DEFAULTS.maxDelaySeconds,
    seed: study.seed ?? STUDY_DEFAULTS.seed,
    loadNoise: study.loadNoise,
    instruments: study.instruments,
  };
}
