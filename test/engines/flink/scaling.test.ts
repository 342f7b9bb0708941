import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { sourceSchema } from '../../../node/config/source.ts';
import { openFlinkEngine } from '../../../node/engines/flink/flink-engine.ts';
import { juiceOf } from '../../../node/model/job-flow.ts';

const signal = new AbortController().signal;
const bounds = (lowerBound, upperBound) => ({ parallelism: { lowerBound, upperBound } });

/** A source sends 100 records a second to a sink, which takes `taken` of them and is `busy` for that share of the time. */
async function start({ taken = 100, busy = 0.5, growth = 0 } = {}) {
  const flink = { seconds: 0, startedAtMs: 0, requirements: { in: bounds(1, 1), out: bounds(4, 4) } };
  const vertex = (id, read, written, share) => ({
    ...{ id, name: id, parallelism: 1, maxParallelism: 128, status: 'RUNNING', 'start-time': flink.startedAtMs },
    metrics: {
      'read-records': read * flink.seconds,
      'read-records-complete': true,
      'write-records': written * flink.seconds,
      'accumulated-busy-time': 1000 * share * flink.seconds,
      'accumulated-idle-time': 1000 * (1 - share) * flink.seconds,
      'accumulated-backpressured-time': 0,
    },
  });
  const times = { 'start-time': 0, duration: 0, 'last-modification': 0, tasks: { total: 2, running: 2, finished: 0 } };
  const answers = {
    overview: () => ({ jobs: [{ jid: 'j', name: 'clicks', state: 'RUNNING', ...times }] }),
    j: () => ({
      ...{ state: 'RUNNING', now: 0, plan: { nodes: [{ id: 'in' }, { id: 'out', inputs: [{ id: 'in' }] }] } },
      vertices: [vertex('in', 0, 100, 0.1), vertex('out', taken, 0, busy)],
    }),
    metrics: () => [{ id: 'Source__feed.pendingRecords', sum: growth * flink.seconds }],
    'resource-requirements': () => flink.requirements,
  };
  const server = http.createServer(async (request, response) => {
    if (request.method === 'PUT') flink.requirements = await json(request);
    const answer = answers[request.url.split('?')[0].split('/').at(-1)]();
    response.writeHead(answer ? 200 : 500).end(JSON.stringify(answer ?? { errors: ['UnsupportedOperationException'] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = sourceSchema.parse({ type: 'flink', url: `http://127.0.0.1:${server.address().port}`, timeout: '1m' });
  const engine = await openFlinkEngine(config, { job: 'clicks', key: 'source', clock: () => 0 });
  onTestFinished(() => (engine.close(), server.close()));
  return { flink, engine, next: () => ((flink.seconds += 10), engine.read(signal)) };
}

test.for([
  ['a queue that grows before a busy task', { taken: 60, busy: 1 }, 0.6],
  ['a side output to an idle task', { taken: 1, busy: 0.1 }, 1],
  ['a backlog that grows', { growth: 300 }, 0.25],
])('the juice of %s', async ([, traits, juice]) => {
  const { next } = await start(traits);
  expect(await next()).toBeNull();
  expect(juiceOf(await next())).toBeCloseTo(juice);
});

test('a window with a restart in it gives no flow', async () => {
  const { flink, next } = await start();
  await next();
  flink.startedAtMs = 5;
  expect(await next()).toBeNull();
  expect(await next()).toMatchObject([{ consumed: 100 }, { utilisation: 0.5, mostReplicas: 128 }]);
});

test('scaling keeps the other vertices and raises no lower bound, and says what a refusal means', async () => {
  const { flink, engine } = await start();
  const scale = (id, to) => engine.scale([{ id, name: id, from: 1, to }], signal);
  await scale('in', 3);
  await scale('out', 2);
  expect(flink.requirements).toEqual({ in: bounds(1, 3), out: bounds(2, 2) });
  await expect(scale('gone', 2)).rejects.toThrow('no longer has the vertex gone');
  flink.requirements = undefined;
  await expect(scale('in', 2)).rejects.toThrow('set jobmanager.scheduler to adaptive');
});
