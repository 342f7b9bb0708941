import { describe, expect, test } from 'vitest';
import { FakeFlink, vertex } from './fake-flink.ts';

const near = (value) => expect.closeTo(value, 5);

async function oneJob(vertices, settings) {
  const flink = await FakeFlink.start(['a', 'b', 'c']);
  const job = flink.run('clicks', vertices);
  return { flink, job, ...(await flink.open('clicks', 'a', settings)) };
}

describe('a reading', () => {
  test('adds up the subtasks on this host, and covers exactly the time between two fetches', async () => {
    const { flink, tick } = await oneJob([
      vertex('source', ['b', 'a'], { pending: 0, backPressure: 0.25, busy: 0.1 }),
      vertex('count', ['a', 'a', 'c'], { rate: 300, busy: 0.7 }),
    ]);

    expect(await tick()).toEqual({ kind: 'unknown', reason: expect.stringContaining('waiting for Flink') });
    const { readings } = await tick(2);

    expect(readings).toEqual([
      {
        job: 'clicks',
        fromMs: flink.nowMs - 1000,
        toMs: flink.nowMs,
        throughput: 700,
        jobThroughput: 200,
        delaySeconds: 0,
        backlog: 0,
        backlogGrowth: near(0),
        busy: near(0.7),
        backPressure: 0.25,
      },
    ]);
  });

  test("gives a host without a source the job's backlog in its own records", async () => {
    const source = vertex('source', ['b', 'c'], { pending: 200 });
    const { tick } = await oneJob([source, vertex('words', ['a'], { rate: 2000 })]);
    await tick(3);
    source.tasks[0].pendingGrowth = 50;

    expect((await tick()).readings[0]).toMatchObject({ backlog: near(4500), backlogGrowth: near(500) });
  });

  test('of a job chained into one vertex counts the records of its source operator', async () => {
    const { tick } = await oneJob([vertex('source', ['a', 'b'], { pending: 500, busy: 1 })]);

    expect((await tick(3)).readings[0]).toMatchObject({ throughput: 100, backlog: 500, busy: 1, backPressure: 0 });
  });

  test('shows an overload that the buffers still hide from the source, until the host has caught up', async () => {
    const work = vertex('work', ['a'], { rate: 1000 });
    const { tick } = await oneJob([vertex('source', ['b'], { rate: 1000, pending: 0 }), work]);
    await tick(30);

    Object.assign(work.tasks[0], { rate: 800, busy: 1, queuedGrowth: 200 });
    const [behind] = (await tick(2)).readings;
    Object.assign(work.tasks[0], { rate: 1400, busy: 0.7, queuedGrowth: -400 });
    const [caughtUp] = (await tick()).readings;

    expect(behind.backlog).toBeGreaterThan(395);
    expect(behind.backlog).toBeLessThanOrEqual(400);
    expect((behind.throughput + behind.backlogGrowth) / 1000).toBeCloseTo(1, 1);
    expect(caughtUp.backlog).toBeLessThan(5);
    expect((caughtUp.throughput + caughtUp.backlogGrowth) / 1000).toBeCloseTo(1, 1);
  });

  test('shows buffers that were full before the agent started, also to a host that only waits', async () => {
    const source = vertex('source', ['a'], { rate: 1000, pending: 0, unsent: 1500, backPressure: 0.4 });
    const { tick } = await oneJob([source, vertex('work', ['b'], { rate: 1000, busy: 1, queued: 500 })]);

    expect((await tick(4)).readings[0].backlog).toBeCloseTo(2000);
  });

  test('finds no backlog where a busy task merely gets fewer records for each that enters the job', async () => {
    const work = vertex('work', ['a'], { rate: 1000 });
    const { tick } = await oneJob([vertex('source', ['b'], { rate: 1000, pending: 0 }), work]);
    await tick(10);
    Object.assign(work.tasks[0], { rate: 900, busy: 0.9 });

    expect((await tick(30)).readings[0].backlog).toBe(0);
  });

  test('keeps showing a queue through a window in which its task waited', async () => {
    const work = vertex('work', ['a'], { rate: 1000, busy: 1, queued: 2000 });
    const { tick } = await oneJob([vertex('source', ['b'], { rate: 1000, pending: 0 }), work]);
    await tick(5);

    for (const busy of [0.45, 1, 0.45, 1]) {
      work.tasks[0].busy = busy;
      expect((await tick()).readings[0].backlog).toBeCloseTo(2000);
    }
  });

  test('does not take a cheap stage that empties its buffer for a faster host', async () => {
    const cheap = vertex('count', ['a'], { rate: 900, busy: 0.05 });
    const { tick } = await oneJob([vertex('source', ['a'], { rate: 100, busy: 0.45 }), cheap]);
    await tick(30);

    Object.assign(cheap.tasks[0], { rate: 1800, busy: 0.1 });

    expect((await tick()).readings[0].throughput / 1000).toBeCloseTo(1.1, 1);
  });

  /** Throughputs over a minute in which `task` gets all of its records when a window closes. */
  async function underWindows(tick, task, windowSeconds, meanRate) {
    const throughputs = [];
    for (let second = 1; second <= 120; second++) {
      task.rate = second % windowSeconds === 0 ? meanRate * windowSeconds : 0;
      const { readings } = await tick();
      if (second > 60) throughputs.push(readings[0].throughput);
    }
    return throughputs;
  }

  test.each([
    ['5 s windows', 5, { busy: 0.2 }],
    ['5 s windows that take much of the work', 5, { busy: 0.6 }],
    ['20 s windows', 20, { busy: 0.6 }],
    ['5 s windows, with no busy time', 5, { legacy: true }],
  ])('does not take the closing of %s for a surge', async (_, windowSeconds, traits) => {
    const totals = vertex('totals', ['a'], traits);
    const { tick } = await oneJob([vertex('source', ['a'], { rate: 600, busy: 0.4 }), totals]);

    const throughputs = await underWindows(tick, totals.tasks[0], windowSeconds, 40);

    expect(Math.min(...throughputs)).toBeGreaterThan(640 * 0.95);
    expect(Math.max(...throughputs)).toBeLessThan(640 * 1.07);
  });

  test('shows each burst whole on a host that has no other work', async () => {
    const totals = vertex('totals', ['a'], { busy: 0.2 });
    const { tick } = await oneJob([vertex('source', ['b'], { rate: 600 }), totals]);

    expect((await underWindows(tick, totals.tasks[0], 5, 40)).slice(-5)).toEqual([0, 0, 0, 0, near(200)]);
  });

  test('has no backlog until the source offers pendingRecords', async () => {
    const source = vertex('source', ['a']);
    const { flink, tick } = await oneJob([source]);

    expect((await tick(3)).readings[0]).toMatchObject({ throughput: 100, backlog: null, backlogGrowth: null });
    source.tasks[0].pending = 70;
    await tick();
    flink.advance(60_000);
    expect((await tick(3)).readings[0].backlog).toBe(70);
  });

  test('does not take the long wait of a task with rare records for work', async () => {
    const { tick } = await oneJob([
      vertex('source', ['a']),
      vertex('alerts', ['a'], { rate: 0, busy: 1, minuteBusy: 0 }),
    ]);

    expect((await tick(3)).readings[0].busy).toBe(0.5);
  });

  test("of a source without busy time is timed by the job's uptime", async () => {
    const { tick } = await oneJob([vertex('source', ['a'], { legacy: true })]);

    expect((await tick(3)).readings[0]).toMatchObject({ throughput: 100, jobThroughput: 100, busy: null });
  });

  test('does not let an idle task speak for one without busy time', async () => {
    const work = vertex('work', ['a'], { busy: 0.1 });
    const { tick } = await oneJob([vertex('source', ['a'], { legacy: true }), work]);

    expect((await tick(3)).readings[0].busy).toBeNull();
    work.tasks[0].busy = 1;
    expect((await tick()).readings[0].busy).toBe(1);
  });

  test("of such a source is not thrown by a TaskManager's counters that come after the uptime", async () => {
    const source = vertex('source', ['a'], { legacy: true });
    const { flink, tick } = await oneJob([source]);
    Object.assign(flink, { settings: [], fetchIntervalMs: 10_000 });
    source.tasks[0].fetched = { 'Source__my_feed.numRecordsOut': 0 };
    flink.hung.add('a');
    await tick();
    source.tasks[0].fetched['Source__my_feed.numRecordsOut'] = source.tasks[0].records;
    flink.hung.clear();

    expect((await tick(12)).readings[0].throughput).toBe(100);
  });

  test('covers more subtasks than one request can name', async () => {
    const { tick } = await oneJob([vertex('source', Array(64).fill('a'))]);

    expect((await tick(3)).readings[0].throughput).toBe(6400);
  });

  test('leaves out a source that has finished', async () => {
    const { tick } = await oneJob([vertex('source-table', ['a'], { status: 'FINISHED' }), vertex('source', ['a'])]);

    expect((await tick(3)).readings).toEqual([expect.objectContaining({ throughput: 100, jobThroughput: 100 })]);
  });
});

describe('stale answers', () => {
  test("at Flink's default fetch interval repeat the last reading, with its own time", async () => {
    const { flink, tick, logged } = await oneJob([vertex('source', ['a'])]);
    Object.assign(flink, { settings: [], fetchIntervalMs: 10_000 });
    await tick(13);
    flink.requests.length = 0;

    const readings = [];
    for (let i = 0; i < 22; i++) readings.push((await tick()).readings[0]);

    expect(new Set(readings.map(({ toMs }) => toMs)).size).toBe(3);
    for (const { fromMs, toMs, throughput } of readings) expect([toMs - fromMs, throughput]).toEqual([11_000, 100]);
    expect(flink.requests.length).toBeLessThan(44);
    expect(logged.map(({ msg }) => msg)).toEqual([expect.stringContaining('only every 10s')]);
  });

  test('that come in quick succession are not a window of their own', async () => {
    const { flink, read, tick } = await oneJob([vertex('source', ['a'])]);
    const before = await tick(3);

    flink.advance(300);
    expect(await read()).toEqual(before);
    expect((await tick()).readings[0].fromMs).toBe(before.readings[0].toMs);
  });

  test.each(['a', 'b'])('from hung TaskManager %s become unknown after maxAge, never zero', async (host) => {
    const { flink, tick } = await oneJob([vertex('source', ['b']), vertex('work', ['a'])], { maxAge: '2s' });
    const before = await tick(3);
    flink.hung.add(host);

    expect(await tick(2)).toEqual(before);
    expect(await tick()).toEqual({ kind: 'unknown', reason: expect.stringContaining('older than maxAge (2s)') });
    flink.hung.clear();
    expect((await tick(2)).readings[0].throughput).toBe(100);
  });

  test('left from an hour ago are not the start of a window', async () => {
    const { flink, tick } = await oneJob([vertex('source', ['a'])]);
    await tick(2);
    flink.advance(3_600_000);

    expect((await tick()).kind).toBe('unknown');
    expect((await tick()).readings[0].fromMs).toBe(flink.nowMs - 1000);
  });
});
