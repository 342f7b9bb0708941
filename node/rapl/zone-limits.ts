import { COARSEST_UNIT_UW, type Knob, type KnobValues } from '../power/driver.ts';
import { HIGHEST_WATTS, type CappedPackage } from '../power/package-driver.ts';
import type { Sysfs } from '../power/ports.ts';
import { readNumber } from '../power/sysfs.ts';
import type { Constraint, Zone } from './zones.ts';

/**
 * A second, as the register holds it. Over the usual 10 or 28 seconds, a lowered limit would first be ignored and
 * then be repaid from far below. Longer windows survive being written back; the short-term one would not, so it is left.
 */
const WINDOW_US = 999_424;

/**
 * The knobs of a zone, and of its twin, whose limit binds if it is the lower one. `enabled` is never written: a write
 * sets or clears the short-term limit's switch and both clamps too, which no file shows and so nothing can put back.
 */
export function zoneLimits(files: Sysfs, zone: Zone, longTerm: Constraint, twin: Zone | undefined): CappedPackage {
  const limitOf = ({ limitFile }: Constraint): Knob => ({
    file: limitFile,
    role: 'limit',
    step: COARSEST_UNIT_UW - 1,
    units: [1, 2, 4, 8].map((parts) => COARSEST_UNIT_UW / parts),
    rated: longTerm.ratedUw ?? 0,
  });
  const ifReadable = (knob: Knob): Knob | null => (readNumber(files, knob.file) === null ? null : knob);
  const limit = limitOf(longTerm);
  const burst = zone.shortTerm && limitOf(zone.shortTerm);
  const window = ifReadable({ file: longTerm.windowFile, role: 'setting', step: WINDOW_US / 4 });
  const enabled = ifReadable({ file: `${zone.dir}/enabled`, role: 'switch' });
  const twinLimit: Knob | null = twin?.longTerm ? { file: twin.longTerm.limitFile, role: 'watched' } : null;

  /** A limit of 0 is one that was never set. */
  const allowedWatts = (knob: Knob | null, limits: KnobValues): number =>
    knob && limits.allowed(knob) > 0 ? limits.allowed(knob) / 1e6 : HIGHEST_WATTS;

  return {
    id: zone.packageId,
    knobs: [limit, burst, window, enabled, twinLimit].filter((knob) => knob !== null),
    limit,
    ceilingWatts(limits) {
      // A limit that may be switched off counts only once something has moved it.
      const binding = [burst, twinLimit].filter((knob) => knob && limits.lowered(knob));
      const knobs = [limit, twin?.off ? null : twinLimit, ...binding];
      return Math.min(HIGHEST_WATTS, ...knobs.map((knob) => allowedWatts(knob, limits)));
    },

    values(limitUw, limits) {
      const values: [Knob, number][] = [[limit, limitUw]];
      if (window && limits.allowed(window) > WINDOW_US * 1.25) values.push([window, WINDOW_US]);
      // A zone that is on by an inherited journal entry stays so under the cap. No other differs from its original.
      if (enabled && limits.present(enabled) === 1) values.push([enabled, 1]);
      if (burst && limits.allowed(burst) === 0) return values;
      // Bursts above the cap would spend at the least efficient speed what the cap saves.
      if (burst) values.push([burst, limitUw]);
      return values;
    },
  };
}
