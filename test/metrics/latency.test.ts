import { expect, test } from 'vitest';
import { withLag } from '../../node/engines/kafka/kafka-source.ts';
import { StampedCounters } from '../../node/metrics/stamped-counters.ts';

function latencyAfter(values) {
  const counters = new StampedCounters('clicks', 60_000);
  const series = (numbers, stampMs) => new Map(numbers.map((value, index) => [String(index), { value, stampMs }]));
  counters.observe({ processed: series([0], 0), latency: series([9, 9], 0) }, 0);
  return counters.observe({ processed: series([100], 1000), latency: series(values, 500) }, 1000).readings[0]
    .latencySeconds;
}

test('latency is the highest gauge that is a number, and unknown without one', () => {
  expect([latencyAfter([0.2, 0.5]), latencyAfter([NaN, 0.3]), latencyAfter([NaN])]).toEqual([0.5, 0.3, undefined]);
});

test("a Kafka group's lag scales the juice of a graph that knows no backlog", () => {
  const group = { throughput: 100, backlog: 500, backlogGrowth: 100 };
  const juiceWith = (backlog) => withLag({ throughput: 10, backlog, juice: 0.8 }, group).juice;
  expect([juiceWith(null), juiceWith(5)]).toEqual([0.4, 0.8]);
});
