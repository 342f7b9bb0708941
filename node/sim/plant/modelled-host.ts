import { averageWatts, speedAtWatts, wattsAtSpeed, type CpuCurve } from '../../model/cpu-curve.ts';
import { FIRMWARES, heldWatts, type Firmware } from './firmware.ts';
import { fastestWithin, governorSpeed, SLOWEST_SPEED, type Governor } from './package-power.ts';

/** Allows for rounding in the job's sums. */
const FLAT_OUT = 1 - 1e-6;
/** Sakasegawa's approximation, for 32 cores: the chance that a task must wait is the busy share to this power. */
const WAITING_EXPONENT = Math.sqrt(2 * 33) - 1;

export interface HostSpec {
  readonly cpu: CpuCurve;
  /** The job's records a second that this host sustains uncapped. */
  readonly peakRate: number;
  /** Default `performance`. */
  readonly governor?: Governor;
  /** The time over which RAPL averages power. Default 0: the cap holds at every instant. */
  readonly windowSeconds?: number;
  /** The short-term limit is at the cap too, so an average below the cap allows no burst above it. */
  readonly shortTermLimit?: boolean;
  /** Default: it holds the cap exactly. */
  readonly firmware?: Firmware;
  /** Other work that is protected: its share of the uncapped CPU, and the share of the time that it may wait. */
  readonly neighbour?: { readonly load: number; readonly maxPressure: number };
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
  otherLoad: number;

  joules = 0;
  /** What the same input would have cost with no cap, and with the lowest cap that sustains it. */
  uncappedJoules = 0;
  idealJoules = 0;
  /** As the engine counts it. */
  busySeconds = 0;
  /** As the kernel counts it, per core. */
  cpuBusySeconds = 0;
  throttledSeconds = 0;
  /** For which the other process has waited for a CPU. */
  otherWaitedSeconds = 0;
  /** The speed that the load left over in the last run. */
  spareSpeed = 1;

  /** RAPL's running average. */
  #averageWatts: number;

  constructor(spec: HostSpec) {
    this.spec = spec;
    this.otherLoad = spec.neighbour?.load ?? 0;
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
    this.spareSpeed = speed - load;
    if (this.otherLoad > 0)
      this.otherWaitedSeconds += Math.min(1, this.otherLoad / load) * busy ** WAITING_EXPONENT * seconds;
    this.busySeconds += (blocked ? 1 : busy) * seconds;
    this.cpuBusySeconds += busy * coreShare * seconds;
    if (this.heatLimitWatts <= limitWatts && watts >= limitWatts * 0.999) this.throttledSeconds += seconds;
    this.#averageWatts += (watts - this.#averageWatts) * this.#windowWeight(seconds);
  }

  /** Adds to the two baselines what `workRate` would cost. The ideal keeps `spareSpeed`, and its neighbour's objective. */
  account(workRate: number, seconds: number, spareSpeed = 0): void {
    const { cpu, peakRate, governor = 'performance', neighbour } = this.spec;
    const load = Math.min(1, workRate / peakRate + this.otherLoad);
    const mostBusy = neighbour ? ((neighbour.maxPressure * load) / neighbour.load) ** (1 / WAITING_EXPONENT) : 1;
    const uncappedSpeed = governorSpeed(governor, load);
    const idealSpeed = Math.min(uncappedSpeed, Math.max(load + spareSpeed, load / mostBusy));
    this.uncappedJoules += averageWatts(cpu, load, uncappedSpeed) * seconds;
    this.idealJoules += (idealSpeed > load ? averageWatts(cpu, load, idealSpeed) : wattsAtSpeed(cpu, load)) * seconds;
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
    const { cpu, firmware = FIRMWARES.exact, shortTermLimit } = this.spec;
    const aimWatts = heldWatts(firmware, cpu, this.capWatts);
    const steeredWatts = aimWatts + (aimWatts - this.#averageWatts) * gain;
    return Math.min(this.heatLimitWatts, steeredWatts, shortTermLimit ? aimWatts : Infinity);
  }
}
