/** Package watts under full load at a speed, 1 being uncapped. */
export interface CurvePoint {
  readonly speed: number;
  readonly watts: number;
}

/** Rises in both speed and watts, from speed 0 (an awake package that does no work) to speed 1. */
export type CpuCurve = readonly [CurvePoint, CurvePoint, ...CurvePoint[]];

function interpolate(curve: CpuCurve, from: keyof CurvePoint, to: keyof CurvePoint, at: number): number {
  let below = curve[0];
  if (at <= below[from]) return below[to];
  for (const above of curve) {
    if (at <= above[from]) {
      return below[to] + ((above[to] - below[to]) * (at - below[from])) / (above[from] - below[from]);
    }
    below = above;
  }
  return below[to];
}

export function wattsAtSpeed(curve: CpuCurve, speed: number): number {
  return interpolate(curve, 'speed', 'watts', speed);
}

export function speedAtWatts(curve: CpuCurve, watts: number): number {
  return interpolate(curve, 'watts', 'speed', watts);
}
