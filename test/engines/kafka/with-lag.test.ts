import { expect, test } from 'vitest';
import { withLag } from '../../../node/engines/kafka/kafka-source.ts';
import { PooledReadings } from '../../../node/engines/kafka/pooled-readings.ts';

const group = { throughput: 1000, backlog: 3000, backlogGrowth: 100, delaySeconds: 3 };

test("another source's reading takes the lag in its own unit, and all of it when nothing moves", () => {
  const own = { throughput: 250, backlog: 1, delaySeconds: null };
  expect(withLag(own, group)).toEqual({ throughput: 250, backlog: 750, backlogGrowth: 25, delaySeconds: 3 });
  expect(withLag({ ...own, throughput: 0 }, { ...group, hold: 'late' })).toMatchObject({ backlog: 3000, hold: 'late' });
});

test.for([
  [{ delaySeconds: 9 }, {}, [9, undefined]],
  [{ delaySeconds: 1 }, {}, [3, undefined]],
  [{ delaySeconds: null, partial: true }, {}, [3, undefined]],
  [{ delaySeconds: 1, partial: true }, {}, [3, true]],
  [{ delaySeconds: 1 }, { partial: true }, [3, true]],
])('%o beside a group %o has the delay and the gap %o', ([own, ofGroup, wanted]) => {
  const { delaySeconds, partial } = withLag({ throughput: 1, ...own }, { ...group, ...ofGroup });
  expect([delaySeconds, partial]).toEqual(wanted);
});

test("a faster source's readings are as old as the group's, and cover the time between its commits", () => {
  const pool = new PooledReadings();
  const second = (n, more) => ({
    fromMs: 1000 * n - 1000,
    toMs: 1000 * n,
    throughput: 10 * n,
    busy: n / 10,
    backPressure: null,
    ...more,
  });
  expect(pool.next(second(1), 1000)).toEqual(second(1));
  expect(pool.next(second(2), 1000)).toEqual(second(1));
  expect(pool.next(second(3, { hold: 'restoring' }), 1000)).toEqual(second(1, { hold: 'restoring' }));
  expect(pool.next(second(4), 4000)).toEqual({ ...second(3), fromMs: 1000, toMs: 4000, busy: expect.closeTo(0.3) });
});
