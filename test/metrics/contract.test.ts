import { afterAll, vi } from 'vitest';
import { serveEngine, sourceContract } from './contract.ts';
import { exporterPage, graphiteAnswer, prometheusAnswer, SERIES, stormAnswer } from './stand-ins.ts';
import { fileWith } from './support.ts';

const ALL = ['backlog', 'busy', 'backPressure'];

const kafka = vi.hoisted(() => ({ engine: null }));
afterAll(() => void vi.doUnmock('@platformatic/kafka'));

// A group that commits every other second. The broker itself is in test/real/sources.
vi.mock('@platformatic/kafka', () => {
  const oneTopic = (partition) => [{ name: 'clicks', partitions: [{ partitionIndex: 0, ...partition }] }];
  class Admin {
    async listConsumerGroupOffsets() {
      const { engine } = kafka;
      if (engine.fault === 'hung') await new Promise((resolve) => engine.hangs.push(resolve));
      // A broker answers from its own state, so its figures freeze only if it cannot be reached.
      if (engine.frozen || engine.fault === 'down' || engine.fault === 'garbage') throw new Error('no connection');
      const commit = engine.history.findLast(({ atMs }) => atMs % 2000 === 0);
      return [{ topics: engine.fault === 'empty' ? [] : oneTopic({ committedOffset: BigInt(commit.processed) }) }];
    }
    metadata = async () => ({ topics: new Map([['clicks', { partitions: [{}] }]]) });
    listOffsets = async () => oneTopic({ offset: BigInt(kafka.engine.report.processed + kafka.engine.report.backlog) });
    close = async () => undefined;
  }
  return { Admin, FetchIsolationLevels: {}, ListOffsetTimestamps: {} };
});

const served = (type, answer, settings) => async (engine) => ({
  type,
  url: await serveEngine(engine, (url) => answer(engine, url)),
  ...settings,
});

sourceContract('exporter', { signals: ALL, connect: served('exporter', exporterPage, SERIES) });

sourceContract('prometheus', { signals: ALL, connect: served('prometheus', prometheusAnswer, SERIES) });

sourceContract('prometheus (computed series)', {
  signals: ALL,
  connect: served('prometheus', prometheusAnswer, { ...SERIES, processed: 'sum(processed)' }),
});

sourceContract('graphite', { signals: ALL, connect: served('graphite', graphiteAnswer, SERIES) });

sourceContract('storm', { signals: [], connect: served('storm', stormAnswer, { window: '2s' }) });

sourceContract('kafka', {
  signals: ['backlog'],
  http: false,
  connect(engine) {
    kafka.engine = engine;
    return { type: 'kafka', brokers: ['127.0.0.1:9092'], group: 'clicks' };
  },
});

sourceContract('push', {
  signals: ALL,
  http: false,
  connect: () => ({ type: 'push', tokenFile: fileWith('0123456789abcdef') }),
  beforeRead(engine, source) {
    const { processed, backlog, busySeconds, backPressureSeconds } = engine.report;
    if (engine.fault || engine.frozen) return;
    source.routes[0].handle({ body: { processed, backlog, busySeconds, backPressureSeconds } });
  },
});
