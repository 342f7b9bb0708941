import { describe, expect, test } from 'vitest';
import { serveEngine, sourceContract } from '../../metrics/contract.ts';
import { never, open, serve } from '../../metrics/support.ts';
import { page } from './reporter-page.ts';

sourceContract('flink-reporter', {
  signals: ['backlog', 'busy', 'backPressure'],
  async connect(engine) {
    const url = await serveEngine(engine, () => {
      const { atMs, startedMs, processed, backlog, busySeconds, backPressureSeconds } = engine.report;
      const task = {
        attempt: startedMs,
        ageMs: atMs - startedMs + 600_000,
        records: processed,
        busyMs: busySeconds * 1000,
        backPressuredMs: backPressureSeconds * 1000,
        source: { pendingRecords: backlog },
      };
      return engine.fault === 'empty' ? '' : page([task]);
    });
    return { type: 'flink-reporter', url };
  },
});

describe('the reporter', () => {
  const unknown = (text) => ({ kind: 'unknown', reason: expect.stringContaining(text) });

  /** Each of `managers` lists its tasks, which have a `rate` and a `busy` share; or it is a page's text, or a status. */
  async function start(job, ...managers) {
    const world = { nowMs: 600_000, managers, answerMs: 0 };
    const tally = ({ rate = 100, busy = 0.4, startedMs = 0, ...task }) => {
      const ageMs = world.nowMs - startedMs;
      return { ageMs, records: (rate * ageMs) / 1000, busyMs: busy * ageMs, attempt: startedMs, ...task };
    };
    const answer = (index) => (_, response) => {
      const tasks = world.managers[index];
      if (typeof tasks === 'number') return response.writeHead(tasks).end();
      const text = typeof tasks === 'string' ? tasks : page(tasks.map(tally));
      world.nowMs += world.answerMs;
      response.end(text);
    };
    const url = await Promise.all(managers.map((_, index) => serve(answer(index))));
    const source = await open({ type: 'flink-reporter', url }, { job, clock: () => world.nowMs });
    world.tick = async (times = 1) => {
      let result;
      for (let i = 0; i < times; i++) result = await ((world.nowMs += 1000), source.read(never));
      return result;
    };
    return world;
  }
  const kafka = (pendingRecords, more) => ({ source: { pendingRecords }, ...more });

  test("adds up the host's TaskManagers, is as late as the latest, and passes over a JobManager", async () => {
    const jobManager = 'flink_jobmanager_numRunningJobs{host="a",} 1.0\n';
    const { tick } = await start('clicks', jobManager, [kafka(0, { rate: 900 })], [kafka(500, { index: 1 })]);

    const { readings } = await tick(2);

    expect(readings).toMatchObject([{ job: 'clicks', throughput: 1000, delaySeconds: 5, backlog: 500 }]);
    expect(readings[0]).not.toHaveProperty('jobThroughput');
    expect(await (await start('*', jobManager)).tick()).toEqual(unknown('no metrics of a Flink TaskManager'));
  });

  test("finds a job by its name in Flink, and '*' finds all", async () => {
    const tasks = [kafka(0, { job: 'insert-into_shop.clicks' }), kafka(0, { job: 'other' })];
    const namesFor = async (job) => (await (await start(job, tasks)).tick(2)).readings.map(({ job }) => job);

    expect(await namesFor('insert-into_shop.clicks')).toEqual(['insert-into_shop.clicks']);
    expect(await namesFor('*')).toEqual(['insert_into_shop_clicks', 'other']);
    expect(await namesFor('elsewhere')).toEqual([]);
  });

  test('has no delay for a generator without an age, but its rate', async () => {
    const { tick } = await start('clicks', [{ source: {}, busy: NaN }]);

    expect((await tick(2)).readings).toMatchObject([{ throughput: 100, delaySeconds: null, busy: null }]);
  });

  test('sees only the buffers of a host without a source', async () => {
    const work = { vertex: 'work' };
    const { tick } = await start('clicks', [work]);
    expect((await tick(3)).readings).toMatchObject([{ throughput: 100, delaySeconds: null, backlog: null }]);

    const full = await start('clicks', [{ ...work, busy: 1, queued: 300 }]);
    expect((await full.tick(3)).readings).toMatchObject([{ delaySeconds: 3, partial: true }]);
  });

  test('dates a late answer by the age of its tasks', async () => {
    const world = await start('clicks', [kafka(0)]);
    await world.tick(3);
    world.answerMs = 800;

    expect((await world.tick()).readings).toMatchObject([{ throughput: 100, toMs: world.nowMs - 800 }]);
  });

  test('is unknown in the very interval in which one scrape fails', async () => {
    const { tick, managers } = await start('clicks', [kafka(0)], [kafka(0, { index: 1 })]);
    await tick(2);
    const [tasks] = managers.splice(1, 1, 500);
    expect(await tick()).toEqual(unknown('answered 500'));

    managers[1] = tasks;
    expect((await tick()).readings).toMatchObject([{ throughput: 200 }]);
  });

  test('is unknown during a restart, held after it, and lets go of a job that has left', async () => {
    const world = await start('clicks', [kafka(0)]);
    await world.tick(2);

    world.managers[0] = [];
    expect(await world.tick(3)).toEqual(unknown('restarting'));
    world.managers[0] = [kafka(0, { startedMs: world.nowMs })];
    expect((await world.tick(2)).readings).toMatchObject([
      { throughput: 100, hold: expect.stringContaining('started') },
    ]);
    expect((await world.tick(20)).readings[0]).not.toHaveProperty('hold');
    world.managers[0] = [];
    expect(await world.tick(16)).toEqual({ kind: 'good', readings: [] });
  });
});
