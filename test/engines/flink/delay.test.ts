import { describe, expect, test } from 'vitest';
import { SourceDelay } from '../../../node/engines/flink/source-delay.ts';
import { FakeFlink, vertex } from './fake-flink.ts';

const near = (value) => expect.closeTo(value, 1);

describe('the delay of a job', () => {
  async function reading(vertices, ticks = 3) {
    const flink = await FakeFlink.start(['a', 'b']);
    flink.run('clicks', vertices);
    const { tick } = await flink.open('clicks', 'a');
    return { flink, tick, ...(await tick(ticks)).readings[0] };
  }

  test.each([0, 7])('is that of its latest subtask, number %d, whatever the others take', async (index) => {
    const source = vertex('source', ['a', ...Array(7).fill('b')], { rate: 3000, pending: 0 });
    Object.assign(source.tasks[index], { rate: 50, pending: 600 });

    expect(await reading([source])).toMatchObject({ delaySeconds: 12, jobThroughput: 21_050 });
  });

  test('counts the backlog of each Kafka cluster', async () => {
    const gauges = Object.fromEntries(
      ['east', 'west'].map((name) => [`DynamicKafkaSource.kafkaCluster.${name}.pendingRecords`, 400]),
    );

    expect(await reading([vertex('source', ['a'], { gauges })])).toMatchObject({ delaySeconds: 8, backlog: 800 });
  });

  test('counts records that wait in the reader, in its backlog too', async () => {
    const gauges = { currentEmitEventTimeLag: 14_000, sourceIdleTime: 0 };

    expect(await reading([vertex('source', ['a'], { pending: 2, busy: 1, gauges })])).toMatchObject({
      delaySeconds: 14,
      backlog: near(1400),
      backlogGrowth: near(0),
    });
  });

  test('is null for a generator, and partial beside one', async () => {
    const generator = () => vertex('source-generator', ['a'], { legacy: true });

    expect(await reading([generator()])).toMatchObject({ delaySeconds: null, backlog: null });
    expect(await reading([generator(), vertex('source', ['a'], { pending: 10 })])).toMatchObject({
      delaySeconds: 0.1,
      partial: true,
    });
  });

  test('is whole although a subtask has no partition', async () => {
    const source = vertex('source', ['a', 'a'], { pending: 10 });
    Object.assign(source.tasks[1], { rate: 0, pending: undefined, gauges: { currentEmitEventTimeLag: -1 } });

    expect(await reading([source])).not.toHaveProperty('partial');
  });

  test('holds the caps when a backlog vanishes', async () => {
    const source = vertex('source', ['a', 'b'], { pending: 10 });
    const { tick } = await reading([source]);
    source.tasks[1].pending = undefined;

    expect((await tick()).readings[0]).toMatchObject({ partial: true, hold: expect.stringContaining('vanished') });
  });

  test('does not learn the lag that comes with a cap', async () => {
    const source = vertex('source', ['a'], { pending: 0, busy: 0.2, gauges: { currentEmitEventTimeLag: 5000 } });
    const { flink, tick, delaySeconds } = await reading([source]);
    flink.capped = true;
    source.tasks[0].gauges.currentEmitEventTimeLag = 8000;

    expect([delaySeconds, (await tick(70)).readings[0].delaySeconds]).toEqual([0, 3]);
  });

  test("of 500 subtasks costs few requests, one sum for each vertex, and still sees this host's own", async () => {
    const hosts = ['a', ...Array(499).fill('b')];
    const source = vertex('source', hosts, { pending: 0 });
    source.tasks[0].pending = 700;
    const { flink, tick } = await reading([source, vertex('work', hosts)]);
    flink.requests.length = 0;

    expect((await tick()).readings[0]).toMatchObject({ delaySeconds: near(7), jobThroughput: near(50_000) });
    expect(flink.requests.filter((url) => url.includes('agg=sum'))).toHaveLength(2);
    expect(flink.requests.length).toBeLessThan(9);
  });
});

describe('the delay of a source', () => {
  /** Each call is a second in which a Kafka source keeps up with 100 records, but for `traits`. */
  function watching(usual = {}) {
    const delay = new SourceDelay();
    const gauges = { pending: 0, emitLagMs: 20, fetchLagMs: NaN, emptyForMs: 0, watermarkMs: NaN, ...usual };
    let before = { ageMs: 0, idleMs: 0, backPressuredMs: 0, ...gauges };
    return ({ records = 100, idle = 0.8, capped = false, ...traits } = {}) => {
      const after = { ...before, ...gauges, ...traits, ageMs: before.ageMs + 1000 };
      after.idleMs += idle * 1000;
      const wait = delay.next({ before, after, ms: 1000, records }, after.ageMs, capped);
      before = after;
      return wait;
    };
  }
  const times = (count, second) => Array.from({ length: count }, (_, index) => second(index));

  test.each([
    ['a slow producer', 30_000],
    ['a clock that is ahead', -30_000],
    ['a replay of last year', 3e10],
  ])('is measured from the level of %s', (_, emitLagMs) => {
    const second = watching({ emitLagMs });

    expect(times(3, () => second().seconds)).toEqual([0, 0, 0]);
    expect(second({ emitLagMs: emitLagMs + 900, idle: 0, capped: true }).seconds).toBe(0.9);
  });

  test('takes a lag at its word until the source is seen to keep up', () => {
    const second = watching({ emitLagMs: 9000 });

    expect(times(100, () => second({ idle: 0.1 })).at(-1).seconds).toBe(9);
    expect(second({ idle: 0.1, emptyForMs: 3 }).seconds).toBe(0);
  });

  test("tells the reader's wait from the producers' by the lag at the fetch", () => {
    expect(watching({ emitLagMs: 14_050, fetchLagMs: 50 })().seconds).toBe(14);
    expect(watching({ emitLagMs: 14_050, fetchLagMs: 14_050 })({ idle: 0 }).seconds).toBe(0);
  });

  test('forgets a level that was too high, even under a cap', () => {
    const second = watching();
    times(5, () => second({ emitLagMs: 20_000 }));
    times(2, () => second({ capped: true }));

    expect(second({ emitLagMs: 3020, idle: 0, capped: true }).seconds).toBe(3);
  });

  test("learns a producer's new delay after a minute without a cap", () => {
    const second = watching();
    second();
    const delays = times(62, () => second({ emitLagMs: 5020 }).seconds);

    expect([delays[50], delays[61]]).toEqual([5, 0]);
  });

  test('is not moved by one record from the future, or by one straggler', () => {
    const second = watching({ emptyForMs: 5 });
    const lagsMs = [20, 20, -3_600_000, 20, 20, 3_600_000, 20, 20];

    expect(lagsMs.map((emitLagMs) => second({ emitLagMs }).seconds)).toEqual(lagsMs.map(() => 0));
  });

  test('allows for records that come out of order', () => {
    const second = watching();
    const scattered = (index) => (index ** 2 * 1237) % 4999;
    times(40, (index) => second({ emitLagMs: scattered(index) }));
    const delays = times(200, (index) => second({ emitLagMs: scattered(index), capped: true }).seconds);

    expect(Math.max(...delays)).toBeLessThan(1);
    expect(second({ emitLagMs: 12_000, idle: 0, capped: true }).seconds).toBeGreaterThan(4);
  });

  test('ignores the last lag of a source without input, but not that of one that is stuck', () => {
    const second = watching();
    second();
    second({ emitLagMs: 4020, idle: 0 });

    expect(second({ emitLagMs: 5020, idle: 0, records: 0 }).seconds).toBe(5);
    expect(second({ emitLagMs: 5020, idle: 1, records: 0, emptyForMs: 900 }).seconds).toBe(0);
  });

  test('keeps throughput plus growth at the true input while the reader falls behind and catches up', () => {
    const second = watching();
    times(5, () => second());
    let emitLagMs = 20;
    for (const records of [60, 60, 60, 0, 0, 200, 200]) {
      emitLagMs += 1000 - 10 * records;
      const { backlog } = second({ records, emitLagMs, idle: 0, capped: true });

      expect([records + backlog.growth, backlog.records]).toEqual([near(100), near((emitLagMs - 20) / 10)]);
    }
  });

  test('has no spike when pendingRecords steps down', () => {
    const second = watching({ pending: 120, emitLagMs: NaN });
    times(10, () => second());

    expect(second({ pending: 21 }).seconds).toBeLessThan(0.3);
  });

  test('goes by event time while pendingRecords falls for want of a fetch', () => {
    const second = watching();
    times(5, () => second());
    const starved = (index) => ({ records: 50, emitLagMs: 520 + 500 * index, idle: 0, capped: true });
    times(20, (index) => second({ ...starved(index), pending: 50 * index }));
    const last = times(10, (index) => second({ ...starved(20 + index), pending: 950 - 49 * index })).at(-1);

    expect(last).toMatchObject({ seconds: 15, backlog: { records: near(1500), growth: near(50) } });
  });

  test.each([
    ['waits its turn behind a hot one', 1000, 8],
    ['had no input even while the reader kept up', 0, 4],
  ])('is that of its latest partition, if one %s', (_, paceMs, expected) => {
    const second = watching();
    times(5, (index) => second({ watermarkMs: paceMs * index }));
    const starved = (index) => ({ emitLagMs: 520 + 500 * index, watermarkMs: paceMs * 4, idle: 0, capped: true });

    expect(times(8, (index) => second(starved(index))).at(-1).seconds).toBe(expected);
  });

  test('is at least what event time shows, which does not rule out more', () => {
    const stamped = watching({ pending: NaN, emitLagMs: 0 });
    const marked = watching({ pending: NaN, emitLagMs: NaN });
    const marks = [1000, 2000, 3000, 3200, 3400, 3400].map((watermarkMs, index) =>
      marked({ watermarkMs, capped: index > 2 }),
    );

    expect(stamped({ records: 10, capped: true }).backlog).toBeNull();
    expect(marks.map(({ seconds }) => seconds)).toEqual([0, 0, 0, 0.8, 1.6, 0]);
    expect(marks.map(({ backlog }) => backlog)).toEqual(marks.map(() => null));
  });
});
