// A question to the simulator, in an operator's terms: this load on these hosts, seen through these metrics.
import type { ControlConfig } from '../../config/control.ts';
import type { CpuCurve } from '../../model/cpu-curve.ts';
import { gaussian, seededRandom } from '../../model/random.ts';
import { ModelledHost, type HostSpec } from '../plant/modelled-host.ts';
import { ModelledJob, type JobSpec } from '../plant/modelled-job.ts';
import type { Instruments, Moment, Scenario } from '../simulator/scenario.ts';
import type { Trace } from '../../model/trace.ts';
import { STUDY_DEFAULTS } from './defaults.ts';

/** The simulator's rates are scaled to this for the slowest host, whatever the trace's unit. */
const SLOWEST_PEAK_RATE = 1000;
/** How far one lane may run ahead of the other, in seconds of the peak load. */
const JOIN_SECONDS = 1;

/** The cost of a record forgets its past over this time. */
const WANDER_SECONDS = 3;

export interface Study
  extends
    Pick<HostSpec, 'governor' | 'firmware' | 'shortTermLimit' | 'coreShare' | 'neighbour'>,
    Pick<JobSpec, 'window' | 'pause' | 'service'> {
  /** Simulated from end to end. Its peak is above zero. */
  readonly trace: Trace;
  readonly cpu: CpuCurve;
  readonly hosts?: number;
  /** What the hosts sustain uncapped, relative to each other; repeated as far as needed. */
  readonly speeds?: readonly number[];
  /** The trace's peak as a share of what the slowest host sustains. */
  readonly peakShare?: number;
  readonly lanes?: number;
  readonly raplWindowSeconds?: number;
  /** In seconds of the peak load. */
  readonly bufferSeconds?: number;
  /** The deviation of a record's cost, as a share. */
  readonly costNoise?: number;
  readonly maxDelaySeconds?: number;
  readonly loadNoise?: number;
  readonly instruments?: Instruments;
  readonly seed?: number;
}

function wanderingCost(deviation: number, seed: number): (moment: Moment) => void {
  const random = seededRandom(seed + 2 ** 29);
  let [offset, lastSeconds] = [0, 0];
  return ({ job, seconds }) => {
    const kept = Math.exp((lastSeconds - seconds) / WANDER_SECONDS);
    [offset, lastSeconds] = [offset * kept + gaussian(random) * deviation * Math.sqrt(1 - kept ** 2), seconds];
    job.recordCost = Math.exp(offset);
  };
}

export function scenarioOf(study: Study, control: ControlConfig): Scenario & { readonly peakRate: number } {
  const { hosts: count = STUDY_DEFAULTS.hosts, speeds = STUDY_DEFAULTS.speeds, lanes = 1 } = study;
  const { cpu, governor, firmware, shortTermLimit, coreShare, neighbour, raplWindowSeconds: windowSeconds } = study;
  const { window, pause, service, costNoise, seed = STUDY_DEFAULTS.seed } = study;
  const host = { cpu, governor, firmware, shortTermLimit, coreShare, neighbour, windowSeconds };
  const hostSpeeds = Array.from({ length: count }, (_, i) => speeds[i % speeds.length] ?? 1);
  const ratePerSpeed = SLOWEST_PEAK_RATE / Math.min(...hostSpeeds);
  const hosts = hostSpeeds.map((speed) => new ModelledHost({ ...host, peakRate: speed * ratePerSpeed }));
  const trace = study.trace.scaledTo(SLOWEST_PEAK_RATE * (study.peakShare ?? STUDY_DEFAULTS.peakShare));
  const job = new ModelledJob({
    lanes: Array.from({ length: lanes }, (_, lane) => hosts.filter((_, i) => Math.floor((i * lanes) / count) === lane)),
    bufferRecords: (study.bufferSeconds ?? 0) * trace.peakRate,
    joinRecords: lanes > 1 ? JOIN_SECONDS * trace.peakRate : 0,
    window,
    pause,
    service,
  });
  return {
    job,
    control,
    peakRate: trace.peakRate,
    rateAt: (seconds) => trace.rateAt(seconds),
    durationSeconds: trace.durationSeconds,
    maxDelaySeconds: study.maxDelaySeconds ?? STUDY_DEFAULTS.maxDelaySeconds,
    seed,
    eachInterval: costNoise ? wanderingCost(costNoise, seed) : undefined,
    loadNoise: study.loadNoise,
    instruments: study.instruments,
  };
}
