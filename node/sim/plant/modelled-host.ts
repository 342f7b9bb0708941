import { speedAtWatts, wattsAtSpeed, type CpuCurve } from '../../model/cpu-curve.ts';
import { averageWatts, fastestWithin, governorSpeed, SLOWEST_SPEED, type Governor } from './package-power.ts';

/** Allows for rounding in the job's sums. */
const FLAT_OUT = 1 - 1e-6;

export interface HostSpec {
  readonly cpu: CpuCurve;
  /** The job's records a second that this host sustains uncapped. */
  readonly peakRate: number;
  /** Default `performance`. */
  readonly governor?: Governor;
  /** The time over which RAPL averages power. Default 0: the cap holds at every instant. */
  readonly windowSeconds?: number;
  /** The share of the host's cores that the job's threads can keep busy. Default 1. */
  readonly coreShare?: number;
}

/** One host under a power cap. It has no clock: its job advances it. */
export class ModelledHost {
  readonly spec: HostSpec;
  capWatts = Infinity;
  /** A limit that heat imposes, beside the cap. */
  heatLimitWatts = Infinity;
  /** What another process takes, as a share of the uncapped CPU. It is served first. */
  otherLoad = 0;

  joules = 0;
  /** What the same input would have cost with no cap, and with the lowest cap that sustains it. */
  uncappedJoules = 0;
  idealJoules = 0;
  /** As the engine counts it. */
  busySeconds = 0;
  /** As the kernel counts it, per core. */
  cpuBusySeconds = 0;
  throttledSeconds = 0;

  /** RAPL's running average. */
  #averageWatts: number;

  constructor(spec: HostSpec) {
    this.spec = spec;
    this.#averageWatts = spec.cpu[0].watts;
  }

  /** The most work a second, in records of normal cost, that the job can do in the next `seconds`. */
  capacity(seconds: number): number {
    return Math.max(0, this.#topSpeed(seconds) - this.otherLoad) * this.spec.peakRate;
  }

  /** `workRate` is within `capacity`. `blocked` is waiting on a database, which an engine counts as busy. */
  run(workRate: number, seconds: number, blocked = false): void {
    const { cpu, peakRate, governor = 'performance', coreShare = 1 } = this.spec;
    const limitWatts = this.#limitWatts(seconds);
    const topSpeed = this.#topSpeed(seconds);
    const load = Math.min(workRate / peakRate + this.otherLoad, topSpeed);
    // On a straight stretch of the curve every speed costs the same, but a host that is flat out has no time to idle.
    const allowedSpeed = load >= topSpeed * FLAT_OUT ? topSpeed : load > 0 ? fastestWithin(cpu, load, limitWatts) : 1;
    const speed = Math.min(governorSpeed(governor, load), allowedSpeed);
    const watts = averageWatts(cpu, load, speed);
    const busy = Math.min(1, load / speed);

    this.joules += watts * seconds;
    this.busySeconds += (blocked ? 1 : busy) * seconds;
    this.cpuBusySeconds += busy * coreShare * seconds;
    if (this.heatLimitWatts <= limitWatts && watts >= limitWatts * 0.999) this.throttledSeconds += seconds;
    this.#averageWatts += (watts - this.#averageWatts) * this.#windowWeight(seconds);
  }

  /** Adds to the two baselines what `workRate` would cost. */
  account(workRate: number, seconds: number): void {
    const { cpu, peakRate, governor = 'performance' } = this.spec;
    const load = Math.min(1, workRate / peakRate + this.otherLoad);
    this.uncappedJoules += averageWatts(cpu, load, governorSpeed(governor, load)) * seconds;
    this.idealJoules += wattsAtSpeed(cpu, load) * seconds;
  }

  #topSpeed(seconds: number): number {
    return Math.max(SLOWEST_SPEED, speedAtWatts(this.spec.cpu, this.#limitWatts(seconds)));
  }

  #windowWeight(seconds: number): number {
    return this.spec.windowSeconds ? 1 - Math.exp(-seconds / this.spec.windowSeconds) : 1;
  }

  /** RAPL steers its average toward the cap: it allows more while the average is below, and less while above. */
  #limitWatts(seconds: number): number {
    if (this.capWatts === Infinity) return this.heatLimitWatts;
    const gain = Math.min(1, 1 / this.#windowWeight(seconds) - 1);
    return Math.min(this.heatLimitWatts, this.capWatts + (this.capWatts - this.#averageWatts) * gain);
  }
}
