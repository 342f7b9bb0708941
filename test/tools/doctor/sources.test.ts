import { describe, expect, test } from 'vitest';
import { sourceSchema } from '../../../node/config/source.ts';
import { patienceFor } from '../../../node/tools/doctor/patience.ts';
import { judgeReading } from '../../../node/tools/doctor/reading-checks.ts';
import { WARMING_UP } from '../../../node/engines/flink/warm-up.ts';
import { FakeFlink, vertex } from '../../engines/flink/fake-flink.ts';
import { serve } from '../../metrics/support.ts';

describe('the wait for a source', () => {
  const patience = (source, job = 'clicks', givenMs = undefined) =>
    patienceFor(sourceSchema.parse(source), { job, key: 'source', clock: () => 0 }, givenMs);

  async function flinkWith(interval) {
    const flink = await FakeFlink.start(['a']);
    flink.settings = interval ? [{ key: 'metrics.fetcher.update-interval', value: interval }] : [];
    flink.run('clicks', [vertex('source', ['a'])]);
    return { type: 'flink', url: flink.url };
  }

  test("spans two of Flink's refreshes, unless it is given", async () => {
    const stock = await flinkWith();

    expect(await patience(stock)).toEqual({ waitMs: 28_000, note: expect.stringContaining('every 10s') });
    expect(await patience(stock, '*', 3000)).toMatchObject({ waitMs: 3000 });
    expect(await patience(stock, 'misspelt')).toEqual({ waitMs: 8000 });
    expect(await patience(await flinkWith('500 ms'))).toEqual({ waitMs: 9000 });
  });

  test('is none for a fetcher that is off, a refusal or a closed port', async () => {
    const answering = (status) => serve((_, response) => response.writeHead(status).end());

    expect(await patience(await flinkWith('0'))).toBeNull();
    expect(await patience({ type: 'flink-reporter', url: 'http://127.0.0.1:1' })).toBeNull();
    expect(await patience({ type: 'flink-reporter', url: await answering(404) })).toBeNull();
    expect(await patience({ type: 'storm', url: await answering(401) })).toBeNull();
    expect(await patience({ type: 'storm', url: await answering(404) })).toEqual({ waitMs: 8000 });
  });
});

describe('a reading', () => {
  function warnings(traits, { maxDelay = 2000, slo = { maxDelay }, ageMs = 0, type = 'flink' } = {}) {
    const reading = { job: 'clicks', fromMs: 0, toMs: 1000, throughput: 5, delaySeconds: 0, ...traits };
    return judgeReading(reading, { job: { slo, source: { type } }, ageMs, intervalMs: 1000 })
      .filter(({ severity }) => severity === 'warning')
      .map(({ message, remedy }) => `${message} -> ${remedy}`);
  }
  const one = (pattern) => [expect.stringMatching(pattern)];

  test('is too slow by its window or its age, against the objective', () => {
    expect(warnings({ toMs: 10_000 })).toEqual(one(/10.0 s .* 2s, so the agent will not cap -> .*flink-reporter/));
    expect(warnings({}, { ageMs: 15_000, type: 'prometheus' })).toEqual(one(/16.0 s .*scrape_interval/));
    expect(warnings({ toMs: 10_000 }, { maxDelay: 30_000 })).toEqual([]);
  });

  test.each([{ delaySeconds: null }, { partial: true }])('with %j names what would show the delay', (traits) => {
    expect(warnings(traits)).toEqual(one(/now and then .*-> .*`kafka`/));
  });

  test("names a histogram's lack of buckets or of requests", () => {
    const tail = (count, ...edges) => {
      const latencyHistogram = [...edges, Infinity].map((leSeconds) => ({ leSeconds, count }));
      return warnings({ delaySeconds: null, latencyHistogram }, { slo: { maxLatency: 200 } });
    };
    expect(tail(100, 0.1, 0.2)).toEqual([]);
    expect(tail(100, 0.1, 0.5)).toEqual(one(/too few buckets/));
    expect(tail(2, 0.1, 0.2)).toEqual(one(/120 requests a minute .* 300 -> .*latencyQuantile/));
  });

  test('shows its hold, unless the job merely warms up', () => {
    expect(warnings({ hold: 'a figure has vanished' })).toEqual(one(/a figure has vanished/));
    expect(warnings({ hold: WARMING_UP })).toEqual([]);
  });
});
