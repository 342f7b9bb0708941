import { sum } from '../model/numbers.ts';
import type { Driver, Knob, Limits } from './driver.ts';
import { Split } from './split.ts';

/** A package, or a die with limits of its own, whose hardware holds a limit in watts. */
export interface CappedPackage {
  readonly id: number;
  readonly knobs: readonly Knob[];
  /** The knob whose microwatts are the cap. */
  readonly limit: Knob;
  /** The most that the original limits allow. */
  ceilingWatts(limits: Limits): number;
  values(limitUw: number, limits: Limits): [Knob, number][];
}

/** A package that draws this share of a limit is held by it. */
const AT_LIMIT = 0.93;
/** RAPL's usual unit. Rounding to it first makes what is read back equal to what was written. */
const UNIT_UW = 125_000;

export function packageDriver(name: Driver['name'], packages: readonly CappedPackage[]): Driver {
  const split = new Split(packages.length);
  return {
    name,
    knobs: packages.flatMap(({ knobs }) => knobs),
    holdsWatts: true,

    observe({ watts, load }, _, limits) {
      if (watts?.length !== packages.length) return false;
      const loads = packages.map(({ id }, i) => ({ watts: watts[i] ?? 0, busy: load?.byPackage.get(id) ?? null }));
      split.observe(loads);
      return packages.some(
        (part, i) =>
          part.knobs.some((knob) => limits.lowered(knob)) && (watts[i] ?? 0) >= AT_LIMIT * part.ceilingWatts(limits),
      );
    },

    plan(capWatts, floorWatts, limits) {
      const ceilings = packages.map((part) => part.ceilingWatts(limits));
      if (capWatts >= sum(ceilings)) return null;
      const parts = split.divide(capWatts, floorWatts, ceilings);
      // Down, so that a cap is never exceeded, unless that would break the floor. Zero would be a limit of 0 W.
      const down = parts.map((watts) => Math.max(1, Math.floor((watts * 1e6) / UNIT_UW + 1e-6)) * UNIT_UW);
      const up = parts.map((watts) => Math.ceil((watts * 1e6) / UNIT_UW) * UNIT_UW);
      const limitsUw = sum(down) < (floorWatts ?? 0) * 1e6 ? up : down;
      return {
        values: new Map(packages.flatMap((part, i) => part.values(limitsUw[i] ?? UNIT_UW, limits))),
        capWatts: () => sum(packages.map(({ limit }) => limits.present(limit))) / 1e6,
      };
    },
  };
}
