// Stands in for a CPU under RAPL. The limit that an agent writes to a powercap tree becomes a quota on a real
// process, and the CPU time that the process really uses becomes the energy counter. Its watts are modelled.
import { speedAtWatts, wattsAtSpeed, type CpuCurve } from '../../node/model/cpu-curve.ts';
import { averageWatts } from '../../node/model/cpu-curve.ts';
import { SLOWEST_SPEED, fastestWithin } from '../../node/sim/plant/package-power.ts';
import { HostTree } from '../../node/sim/rig/host-tree.ts';
import type { CpuGroup } from './cpu-group.ts';

/** A quota runs a process in bursts. RAPL judges the average, so the model does too, over about this long. */
const AVERAGING_SECONDS = 0.2;

export interface BridgeTotals {
  readonly cpuSeconds: number;
  readonly joules: number;
  /** What the same CPU time would have cost with no cap, under the `performance` governor. */
  readonly uncappedJoules: number;
}

export class Bridge {
  readonly tree: HostTree;
  readonly #group: CpuGroup;
  readonly #curve: CpuCurve;
  readonly #cores: number;
  readonly #totals = { seconds: 0, cpuSeconds: 0, cpuBusySeconds: 0, joules: 0, uncappedJoules: 0 };
  #usedSeconds: number;
  #limitWatts = Infinity;
  #speed = 1;
  #load = 0;

  /** `cores` of real CPU time are the modelled host at full speed. */
  constructor(dir: string, group: CpuGroup, curve: CpuCurve, cores: number) {
    this.tree = new HostTree(dir, wattsAtSpeed(curve, 1));
    this.#group = group;
    this.#curve = curve;
    this.#cores = cores;
    this.#usedSeconds = group.usedSeconds();
    group.limit(cores);
  }

  get totals(): BridgeTotals {
    return { ...this.#totals };
  }

  /** Null while the limit is too high to hold the CPU back. */
  get capWatts(): number | null {
    return this.#speed < 1 ? this.#limitWatts : null;
  }

  /** Holds the CPU to `speed` behind the agents' backs, until the limit next changes. */
  throttle(speed: number): void {
    this.#group.limit(speed * this.#cores);
  }

  /** Accounts for the `seconds` that have passed, then obeys the present limit. */
  advance(seconds: number): void {
    if (seconds > 0) this.#account(seconds);
    const limitWatts = this.tree.limitWatts();
    if (limitWatts === this.#limitWatts) return;
    this.#limitWatts = limitWatts;
    this.#speed = Math.max(SLOWEST_SPEED, speedAtWatts(this.#curve, limitWatts));
    this.#group.limit(this.#speed * this.#cores);
  }

  #account(seconds: number): void {
    const cpuSeconds = this.#group.usedSeconds() - this.#usedSeconds;
    this.#usedSeconds += cpuSeconds;
    const latestLoad = cpuSeconds / this.#cores / seconds;
    this.#load += (latestLoad - this.#load) * (1 - Math.exp(-seconds / AVERAGING_SECONDS));

    // As RAPL does, the package spends all that the cap allows on running faster, and idles in between.
    const load = Math.min(this.#load, this.#speed);
    const speed = fastestWithin(this.#curve, load, this.#limitWatts);
    const totals = this.#totals;
    totals.seconds += seconds;
    totals.cpuSeconds += cpuSeconds;
    totals.cpuBusySeconds += (load / speed) * seconds;
    totals.joules += averageWatts(this.#curve, load, speed) * seconds;
    totals.uncappedJoules += averageWatts(this.#curve, Math.min(1, this.#load), 1) * seconds;
    this.tree.publish(totals);
  }
}
