import { expect, test } from 'vitest';
import { measure } from '../../bench/control/cases.ts';
import { tune } from '../../bench/control/tune.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { Trace } from '../../node/model/trace.ts';

test("tuning saves more than the thesis's parameters, and its result can be reproduced", () => {
  const trace = new Trace([50, 70, 40].map((rate, i) => ({ seconds: i * 150, rate })));
  const study = { trace, cpu: XEON_4316 };
  const { parameters, result } = tune(study, 'parallel');
  expect(result.savedPercent).toBeGreaterThan(measure(study, 'parallel').savedPercent + 5);
  expect(measure(study, 'parallel', parameters)).toEqual(result);
});
