// A host's uncapped watts as a function of its load, by weighted least squares over its lifted windows.
import { clamp, sum } from '../../model/numbers.ts';
import { loadOf, type EnergyTally } from './account.ts';

/** Loads that differ by less than this share are one load, and say nothing of a slope. */
const SAME_LOAD = 1e-4;

export interface Fit {
  /** The least and the most load of the windows. */
  readonly from: number;
  readonly to: number;
  /** Beyond the windows it goes on in a straight line. */
  wattsAt(load: number): number;
}

/** A line, or with `curved` a parabola. It is built from orthogonal polynomials, so no system has to be solved. */
export function fitWindows(windows: readonly EnergyTally[], curved: boolean): Fit {
  const loads = windows.map(loadOf);
  const [from, to] = [Math.min(...loads), Math.max(...loads)];
  const seconds = sum(windows.map(([each]) => each));
  const mean = (of: (load: number, watts: number) => number): number =>
    sum(windows.map((tally) => tally[0] * of(loadOf(tally), tally[1] / tally[0]))) / seconds;

  const [centre, level] = [mean((load) => load), mean((_, watts) => watts)];
  if (to - from <= to * SAME_LOAD) return { from, to, wattsAt: () => level };
  const variance = mean((load) => (load - centre) ** 2);
  const slope = mean((load, watts) => (load - centre) * watts) / variance;

  const skew = mean((load) => (load - centre) ** 3) / variance;
  const bow = (load: number): number => (load - centre) * (load - centre - skew) - variance;
  const bowVariance = mean((load) => bow(load) ** 2);
  // Windows at only two loads show no curvature.
  const shows = curved && bowVariance > variance ** 2 * SAME_LOAD;
  const curvature = shows ? mean((load, watts) => bow(load) * watts) / bowVariance : 0;
  return {
    from,
    to,
    wattsAt(load) {
      const edge = clamp(load, from, to);
      const tangent = bow(edge) + (load - edge) * (2 * (edge - centre) - skew);
      return level + slope * (load - centre) + curvature * tangent;
    },
  };
}
