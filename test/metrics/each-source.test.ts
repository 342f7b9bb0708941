// What is particular to one source. What they share is in contract.ts.
import { describe, expect, test } from 'vitest';
import { fillQuery } from '../../node/metrics/prometheus/promql.ts';
import { Engine, serveEngine } from './contract.ts';
import { exporterPage, graphiteAnswer, prometheusAnswer, SERIES, stormAnswer } from './stand-ins.ts';
import { expectWithin, fileWith, never, open, readingOf, unknownFor } from './support.ts';

async function start(settings, answer, context = {}) {
  const [engine, asked] = [new Engine(), []];
  const url = await serveEngine(engine, (request) => asked.push(request) && answer(engine, request));
  const source = await open({ url, ...settings }, { clock: () => engine.nowMs, ...context });
  async function run(seconds) {
    engine.advance(1000);
    const result = await source.read(never);
    return seconds > 1 ? run(seconds - 1) : result;
  }
  return { engine, asked, run };
}

test.for([
  ['exporter', 'busy', 'rate(busy[1m])', /functions need the prometheus source/],
  ['exporter', 'backlog', 'pending{task=~"("}', /regular expression/],
  ['prometheus', 'processed', 'sum(rate(records_total[1m]))', /rate\(\) makes a rate/],
  ['prometheus', 'backlog', 'pending{host=$host}', /outside quotes/],
  ['prometheus', 'backlog', 'pending{host="$host}', /never closed/],
  ['graphite', 'processed', 'jobs.$host.records', /not be plain text/],
])('%s refuses at the start a %s of %s', async ([type, key, text, cause]) => {
  const opening = open({ type, url: 'http://127.0.0.1', processed: 'a', [key]: text }, { host: 'a,*' });
  await expect(opening).rejects.toMatchObject({ key: `jobs[0].source.${key}`, message: expect.stringMatching(cause) });
});

describe('exporter', () => {
  test('counts time in milliseconds if told to', async () => {
    const settings = { type: 'exporter', processed: 'processed', busy: 'processed', timeUnit: 'ms' };
    const { engine, run } = await start(settings, exporterPage);
    engine.rate = 400;
    expectWithin(readingOf(await run(3)).busy, 0.4, 1e-6);
  });

  test('holds the caps, and says why, if a selector matches nothing', async () => {
    const { run } = await start({ type: 'exporter', ...SERIES, busy: 'bussy' }, exporterPage);
    expect(readingOf(await run(3))).toMatchObject({ busy: null, hold: '`busy` matches no series' });
  });

  test("goes by the page's timestamps if it has them", async () => {
    const startMs = Date.now();
    const page = (ageMs) => (engine) => `a ${engine.nowMs} ${startMs - ageMs + engine.nowMs / 2}\n`;
    const settings = { type: 'exporter', processed: 'a', maxAge: '10m' };
    expect(readingOf(await (await start(settings, page(0))).run(2)).throughput).toBe(2000);
    expect(await (await start(settings, page(3_600_000))).run(2)).toEqual(unknownFor(/older than maxAge/));
  });
});

describe('prometheus', () => {
  test('takes a latency that is computed from rates, since it is a gauge', async () => {
    const latency = 'histogram_quantile(0.99, rate(latency_seconds_bucket[1m]))';
    await expect(open({ type: 'prometheus', url: 'http://127.0.0.1', processed: 'a', latency })).resolves.toBeDefined();
  });

  test.for([
    ['a{h="$host",i=~"$host:.*"}', String.raw`a{h="x.\"y'",i=~"x\\.\"y':.*"}`],
    ["a{h='${host}'}", String.raw`a{h='x."y\''}`],
    ['a{h="$hostname#"} # $host', 'a{h="$hostname#"} '],
  ])('fills the host into %s', ([query, filled]) => expect(fillQuery(query, `x."y'`)).toBe(filled));

  test('asks one query an interval between scrapes', async () => {
    const { engine, asked, run } = await start({ type: 'prometheus', ...SERIES }, prometheusAnswer);
    await run(2);
    engine.frozen = true;
    await run(5);
    expect(asked).toHaveLength(2 * 4 + 5);
  });

  test('holds the caps if the answer may be partial', async () => {
    const partial = (...args) => ({ ...prometheusAnswer(...args), warnings: ['remote read\nfailed'] });
    const { run } = await start({ type: 'prometheus', ...SERIES }, partial);
    expect(readingOf(await run(2)).hold).toBe('the answer for `processed` has a warning: remote read failed');
  });
});

describe('graphite', () => {
  test('leaves out a series that has ended', async () => {
    const withEnded = (engine, url) => [
      ...graphiteAnswer(engine, url),
      ...graphiteAnswer({ ...engine, history: engine.history.slice(0, 3) }, url),
    ];
    const { run } = await start({ type: 'graphite', processed: 'processed', maxAge: '20s' }, withEnded);
    expect(readingOf(await run(10)).throughput).toBe(1000);
  });

  test('asks ten times in a step at most', async () => {
    const minutes = () => [{ target: 'a', datapoints: [-60, 0].map((ago) => [6000, 1_800_000_000 + ago]) }];
    const { asked, run } = await start({ type: 'graphite', processed: 'a', counts: 'per-step' }, minutes);
    expect(readingOf(await run(30)).throughput).toBe(100);
    expect(asked).toHaveLength(5);
  });
});

describe('storm', () => {
  const storm = (settings, context) => start({ type: 'storm', window: '2s', ...settings }, stormAnswer, context);

  test("tells this host's tuples from those that enter the topology", async () => {
    expect(readingOf(await (await storm()).run(3))).toMatchObject({ throughput: 1000, jobThroughput: 100 });
  });

  test.for([
    ['HOST-1.example.com', 1],
    ['host-1.example.org', 0],
    ['host', 0],
  ])('finds for the name %s %d readings', async ([host, count]) => {
    expect((await (await storm({}, { host })).run(3)).readings).toHaveLength(count);
  });

  test.for([
    [{ status: 'REBALANCING' }, 'the topology is rebalancing'],
    [{ failed: 20 }, 'tuples are failing or timing out'],
    [{ capacity: '0,950' }, 'a bolt is near its capacity'],
  ])('holds the caps on %o', async ([change, hold]) => {
    const { engine, run } = await storm();
    await run(3);
    Object.assign(engine, change);
    expect(readingOf(await run(2)).hold).toBe(hold);
  });

  test('asks six times in a window at most', async () => {
    const { asked, run } = await storm({ window: '30s' });
    await run(30);
    expect(asked.filter(({ pathname }) => pathname.endsWith('/summary'))).toHaveLength(6);
  });
});

describe('push', () => {
  const TOKEN = '0123456789abcdef';

  async function push(job = 'clicks') {
    const time = { ms: 0 };
    const source = await open({ type: 'push', tokenFile: fileWith(`${TOKEN}\n`) }, { job, clock: () => time.ms });
    const postAt = (ms, body) => source.routes[0].handle({ body }, (time.ms = ms));
    return { source, postAt };
  }

  test('has one route, with a token of its own that may not be short', async () => {
    expect((await push('a/b')).source.routes).toMatchObject([{ path: '/v1/jobs/a%2Fb/counters', token: TOKEN }]);
    await expect(open({ type: 'push', tokenFile: fileWith('short') })).rejects.toThrow(/tokenFile.*16 or more/);
  });

  test('adds up instances that post at their own pace, and forgets one that has gone', async () => {
    const { source, postAt } = await push();
    const both = async (ms) => {
      postAt(ms, { instance: 'a', processed: ms });
      postAt(1.5 * ms + 100, { instance: 'b', processed: 3 * ms });
      return source.read(never);
    };
    await both(0);
    expectWithin(readingOf(await both(1000)).throughput, 3000, 1e-9);
    for (const ms of [17_000, 18_000]) await source.read(never, postAt(ms, { instance: 'a', processed: ms }));
    expect(readingOf(await source.read(never)).throughput).toBe(1000);
  });

  test.for([undefined, [], {}, { processed: '5' }, { processed: -1 }, { processed: 1, busy: 2 }])(
    'answers 400 to %j',
    async (body) => {
      const { postAt } = await push();
      expect(() => postAt(0, body)).toThrow(expect.objectContaining({ status: 400 }));
    },
  );

  test('refuses a 257th instance, but goes on hearing the others', async () => {
    const { postAt } = await push();
    for (let i = 0; i < 256; i++) postAt(0, { instance: `${i}`, processed: 0 });
    expect(() => postAt(0, { instance: 'more', processed: 0 })).toThrow(expect.objectContaining({ status: 429 }));
    expect(postAt(1, { instance: '0', processed: 1 })).toEqual({ json: { accepted: true } });
  });
});
