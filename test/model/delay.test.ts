import { expect, test } from 'vitest';
import { arrivalOf } from '../../node/model/delay.ts';
import { MAX_RATE } from '../../node/model/limits.ts';

test.each([
  [100, null, 100],
  [100, 20, 120],
  [100, -300, 0],
  [100, 1e308, MAX_RATE],
])('with %d processed and a backlog that grows by %s, %d arrive', (throughput, backlogGrowth, arrival) => {
  expect(arrivalOf({ throughput, backlogGrowth })).toBe(arrival);
});
