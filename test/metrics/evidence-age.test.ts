// Each figure has an age of its own, wherever its samples come from.
import { describe, expect, test } from 'vitest';
import { selectorsIn } from '../../node/metrics/prometheus/promql.ts';
import { StampedCounters } from '../../node/metrics/stamped-counters.ts';
import { never, open, readingOf, serve, unknownFor } from './support.ts';

/** `answer(seconds, url, request)` gives a body, or undefined for a failure. Reads once a second. */
async function start(settings, answer) {
  let seconds = 0;
  const url = await serve((request, response) => {
    const body = answer(seconds, new URL(request.url, 'http://engine'), request);
    response.writeHead(body === undefined ? 503 : 200).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const source = await open({ url, maxAge: '10s', ...settings }, { clock: () => seconds * 1000 });
  const results = [];
  async function until(endSeconds) {
    while (seconds < endSeconds) {
      seconds++;
      results.push(await source.read(never));
    }
    return results.at(-1);
  }
  return Object.assign(until, { results });
}

describe('samples with timestamps', () => {
  /** `stampsAt(s)` gives for each figure the time of each series' newest sample, in seconds. */
  function after(seconds, stampsAt) {
    const counters = new StampedCounters('clicks', 60_000);
    const pointsOf = (key, stamps) =>
      new Map(
        stamps.map((at, i) => [`task="${i}"`, { value: key === 'heartbeat' ? 1 : 100 * at, stampMs: at * 1000 }]),
      );
    const look = (s) => Object.fromEntries(Object.entries(stampsAt(s)).map(([key, all]) => [key, pointsOf(key, all)]));
    return Array.from({ length: seconds + 1 }, (_, s) => counters.observe(look(s), s * 1000, s * 1000)).at(-1);
  }

  test.for(['backlog', 'busy', 'backPressure', 'latency'])('hold the caps if those of %s are old', (key) => {
    expect(readingOf(after(3, (s) => ({ processed: [s], [key]: [-180] }))).hold).toContain(`\`${key}\` is older`);
    expect(readingOf(after(3, (s) => ({ processed: [s, s], [key]: [s, -180] }))).hold).toMatch(/"1"} has no fresh/);
  });

  test('give a reading that is no fresher than its backlog', () => {
    const reading = readingOf(after(50, (s) => ({ processed: [s], backlog: [s - (s % 20)] })));
    expect(reading).toMatchObject({ fromMs: 20_000, toMs: 40_000, backlogGrowth: 100 });
  });

  test('go on without a task that has stopped, and hold the caps only for a while', () => {
    const stampsAt = (s) => ({ processed: [s, Math.min(s, 5)], backlog: [s, Math.min(s, 5)] });
    expect(readingOf(after(11, stampsAt))).toMatchObject({ toMs: 11_000, throughput: 100, hold: expect.any(String) });
    expect(readingOf(after(75, stampsAt))).not.toHaveProperty('hold');
  });

  test('that are fresh give no reading once the heartbeat stands too', () => {
    const counters = new StampedCounters('clicks', 10_000);
    const one = (s) => new Map([['', { value: Math.min(s, 5), stampMs: s * 1000 }]]);
    const look = (s) => counters.observe({ processed: one(s), heartbeat: one(s) }, s * 1000, s * 1000);
    expect(Array.from({ length: 17 }, (_, s) => look(s)).at(-1)).toEqual(unknownFor(/heartbeat/));
  });
});

describe('prometheus', () => {
  const WALL_SECONDS = 1_700_000_000.5;
  const row = (s, metric, value) => ({ metric, value: [WALL_SECONDS + s, String(value)] });
  const stamp = (s, labels, at, mark = '1') => row(s, { ...labels, wattmesh_stamp: mark }, WALL_SECONDS + at);
  const answering = (figures) => (s, url) => {
    const answer = figures[/\w+(?=\))/.exec(url.searchParams.get('query'))[0]](s);
    return Array.isArray(answer) ? { data: { result: answer } } : answer;
  };
  const records = (s) => [row(s, {}, 1000 * s), stamp(s, {}, s)];
  const sums = { type: 'prometheus', processed: 'sum(records)', backlog: 'sum(pending)' };

  test.for([
    ['a', ['a']],
    ['sum by (job, "a.b") (a{x="} or b"}) / on(job) group_left(c) orders', ['a{x="} or b"}', 'orders']],
    ['histogram_quantile(0.99, sum(rate(a_bucket[1m])) by (le)) > bool 1e3', ['a_bucket']],
    ['sum({"a.b", "c.d"="e"}) or vector(0)', ['{"a.b", "c.d"="e"}']],
    ['a - a offset 5m', ['a']],
    ['sum(a offset 1m)', ['a offset 1m']],
    ['label_replace(a:b, "c", "$1", "d", "(.*)") default 0', ['a:b']],
    ['sum({__name__=~"a|b"})', []],
    ['{job="a"}', ['{job="a"}']],
  ])('dates %s by %j', ([query, selectors]) => expect(selectorsIn(query)).toEqual(selectors));

  test('takes the rate of a sum over whole rounds of scrapes that are out of step', async () => {
    const scraped = (s, phase) => s - ((s + phase) % 4);
    const staggered = (s) => [
      row(s, {}, 1e6 + 900 * scraped(s, 0) + 100 * scraped(s, 1)),
      ...[0, 1].map((phase) => stamp(s, { instance: `${phase}` }, scraped(s, phase))),
    ];
    const until = await start({ ...sums, backlog: undefined }, answering({ records: staggered }));
    await until(20);
    const readings = until.results.flatMap((result) => result.readings ?? []);
    expect(new Set(readings.map(({ throughput, hold }) => hold ?? throughput))).toEqual(new Set([1000]));
  });

  test.for([
    ['is old', (s) => [stamp(s, { partition: '1' }, -240)], /`backlog` is older/],
    ['has vanished', (s) => (s < 3 ? [stamp(s, { partition: '1' }, s)] : []), /partition="1"} has vanished/],
  ])('holds the caps if a term of a sum %s', async ([, second, hold]) => {
    const pending = (s) => [row(s, {}, 20), stamp(s, { partition: '0' }, s), ...second(s)];
    expect(readingOf(await (await start(sums, answering({ records, pending })))(5)).hold).toMatch(hold);
  });

  test('holds the caps while answers are partial', async () => {
    const pending = (s) => ({ isPartial: s < 4, data: { result: records(s) } });
    const until = await start(sums, answering({ records, pending }));
    expect(readingOf(await until(3)).hold).toBe('the answer for `backlog` is partial');
    expect(readingOf(await until(4))).not.toHaveProperty('hold');
  });

  test('dates pushed series by the push of their own group', async () => {
    const pushed = (s) => [
      row(s, { job: 'a', instance: 'b' }, 5),
      stamp(s, { job: 'a', instance: 'b' }, s),
      stamp(s, { job: 'a' }, s, 'push_time_seconds'),
      stamp(s, { job: 'a', instance: 'b' }, -600, 'push_time_seconds'),
    ];
    const until = await start({ type: 'prometheus', processed: 'records' }, answering({ records: pushed }));
    expect(await until(3)).toEqual(unknownFor(/older than maxAge/));
  });
});

describe('exporter', () => {
  const settings = { type: 'exporter', processed: 'records', backlog: 'pending' };

  test('holds the caps if the backlog on a Pushgateway was pushed long ago', async () => {
    const page = (s) =>
      `records{job="a"} ${1000 * s}\npending{instance="",job="b"} 0\npush_time_seconds{instance="",job="b"} 1.7e9\n`;
    expect(readingOf(await (await start(settings, page))(4)).hold).toMatch(/`backlog` is older/);
  });

  test.for([1, 2])('is unknown for just the %d reads that fail, and the next window shows the gap', async (failed) => {
    const until = await start(settings, (s) =>
      s > 5 && s <= 5 + failed ? undefined : `records ${1000 * s}\npending 0`,
    );
    expect(await until(6)).toEqual(unknownFor(/503/));
    expect(readingOf(await until(6 + failed))).toMatchObject({ fromMs: 5000, toMs: (6 + failed) * 1000 });
    expect(readingOf(await until(7 + failed))).toMatchObject({ fromMs: (6 + failed) * 1000, throughput: 1000 });
  });

  test.for([
    ['{"records.in"}', true],
    ['records_in', false],
  ])('asks for quoted names for %s: %s', async ([processed, asks]) => {
    const page = (s, _, { headers }) => `${/allow-utf-8/.test(headers.accept) === asks ? processed : 'other'} ${s}`;
    expect(readingOf(await (await start({ type: 'exporter', processed }, page))(3)).throughput).toBe(1);
  });
});

describe('graphite', () => {
  const answering = (figures) => (s, url) =>
    figures[url.searchParams.get('target')].map((valueAt, task) => ({
      target: `jobs.task${task}.${url.searchParams.get('target')}`,
      datapoints: Array.from({ length: 20 }, (_, i) => [
        valueAt(s + i) ?? null,
        Math.floor(Date.now() / 1000) - 19 + i,
      ]),
    }));
  const settings = { type: 'graphite', processed: 'records', backlog: 'pending' };
  const records = [(at) => 10_000 * at, (at) => 100 * at];

  test('pairs series by the nodes of their paths', async () => {
    const until = await start(settings, answering({ records, pending: [() => 50, () => 3000] }));
    expect(readingOf(await until(1)).delaySeconds).toBe(30);
  });

  test('holds the caps if a backlog has ended while its counter goes on', async () => {
    const until = await start(settings, answering({ records, pending: [() => 50, (at) => (at < 9 ? 0 : null)] }));
    expect(readingOf(await until(1)).hold).toMatch(/task1.* has no fresh sample/);
  });
});
