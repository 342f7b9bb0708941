// What one real broker cannot show: several leaders, of which one is slow, dead or missing.
import { Admin, kGetApi, ResponseError } from '@platformatic/kafka';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Subscriptions } from '../../../node/engines/kafka/subscriptions.ts';
import { TolerantAdmin } from '../../../node/engines/kafka/tolerant-admin.ts';
import { never, open, readingOf } from '../../metrics/support.ts';

const INTERVAL_MS = 20;

/** Two partitions on two leaders get a record each millisecond. The first is read 3 s late. */
async function twoBrokers() {
  const cluster = { nowMs: 1e6, leaders: [1, 2], answer: async () => undefined, asked: [] };
  const topic = (partitions) => [{ name: 'clicks', partitions }];
  const stubs = {
    findCoordinator: async () => [],
    metadata: async () => ({
      topics: new Map([['clicks', { partitions: cluster.leaders.map((leader) => ({ leader })) }]]),
    }),
    listConsumerGroupOffsets: async () => [
      {
        topics: topic(
          [3000, 0].map((lag, partitionIndex) => ({ partitionIndex, committedOffset: BigInt(cluster.nowMs - lag) })),
        ),
      },
    ],
    async listOffsets({ topics: [{ partitions }] }) {
      cluster.asked.push(...partitions.map(({ partitionIndex }) => partitionIndex));
      if (partitions.some(({ partitionIndex }) => partitionIndex === 1)) await cluster.answer();
      return topic(partitions.map(({ partitionIndex }) => ({ partitionIndex, offset: BigInt(cluster.nowMs) })));
    },
  };
  for (const [name, stub] of Object.entries(stubs)) vi.spyOn(Admin.prototype, name).mockImplementation(stub);
  onTestFinished(() => vi.restoreAllMocks());
  const settings = { type: 'kafka', brokers: ['127.0.0.1:9092'], group: 'clicks' };
  const source = await open(settings, { clock: () => cluster.nowMs, intervalMs: INTERVAL_MS });
  async function run(looks) {
    cluster.nowMs += INTERVAL_MS;
    const result = await source.read(never);
    return looks > 1 ? run(looks - 1) : readingOf(result);
  }
  await run(4);
  return { cluster, run };
}

test.for([
  ['refuses', { answer: () => Promise.reject(new Error('ECONNREFUSED')) }, 5],
  ['hangs', { answer: () => new Promise(() => undefined) }, 1],
  ['is missing', { leaders: [1, -1] }, 0],
])('while one leader %s, the rest shows lateness and the caps are held', async ([, fault, asks]) => {
  const { cluster, run } = await twoBrokers();
  expect(await run(1)).not.toHaveProperty('hold');
  Object.assign(cluster, fault, { asked: [] });
  expect(await run(5)).toMatchObject({
    toMs: cluster.nowMs,
    throughput: 2000,
    delaySeconds: expect.closeTo(3, 1),
    hold: expect.stringMatching(/clicks\/1$/),
  });
  expect(cluster.asked.filter((index) => index === 1)).toHaveLength(asks);
});

test('metadata is used although a partition has no leader or a topic is gone, but not if one is forbidden', async () => {
  const admin = new TolerantAdmin({ clientId: 'test', bootstrapBrokers: ['127.0.0.1:9092'] });
  onTestFinished(() => vi.restoreAllMocks());
  function ask(topics) {
    const error = new ResponseError(3, 12, { '/topics/0/partitions/0': [5, null] }, { topics });
    vi.spyOn(Admin.prototype, kGetApi).mockImplementation((_, give) => give(null, (_connection, done) => done(error)));
    return new Promise((resolve) => admin[kGetApi]('Metadata', (_, api) => api(null, (...answer) => resolve(answer))));
  }
  const leaderless = { errorCode: 0, partitions: [{ errorCode: 5, leaderId: -1 }] };
  expect(await ask([leaderless, { errorCode: 3 }])).toEqual([null, { topics: [leaderless] }]);
  expect(await ask([leaderless, { errorCode: 29 }])).toEqual([expect.any(ResponseError), undefined]);
});

test('a topic counts until the members that saw it read are all replaced', () => {
  const subscriptions = new Subscriptions();
  const topicsWith = (members) => {
    subscriptions.update(new Map(Object.entries(members)));
    return subscriptions.topics(['old', 'clicks']);
  };
  expect(topicsWith({})).toEqual(['old', 'clicks']);
  expect(topicsWith({ a: ['clicks'], b: ['views'] })).toEqual(['clicks', 'views']);
  expect(topicsWith({ a: ['clicks'] })).toEqual(['clicks', 'views']);
  expect(topicsWith({})).toEqual(['clicks', 'views']);
  expect(topicsWith({ c: ['clicks'] })).toEqual(['clicks']);
});
