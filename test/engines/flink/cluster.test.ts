import { describe, expect, test } from 'vitest';
import { until } from '../../support/helpers.ts';
import { FakeFlink, vertex } from './fake-flink.ts';

const unknown = (text) => ({ kind: 'unknown', reason: expect.stringContaining(text) });
const pipeline = (hosts, traits) => [vertex('source', hosts, traits), vertex('work', hosts, traits)];
const namesOf = ({ readings }) => readings.map(({ job }) => job);

describe('finding the job', () => {
  test('a wrong name is unknown, and the right ones are listed', async () => {
    const flink = await FakeFlink.start(['a']);
    flink.run('clicks', pipeline(['a']));
    flink.run('click', pipeline(['a'])).state = 'CANCELED';

    expect(await (await flink.open('click', 'a')).tick()).toEqual(unknown('no job named click; it runs clicks'));
  });

  test('a job that runs elsewhere gives no reading, but a host without a TaskManager is unknown', async () => {
    const flink = await FakeFlink.start(['a', 'b']);
    flink.run('clicks', pipeline(['b']));

    expect(await (await flink.open('clicks', 'a')).tick()).toEqual({ kind: 'good', readings: [] });
    expect(await (await flink.open('clicks', 'c')).tick()).toEqual(unknown('Flink has a at 198.51.100.1, b at'));
  });

  test("'*' follows the jobs on this host as they come and go", async () => {
    const flink = await FakeFlink.start(['a', 'b']);
    const { tick } = await flink.open('*', 'a');
    expect(await tick()).toEqual({ kind: 'good', readings: [] });

    const clicks = flink.run('clicks', pipeline(['a', 'b']));
    flink.run('elsewhere', pipeline(['b'])).state = 'RESTARTING';
    flink.run('insert', pipeline(['a']));
    flink.run('insert', pipeline(['a']));
    expect(namesOf(await tick(6))).toEqual(['clicks', 'insert (33333333)', 'insert (44444444)']);

    clicks.state = 'FINISHED';
    expect(namesOf(await tick(3))).not.toContain('clicks');
  });

  test('a JobManager that goes away is unknown at once', async () => {
    const flink = await FakeFlink.start(['a']);
    flink.run('clicks', pipeline(['a']));
    const { tick } = await flink.open('clicks', 'a');
    expect((await tick(3)).kind).toBe('good');

    flink.stop();
    expect(await tick()).toEqual(unknown('cannot be read'));
  });

  test('a read that runs out of time leaves its work for the next', async () => {
    const flink = await FakeFlink.start(['a']);
    flink.run('clicks', pipeline(['a']));
    const { source, read } = await flink.open('clicks', 'a');

    expect(await source.read(AbortSignal.abort())).toEqual(unknown('waiting for the first answer'));
    await until(async () => (await read()).reason.includes('waiting for Flink'));
    expect(flink.requests.filter((url) => url === '/jobs/overview')).toHaveLength(1);
  });

  test('a fetcher that is off is named at once', async () => {
    const flink = await FakeFlink.start(['a']);
    flink.settings = [{ key: 'metrics.fetcher.update-interval', value: '0' }];
    flink.run('clicks', pipeline(['a']));

    expect(await (await flink.open('clicks', 'a')).tick()).toEqual(unknown('metrics.fetcher.update-interval is 0'));
  });

  test("the cluster's settings need not be readable", async () => {
    const flink = Object.assign(await FakeFlink.start(['a']), { settings: undefined });
    flink.run('clicks', pipeline(['a']));

    expect((await (await flink.open('clicks', 'a')).tick(3)).readings[0].throughput).toBe(200);
  });
});

describe('holding the caps', () => {
  async function running() {
    const flink = await FakeFlink.start(['a', 'b']);
    const job = flink.run('clicks', pipeline(['a', 'b']));
    const { tick } = await flink.open('clicks', 'a');
    await tick(3);
    return { flink, job, tick, hold: async (ticks) => (await tick(ticks)).readings[0].hold };
  }

  test('a restart is unknown, then held, and follows the tasks to their new places', async () => {
    const { flink, job, tick, hold } = await running();

    flink.deploy(job, []);
    job.state = 'RESTARTING';
    expect(await tick(3)).toEqual(unknown('clicks is restarting'));
    flink.deploy(job, pipeline(['b', 'a', 'a'], { status: 'INITIALIZING' }));
    job.state = 'RUNNING';
    expect(await tick(3)).toEqual(unknown('clicks is restoring'));
    flink.deploy(job, pipeline(['b', 'a', 'a']));
    expect((await tick(6)).readings[0]).toMatchObject({
      throughput: 400,
      hold: 'the job has just started or restored',
      warmingUp: true,
    });
    flink.advance(15_000);
    expect(await hold()).toBeUndefined();
  });

  test('counters that reset before the restart shows give no figure', async () => {
    const { flink, job, tick } = await running();
    await tick();

    flink.deploy(job, pipeline(['a', 'b']));

    expect((await tick()).kind).toBe('unknown');
  });

  test('while tasks restore on another host', async () => {
    const { flink, job, hold } = await running();

    job.vertices[1].tasks[1].status = 'INITIALIZING';
    job.changedAtMs = flink.nowMs;

    expect(await hold(5)).toBe('the job is restoring');
  });

  test('while checkpoints are slow', async () => {
    const { job, hold } = await running();
    const checkpoint = (count, ms) => {
      job.checkpoints = {
        numberOfCompletedCheckpoints: count,
        numberOfFailedCheckpoints: 0,
        lastCheckpointDuration: ms,
      };
      return hold(3);
    };

    expect(await checkpoint(1, 3000)).toBeUndefined();
    expect(await checkpoint(2, 9000)).toBe("the job's checkpoints have slowed from 3 s to 9 s");
    expect(await checkpoint(3, 4000)).toBeUndefined();
  });
});

test('forty agents together keep to maxRequestsPerSecond, and all have readings', async () => {
  const hosts = Array.from({ length: 40 }, (_, index) => `host-${index}`);
  const flink = await FakeFlink.start(hosts);
  flink.run('clicks', [...pipeline(hosts), vertex('sink', hosts)]);
  const agents = await Promise.all(hosts.map((host) => flink.open('clicks', host, { maxRequestsPerSecond: 50 })));
  const readFor = async (seconds) => {
    let results;
    for (let i = 0; i < seconds; i++)
      results = await (flink.advance(1000), Promise.all(agents.map(({ read }) => read())));
    return results;
  };

  const results = await readFor(40);

  // Each may have just made a poll, of up to 10 requests, that it has yet to rest for.
  expect(flink.requests.length).toBeLessThan(40 * 50 + 40 * 10);
  expect(results.map(({ readings }) => readings?.[0].throughput)).toEqual(hosts.map(() => 300));
}, 120_000);
