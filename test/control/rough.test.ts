// The default strategy on hosts that are not the plain model, and what it says it would save.
import { describe, expect, it } from 'vitest';
import { CONDITIONS, CONTROL, outcomeOf, ROUGH_GRID } from '../../bench/control/conditions.ts';
import { search } from '../../bench/tune/search.ts';
import { SavingWatch } from '../../node/control/curve/saving-watch.ts';
import { SavingEstimate } from '../../node/control/saving-estimate.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { TUNING } from '../../node/control/tuning.ts';
import { FLINK_Q1, XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { traceOf } from './plant.ts';
import { DrivenHost, reading } from './support.ts';

const trace = traceOf(600, (seconds) => 0.7 + 0.25 * Math.sin(seconds / 80));
const run = (condition, values = {}) =>
  outcomeOf(
    { cpu: XEON_4316, trace, raplWindowSeconds: 1, ...condition },
    strategyKind(CONTROL, { ...TUNING, ...values }),
  );

it.each(ROUGH_GRID)('saves most of the ideal, on time, with %s', (_, condition) => {
  const { shareOfIdeal, worstDelaySeconds } = run(condition);
  expect(shareOfIdeal).toBeGreaterThan(0.75);
  expect(worstDelaySeconds).toBeLessThan(2);
});

it('saves more for learning what a cap yields', () => {
  expect(run(CONDITIONS.rough).shareOfIdeal).toBeGreaterThan(
    run(CONDITIONS.rough, { leastYield: 1 }).shareOfIdeal + 0.03,
  );
});

it("keeps a windowed job's objective, and saves more for learning its rhythm", () => {
  const [learned, unlearned] = [{}, { dipShare: 0 }].map((values) => run(CONDITIONS['short windows'], values));
  expect(learned.p99DelaySeconds).toBeLessThan(2);
  expect(learned.shareOfIdeal).toBeGreaterThan(unlearned.shareOfIdeal + 0.03);
});

it('does not take an input that falls every minute for a burst of work', () => {
  const spiky = { trace: traceOf(900, (seconds) => (seconds % 60 < 40 ? 1 : 3)) };
  expect(run(spiky).savedPercent).toBeGreaterThan(run(spiky, { dipShare: 0 }).savedPercent - 1);
});

describe('where caps save nothing', () => {
  const verdicts = (cappedWatts, seconds) => {
    const watch = new SavingWatch();
    return Array.from({ length: seconds }, (_, second) => {
      const capped = second > 0 && watch.verdict === null;
      const drawn = { throughput: 100, watts: capped ? cappedWatts : 80 };
      watch.update({ nowMs: second * 1000, drawn, capped, rate: 100, workShare: 0.5 });
      return watch.verdict;
    }).filter((verdict, second, all) => verdict !== all[second - 1]);
  };

  it('the host measures without a cap, stops, and tries again later', () => {
    expect(verdicts(80, 2000)).toEqual([null, 'measuring-saving', 'no-saving', null]);
  });

  it('but a clear saving is never interrupted', () => {
    expect(verdicts(70, 2000)).toEqual([null]);
  });

  it.each(['old figures', 'old figures and windows'])('%s cost next to nothing', (name) => {
    expect(run({ ...CONDITIONS[name], trace: traceOf(1800, () => 1), peakShare: 0.6 }).savedPercent).toBeGreaterThan(
      -0.1,
    );
  });
});

describe('the estimate of an observing host', () => {
  const rangeAt = (busy, governorFollowsLoad = false, refused = false) => {
    const estimate = new SavingEstimate(governorFollowsLoad);
    const jobs = [{ reading: reading(0, { busy }), maxDelaySeconds: 2 }];
    for (let i = 0; i < 20; i++)
      estimate.update({ power: { cpuBusy: busy, capWatts: null }, sources: { kind: 'good', jobs } }, 1000, refused);
    return estimate.range;
  };

  it.each([0.2, 0.5, 0.8])('holds what enforcing then saves at a load of %d', (peakShare) => {
    const { lowPercent, highPercent } = rangeAt(peakShare);
    for (const cpu of [FLINK_Q1, XEON_4316, XEON_E3_1240L]) {
      const { savedPercent } = run({ ...CONDITIONS.rough, cpu, speeds: [1], trace: traceOf(300, () => 1), peakShare });
      expect(savedPercent).toBeGreaterThan(lowPercent);
      expect(savedPercent).toBeLessThan(highPercent);
    }
  });

  it('starts at nothing under a governor that follows the load, and is nothing where no cap could be set', () => {
    expect(rangeAt(0.6, true).lowPercent).toBe(0);
    for (const range of [rangeAt(1), rangeAt(0.5, false, true)])
      expect(range).toEqual({ lowPercent: 0, highPercent: 0 });
  });

  it('is in its sample after ten readings, and never while it enforces', () => {
    const estimates = (mode) => {
      const host = new DrivenHost({ mode }, { strategy: strategyKind(CONTROL) });
      return Array.from(
        { length: 12 },
        () => host.read((nowMs) => [{ reading: reading(nowMs), maxDelaySeconds: 2 }]).sample.estimatedSaving,
      );
    };
    expect(estimates('observe').findIndex(Boolean)).toBe(9);
    expect(estimates('enforce').some(Boolean)).toBe(false);
  });
});

it('the search for values climbs toward a better one, within its range', () => {
  const found = [...search(TUNING, 20, 1, ({ reach }) => reach)].at(-1);
  expect(found.reach).toBe(0.45);
  expect(found.settleReadings).toBe(TUNING.settleReadings);
});
