import type { PowerReading } from '../model/readings.ts';
import type { Point } from './cache.ts';
import { SPOILED_READINGS } from './meter-check.ts';

/** A host this little busy is idle. */
const IDLE_CPU_BUSY = 0.005;
/** A host less busy than this may sleep deeply in between, and draw less than an awake one can. */
const AWAKE_CPU_BUSY = 0.25;
const ABOVE_IDLE = 1.01;
/** Two saturated readings must be this far apart for the line through them to mean something. */
const LEAST_SPREAD = 1.15;
/** An extrapolation is rough, so it stays this share below the least power at which the host has worked. */
const BELOW_LOWEST = 0.97;
/** While idle power is unknown, no cap goes below this share of the least power seen. */
const BLIND_SHARE = 0.5;

interface Draw {
  readonly watts: number;
  readonly cpuBusy: number | null;
}

/**
 * Learns the host's idle power, just above which caps must stop. It is measured when the host idles. A host that never
 * does gets it from two readings at full load, extended to zero throughput.
 */
export class Floor {
  #measuredWatts: number | null = null;
  #extrapolatedWatts: number | null = null;
  #lowestWatts = Infinity;
  #lowestAwakeWatts = Infinity;
  #slowest: Point | null = null;
  #recent: Draw[] = [];
  /** The highest of those. The least power is kept for good, so it must have lasted longer than a slip of the meter does. */
  #lasting: Draw | null = null;

  get idleWatts(): number | null {
    if (this.#measuredWatts === null && this.#extrapolatedWatts === null) return null;
    // An awake package draws more than one that sleeps deeply, and the cliff is at the awake one.
    const awakeWatts = Math.min(this.#extrapolatedWatts ?? 0, this.#lowestAwakeWatts * BELOW_LOWEST);
    return Math.max(awakeWatts, Math.min(this.#measuredWatts ?? 0, this.#lowestWatts));
  }

  get watts(): number | null {
    const lowestWatts = Math.min(this.#lowestWatts, this.#lasting?.watts ?? Infinity);
    const blindWatts = lowestWatts === Infinity ? 0 : lowestWatts * BLIND_SHARE;
    return Math.max((this.idleWatts ?? 0) * ABOVE_IDLE, blindWatts) || null;
  }

  /** It has had readings, but so few that all of them may come from one slip of the meter. */
  get unconfirmed(): boolean {
    return this.#recent.length > 0 && this.#recent.length <= SPOILED_READINGS;
  }

  /** Takes up what an earlier run learned. */
  recall(idleWatts: number | null): void {
    this.#extrapolatedWatts ??= idleWatts;
  }

  meter(reading: PowerReading): void {
    if (!reading.watts) return;
    this.#recent = [...this.#recent.slice(-SPOILED_READINGS), { watts: reading.watts, cpuBusy: reading.cpuBusy }];
    this.#lasting = this.#recent.reduce((highest, draw) => (draw.watts > highest.watts ? draw : highest));
    if (this.unconfirmed) return;
    const { watts, cpuBusy } = this.#lasting;
    if (cpuBusy !== null && cpuBusy <= IDLE_CPU_BUSY)
      this.#measuredWatts = (watts + (this.#measuredWatts ?? watts) * 3) / 4;
    else this.#lowestWatts = Math.min(this.#lowestWatts, watts);
    if ((cpuBusy ?? 1) >= AWAKE_CPU_BUSY) this.#lowestAwakeWatts = Math.min(this.#lowestAwakeWatts, watts);
  }

  saturatedAt(point: Point): void {
    // A job that is stuck looks saturated too, and says nothing about the curve.
    if (point.throughput <= 0) return;
    const slowest = this.#slowest;
    if (!slowest || point.throughput < slowest.throughput) this.#slowest = point;
    if (!slowest) return;
    const [low, high] = point.throughput < slowest.throughput ? [point, slowest] : [slowest, point];
    if (high.throughput < low.throughput * LEAST_SPREAD || high.watts <= low.watts) return;
    const slope = (high.watts - low.watts) / (high.throughput - low.throughput);
    // The curve is convex, so every such line passes below the idle power, and the highest is nearest.
    this.#extrapolatedWatts = Math.max(this.#extrapolatedWatts ?? 0, low.watts - slope * low.throughput);
  }
}
