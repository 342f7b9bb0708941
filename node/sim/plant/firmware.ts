import type { CpuCurve } from '../../model/cpu-curve.ts';
import { clamp } from '../../model/numbers.ts';

/** The share of a cap at which the package is really held: for a cap at idle power, and for one at the curve's top. */
export interface Firmware {
  readonly atIdle: number;
  readonly atTop: number;
}

export const FIRMWARES = {
  exact: { atIdle: 1, atTop: 1 },
  /** A Xeon Gold 6126 settled at 84 to 95% of its cap, in A. Raj's measurements. */
  undershoot: { atIdle: 0.95, atTop: 0.84 },
} as const satisfies Record<string, Firmware>;
export type FirmwareName = keyof typeof FIRMWARES;

export function heldWatts({ atIdle, atTop }: Firmware, cpu: CpuCurve, capWatts: number): number {
  const [idleWatts, topWatts] = [cpu[0].watts, cpu.at(-1)?.watts ?? Infinity];
  return capWatts * (atIdle + (atTop - atIdle) * clamp((capWatts - idleWatts) / (topWatts - idleWatts), 0, 1));
}
