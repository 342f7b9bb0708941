import { describe, expect, it } from 'vitest';
import { Saturation } from '../../node/control/curve/saturation.ts';
import { TUNING } from '../../node/control/tuning.ts';

const windowOf = (capWatts, cpuBusy) => ({ watts: 85, neededWatts: capWatts ?? 85, capWatts, cpuBusy });

describe('a job with no busy time that does 3% less under a cap', () => {
  const calm = { throughput: 600, arrival: 600, delaySeconds: null, lateness: 0, busy: null };

  it.each([
    [false, 'its CPU is about as busy as with no cap', 0.46, 0.08],
    [true, 'its CPU is clearly busier', 0.55, 0.08],
    [true, 'the shortfall has added up', 0.46, 0.2],
    [true, 'the kernel does not say how busy the CPU is', null, 0.08],
  ])('is saturated (%s) when %s', (saturated, _, cpuBusy, lateness) => {
    const saturation = new Saturation(TUNING);
    saturation.weigh(calm, windowOf(null, 0.45));

    const evidence = saturation.weigh({ ...calm, throughput: 582, lateness }, windowOf(90, cpuBusy));

    expect(evidence.saturated).toBe(saturated);
    expect(saturation.cpuPinned(cpuBusy)).toBe(saturated && cpuBusy !== null);
  });
});
