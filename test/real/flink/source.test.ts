import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { drain } from '../../../bench/flink/calibrate.ts';
import { askJson } from '../../../bench/flink/cluster.ts';
import { REFERENCE_JOBS, WORD_COUNT } from '../../../bench/flink/reference-jobs.ts';
import { Testbed } from '../../../bench/flink/testbed.ts';
import { sourceSchema } from '../../../node/config/source.ts';
import { readLayout } from '../../../node/engines/flink/layout.ts';
import { readTallies } from '../../../node/engines/flink/rest-tallies.ts';
import { openSource } from '../../../node/engines/open-source.ts';
import { sum } from '../../../node/model/numbers.ts';
import { monotonicMs } from '../../../node/runtime/clock.ts';
import { XEON_4316 } from '../../../node/model/cpus.ts';
import { freePort } from '../../../node/sim/rig/ports.ts';
import { recordingLog } from '../../support/helpers.ts';

const HOSTS = ['host-1', 'host-2', 'host-3'];
const RATE = 1000;
const signal = new AbortController().signal;
let testbed, release, released;

beforeAll(async () => {
  testbed = await new Promise((resolve, reject) => {
    const hold = (started) => new Promise((end) => ((release = end), resolve(started)));
    released = Testbed.use({ cpu: XEON_4316, say: () => undefined, signal }, hold).catch(reject);
  });
});

afterAll(() => (release?.(), released));

/** Reads on every host until `check` passes on their results, and fails with its last complaint. */
async function watch(job, settings = {}) {
  const config = sourceSchema.parse({ type: 'flink', url: testbed.flink.url, taskManagers: '$host', ...settings });
  const context = { job, key: 'source', intervalMs: 1000, clock: monotonicMs, ...recordingLog() };
  const sources = await Promise.all(HOSTS.map((host) => openSource(config, { ...context, host })));
  onTestFinished(() => Promise.all(sources.map((source) => source.close())));
  return async (check) => {
    for (let triesLeft = 60; ; triesLeft--) {
      const results = await Promise.all(sources.map((source) => source.read(AbortSignal.timeout(800))));
      try {
        return check(results.map((result) => (result.kind === 'good' ? result.readings[0] : result)));
      } catch (error) {
        if (triesLeft === 0) throw error;
      }
      await sleep(700);
    }
  };
}

const within = (wanted, share) => expect.toSatisfy((value) => Math.abs(value / wanted - 1) <= share, `about ${wanted}`);
const keepingUp = {
  jobThroughput: within(RATE, 0.05),
  backlog: expect.toSatisfy((records) => records !== null && records < RATE),
  delaySeconds: expect.toSatisfy((seconds) => seconds !== null && seconds < 1),
};
const allKeepUp = (readings) => expect(readings).toMatchObject(HOSTS.map(() => keepingUp));

function cap(host, watts) {
  fs.writeFileSync(
    path.join(testbed.bridges.get(host).tree.zoneDir, 'constraint_0_power_limit_uw'),
    `${watts * 1e6}\n`,
  );
}

test('reads a real job as it keeps up, falls behind under a cap, and is rescaled', () =>
  testbed.withJob(WORD_COUNT, {}, async (fed) => {
    const until = await watch(WORD_COUNT.name);
    await fed.setRate(RATE, signal);
    await until((readings) => {
      allKeepUp(readings);
      // A sentence passes the feed and the split, and its ten words the count.
      expect(sum(readings.map(({ throughput }) => throughput))).toEqual(within(12 * RATE, 0.05));
    });

    cap('host-2', 48);
    await fed.setRate(15 * RATE, signal);
    await until(([free]) => {
      expect(free.backPressure).toBeGreaterThan(0.5);
      expect(free.delaySeconds).toBeGreaterThan(1);
      expect(free.juice).toBeLessThan(0.95);
    });
    const { client, jobId } = fed.placement;
    const layout = await readLayout(client, jobId, new Set(HOSTS), signal);
    await vi.waitFor(async () => {
      const [feed, split] = (await readTallies(client, jobId, layout, new Map(), signal)).stages;
      expect(Math.min(feed.bytes.output, split.bytes.input, split.bytes.consumed)).toBeGreaterThan(32_768);
    }, 30_000);
    cap('host-2', 150);
    await drain(fed, signal);
    await fed.setRate(RATE, signal);
    await until(allKeepUp);

    const bounds = { parallelism: { lowerBound: 1, upperBound: 2 } };
    const body = JSON.stringify(
      Object.fromEntries((await client.job(jobId, signal)).vertices.map(({ id }) => [id, bounds])),
    );
    await askJson(`${testbed.flink.url}/jobs/${jobId}/resource-requirements`, { method: 'PUT', body, signal });
    await until((readings) => {
      const held = { hold: 'the job has just started or restored', jobThroughput: expect.any(Number) };
      expect(readings.filter(Boolean)).toMatchObject([held, held]);
    });
  }));

test.for(REFERENCE_JOBS.filter(({ lanes }) => lanes === 2))("'*' finds $name, a lane to a host", (job) =>
  testbed.withJob(job, {}, async (fed) => {
    const until = await watch('*');
    await fed.setRate(RATE, signal);

    await until((readings) => {
      allKeepUp(readings);
      expect(readings.map((reading) => reading.job)).toEqual(HOSTS.map(() => job.name));
      const throughputs = readings.map(({ throughput }) => throughput);
      expect(Math.min(...throughputs)).toEqual(within(RATE, 0.05));
      expect(Math.max(...throughputs)).toBeGreaterThan(3.5 * RATE);
    });
    await drain(fed, signal);
  }),
);

test('reads the latency of a job that sends markers', async () => {
  const args = ['--rate', '100', '--rate-port', String(await freePort())];
  const jobId = await testbed.flink.submit(WORD_COUNT.name, 3, args, signal, { 'metrics.latency.interval': '100 ms' });
  onTestFinished(() => testbed.flink.cancel(jobId, signal));
  const until = await watch(WORD_COUNT.name, { latencyMarkers: true });

  const latencySeconds = expect.toSatisfy((seconds) => seconds > 0 && seconds < 5);
  await until((readings) => expect(readings).toMatchObject(HOSTS.map(() => ({ latencySeconds }))));
});

test('reads the backlog of a job that is fed by Kafka', () =>
  testbed.withJob(WORD_COUNT, { kafka: true }, async (fed) => {
    const until = await watch(WORD_COUNT.name);
    await fed.setRate(RATE, signal);

    await until(allKeepUp);
  }));
