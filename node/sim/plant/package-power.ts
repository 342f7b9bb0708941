// A CPU package at partial load. `load` is work a second as a share of the uncapped maximum. Running at `speed`, the
// package is busy for load / speed of the time and idles for the rest.
import type { CpuCurve } from '../../model/cpu-curve.ts';
import { clamp } from '../../model/numbers.ts';

export const GOVERNORS = ['performance', 'ondemand', 'powersave', 'schedutil'] as const;
export type Governor = (typeof GOVERNORS)[number];

/** The cliff: a Xeon 4316 capped at its idle power was measured still doing 3% of its work. */
export const SLOWEST_SPEED = 0.03;

/** The kernel's schedutil asks for 1.25 times the frequency that the load needs. */
const SCHEDUTIL_MARGIN = 1.25;

/**
 * How much of the way to that speed each governor goes. This `schedutil` is an ideal, with no lag. Real governors saved
 * about 2% against `performance` in H. Dong's runs of Flink, and so do the other two on that job's curve.
 */
const FOLLOWED_SHARE: Readonly<Record<Governor, number>> = {
  performance: 0,
  ondemand: 0.13,
  powersave: 0.13,
  schedutil: 1,
};

export function governorSpeed(governor: Governor, load: number): number {
  return 1 - (1 - clamp(load * SCHEDUTIL_MARGIN, SLOWEST_SPEED, 1)) * FOLLOWED_SHARE[governor];
}

/** The highest speed at which `load` averages no more than `limitWatts`, and at least the speed that it needs. */
export function fastestWithin(curve: CpuCurve, load: number, limitWatts: number): number {
  const slowest = Math.max(load, SLOWEST_SPEED);
  const idleWatts = curve[0].watts;
  const affordableJoules = (limitWatts - idleWatts) / load;
  for (let index = curve.length - 1; index > 0; index--) {
    const [below, above] = [curve[index - 1], curve[index]];
    if (!below || !above || above.speed <= slowest) break;
    if ((above.watts - idleWatts) / above.speed <= affordableJoules) return above.speed;
    // Along a segment, a unit of work costs slope - offset / speed joules.
    const slope = (above.watts - below.watts) / (above.speed - below.speed);
    const offset = idleWatts - (below.watts - slope * below.speed);
    const speed = offset / (slope - affordableJoules);
    if (speed > below.speed && speed <= above.speed) return Math.max(speed, slowest);
  }
  return slowest;
}
