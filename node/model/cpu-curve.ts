import { interpolate } from './numbers.ts';

/** Package watts under full load at a speed, 1 being uncapped. */
export interface CurvePoint {
  readonly speed: number;
  readonly watts: number;
}

/** Rises in both speed and watts, from speed 0 (an awake package that does no work) to speed 1. */
export type CpuCurve = readonly [CurvePoint, CurvePoint, ...CurvePoint[]];

export function wattsAtSpeed(curve: CpuCurve, speed: number): number {
  return interpolate(curve, 'speed', 'watts', speed);
}

export function speedAtWatts(curve: CpuCurve, watts: number): number {
  return interpolate(curve, 'watts', 'speed', watts);
}

/** A package that runs at `speed` for as long as `load` takes, and idles for the rest. */
export function averageWatts(curve: CpuCurve, load: number, speed: number): number {
  const idleWatts = curve[0].watts;
  return idleWatts + (load / speed) * (wattsAtSpeed(curve, speed) - idleWatts);
}
