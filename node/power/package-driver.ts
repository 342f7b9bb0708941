import { sum } from '../model/numbers.ts';
import type { Driver, Knob, KnobValues } from './driver.ts';
import { Split } from './split.ts';

/** A package, or a die with limits of its own, whose hardware holds a limit in watts. */
export interface CappedPackage {
  readonly id: number;
  readonly knobs: readonly Knob[];
  /** The knob whose microwatts are the cap. */
  readonly limit: Knob;
  /** The most that the original limits allow. */
  ceilingWatts(limits: KnobValues): number;
  values(limitUw: number, limits: KnobValues): [Knob, number][];
}

/** The kernel drops the bits that do not fit RAPL's 15, so 4096 W would become 0 W. */
export const HIGHEST_WATTS = 4095;
/** A package that draws this share of a limit is held by it. */
const AT_LIMIT = 0.93;
/** RAPL's usual unit. Rounding to it first makes what is read back equal to what was written. */
const UNIT_UW = 125_000;

/** Zero would be a limit of 0 W. */
function roundedDownUw(watts: number): number {
  return Math.max(1, Math.floor((watts * 1e6) / UNIT_UW + 1e-6)) * UNIT_UW;
}

function peakUw({ knobs }: CappedPackage, valueOf: (knob: Knob) => number): number {
  if (knobs.some((knob) => knob.role === 'switch' && valueOf(knob) === 0)) return Infinity;
  return Math.max(...knobs.map((knob) => (knob.role === 'limit' ? valueOf(knob) : 0))) || Infinity;
}

export function packageDriver(name: Driver['name'], packages: readonly CappedPackage[]): Driver {
  const split = new Split(packages.length);
  const presentWatts = (limits: KnobValues): number => sum(packages.map(({ limit }) => limits.present(limit))) / 1e6;
  return {
    name,
    knobs: packages.flatMap(({ knobs }) => knobs),
    capsInWatts: true,

    observe({ watts, load }, _, limits) {
      if (watts?.length !== packages.length) return false;
      const loads = packages.map(({ id }, i) => ({ watts: watts[i] ?? 0, busy: load?.byPackage.get(id) ?? null }));
      split.observe(loads);
      return packages.some(
        (part, i) =>
          part.knobs.some((knob) => limits.lowered(knob)) && (watts[i] ?? 0) >= AT_LIMIT * part.ceilingWatts(limits),
      );
    },

    bound(watts, floorWatts, limits) {
      const ceilings = packages.map((part) => part.ceilingWatts(limits));
      // What is left above the long-term limits still bounds the short-term ones.
      const spareWatts = (watts - sum(ceilings)) / packages.length;
      const parts =
        spareWatts >= 0 ? ceilings.map((ceiling) => ceiling + spareWatts) : split.divide(watts, floorWatts, ceilings);
      return new Map(
        packages.flatMap((part, i) => part.values(roundedDownUw(Math.min(parts[i] ?? 0, HIGHEST_WATTS)), limits)),
      );
    },

    peakWatts(valueOf) {
      const watts = sum(packages.map((part) => peakUw(part, valueOf))) / 1e6;
      return watts === Infinity ? null : watts;
    },

    limitWatts(limits) {
      const isLowered = ({ limit }: CappedPackage): boolean =>
        limits.lowered(limit) || limits.present(limit) !== limits.allowed(limit);
      return packages.some(isLowered) ? presentWatts(limits) : null;
    },

    plan(capWatts, floorWatts, limits) {
      const ceilings = packages.map((part) => part.ceilingWatts(limits));
      if (capWatts >= sum(ceilings)) return null;
      const parts = split.divide(capWatts, floorWatts, ceilings);
      // Down, so that a cap is never exceeded, unless that would break the floor.
      const down = parts.map(roundedDownUw);
      const up = parts.map((watts) => Math.ceil((watts * 1e6) / UNIT_UW) * UNIT_UW);
      const limitsUw = sum(down) < (floorWatts ?? 0) * 1e6 ? up : down;
      return {
        values: new Map(packages.flatMap((part, i) => part.values(limitsUw[i] ?? UNIT_UW, limits))),
        capWatts: () => presentWatts(limits),
      };
    },
  };
}
