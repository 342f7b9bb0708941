import { expect, test } from 'vitest';
import { CASES, coverageOf } from '../../../bench/coverage/cases.ts';

// An hour with short windows has as many lifted ones as eight hours have with the usual settings.
test.each(['a swelling load', 'windows and buffers in the job'])(
  'with %s, the interval holds the truth in 90 of 100 seeds',
  (name) => {
    const { covered, widthPercent } = coverageOf(
      { ...CASES[name], durationSeconds: 3600, verification: { share: 0.1, window: 15_000 } },
      100,
    );
    expect(covered).toBeGreaterThanOrEqual(90);
    // An interval could also hold the truth by being too wide to be of use.
    expect(widthPercent).toBeLessThan(3);
  },
);
