// What enforcing might save, told before any cap has been set. Nothing has measured this host's curve, so its busy
// time is laid on some that others have measured.
import { averageWatts, type CpuCurve } from '../model/cpu-curve.ts';
import { FLINK_Q1, XEON_4316, XEON_E3_1240L } from '../model/cpus.ts';
import { clamp, round } from '../model/numbers.ts';
import type { SavingRange } from '../model/sample.ts';
import { combine, type DatedJob, type Readings } from './load.ts';
import { strainsOf } from './slack/strain.ts';

const MEMORY_MS = 5 * 60_000;
const LEAST_READINGS = 10;
/** On rough hosts, or with poor figures, the controller gets about this share of what ideal caps would save. */
const LEAST_SHARE_OF_IDEAL = 0.4;

function savedShare(curve: CpuCurve, load: number, speed: number): number {
  return 1 - averageWatts(curve, load, speed) / averageWatts(curve, load, 1);
}

export class SavingEstimate {
  /** A governor that follows the load has taken much of the saving already, and perhaps all of it. */
  readonly #governorFollowsLoad: boolean;
  #readings = 0;
  #low = 0;
  #high = 0;

  constructor(governorFollowsLoad: boolean) {
    this.#governorFollowsLoad = governorFollowsLoad;
  }

  /** Of the packages' power, over about the last five minutes. */
  get range(): SavingRange | null {
    if (this.#readings < LEAST_READINGS) return null;
    return { lowPercent: round(this.#low * 100, 0), highPercent: round(this.#high * 100, 0) };
  }

  /** Called once an interval. `refused` says that the host could set no cap on such figures. */
  update({ power, sources, pressures }: Readings<DatedJob>, intervalMs: number, refused: boolean): void {
    if (sources.kind === 'unknown' || power.capWatts !== null) return;
    const [jobs, strains] = [combine(sources.jobs), strainsOf(sources.jobs, pressures)];
    const load = power.cpuBusy ?? jobs?.busy ?? null;
    if (load === null || (!jobs && strains.length === 0)) return;

    const busy = Math.max(load, jobs?.busy ?? 0);
    // A queue's delay goes with one over the speed that is left over.
    const strain = Math.max(0, ...strains.map(({ ratio }) => ratio));
    const speed = refused ? 1 : clamp(busy + (1 - busy) * strain, 0.01, 1);
    const low = this.#governorFollowsLoad ? 0 : LEAST_SHARE_OF_IDEAL * savedShare(FLINK_Q1, load, speed);
    const high = Math.max(...[XEON_4316, XEON_E3_1240L].map((curve) => savedShare(curve, load, speed)));

    const weight = Math.max(1 / ++this.#readings, intervalMs / MEMORY_MS);
    this.#low += (Math.max(0, low) - this.#low) * weight;
    this.#high += (Math.max(0, high) - this.#high) * weight;
  }
}
