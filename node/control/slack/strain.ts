import type { PressureReading, Pressures } from '../../model/readings.ts';

/** How near one objective of latency or pressure came to its bound in one reading. */
export interface Strain {
  /** The job or the cgroup. */
  readonly name: string;
  /** The figure over its bound. */
  readonly ratio: number;
  /** The share of the figure that is new in this reading. */
  readonly weight: number;
  /** Slow requests, or seconds of waiting: what the objective allowed, and what there was. */
  readonly allowed: number;
  readonly spent: number;
}

const PRESSURE_ROOT = 3;
/** Of its bound. Less says nothing of how much slack there is. */
const LEAST_PRESSURE = 0.001;

/** Pressure rises far more steeply with the busy share than latency does. Its root steers like a latency. */
function strainOfPressure({ cgroup, maxPressure, seconds, waitedSeconds }: PressureReading): Strain {
  const allowed = maxPressure * seconds;
  return {
    name: cgroup,
    ratio: Math.max(LEAST_PRESSURE, waitedSeconds / allowed) ** (1 / PRESSURE_ROOT),
    weight: 1,
    allowed,
    spent: waitedSeconds,
  };
}

export function strainsOf(jobs: readonly { readonly strain?: Strain }[], pressures: Pressures | undefined): Strain[] {
  const readings = pressures?.kind === 'good' ? pressures.readings : [];
  return [...jobs.flatMap(({ strain }) => strain ?? []), ...readings.map(strainOfPressure)];
}

/** Whether some protected cgroup may be past its bound. */
export function isPressed(pressures: Pressures | undefined): boolean {
  if (pressures?.kind === 'unknown') return true;
  return pressures?.readings.some((reading) => strainOfPressure(reading).ratio > 1) ?? false;
}
