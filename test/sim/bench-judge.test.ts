import { expect, test } from 'vitest';
import { settledPercent } from '../../bench/flink/in-flight.ts';
import { judgeDatagen, judgeKafka, trueDelaySeconds } from '../../bench/flink/sql/judge.ts';
import { summarise, truthfulPercent } from '../../bench/flink/sql/summary.ts';

test.each([
  ['between bursts', 6600, { offered: 6600, partitionDelaySeconds: [0] }],
  ['within a burst', 6100, { offered: 6300, partitionDelaySeconds: [0.5] }],
  ['when starved', 1799, { offered: 6300, partitionDelaySeconds: [8.5] }],
])('a datagen row is due at the start of its second: %s', (_, processed, expected) => {
  expect(judgeDatagen({ originMs: 5000, processed: [processed] }, 600, 15_500)).toEqual({ ...expected, processed });
});

test('a Kafka job is as late as the oldest waiting record of its latest partition', () => {
  const batches = [1, 2, 3].map((second) => ({ endOffset: 10 * second, timestampMs: 1000 * second }));

  const truth = judgeKafka({ originMs: 0, processed: [0, 10, 29, 30, 35] }, Array(5).fill(batches), 4000);

  expect(truth).toEqual({ offered: 155, processed: 104, partitionDelaySeconds: [3, 2, 1, 0, 0] });
  expect(trueDelaySeconds(truth)).toBe(3);
});

test.each([
  ['rest', 20, 10, 100],
  ['rest', 20, 9, 0],
  ['reporter', 20, 14, 100],
  ['reporter', 20, 27, 0],
  ['reporter', 0.2, 1.1, 100],
  ['reporter', 0, null, 0],
])('by %s, a delay of %d s shown as %s is %d percent truthful', (source, seconds, delaySeconds, percent) => {
  expect(truthfulPercent([{ trueDelaySeconds: seconds, shown: { [source]: { delaySeconds } } }], source)).toBe(percent);
});

test('rows that wait at the end, and late parts of a second, count against a run', () => {
  const second = { load: 0.45, uncappedWatts: 100 };
  const samples = [
    { ...second, offered: 600, processed: 600, onTimeShare: 1, worstDelaySeconds: 0, capWatts: null, watts: 100 },
    { ...second, offered: 1200, processed: 900, onTimeShare: 0.8, worstDelaySeconds: 3, capWatts: 60, watts: 60 },
  ];
  expect(summarise(samples)).toMatchObject({
    seconds: 2,
    load: 0.45,
    processedPercent: 75,
    onTimePercent: 90,
    worstDelaySeconds: 3,
    cappedSeconds: 1,
    savedPercent: 20,
  });
});

test.each([
  [1, 100],
  [3, 98.98],
])('a job that ends %d s behind a run of 100 s has settled %d percent of its input', (behindSeconds, percent) => {
  const samples = Array.from({ length: 101 }, (_, at) => ({ offered: at, processed: at - behindSeconds }));
  expect(settledPercent(samples)).toBe(percent);
});

test.each([
  ['a figure from just before the delay fell', [17, 17, 17, 17, 8, 8], 100],
  ['one that stays long after', [17, 17, 17, 17, 17, 17], 66.7],
  ['one that was never true', [8, 8, 3, 3, 3, 3], 0],
])('where the true delay jumps, the judge weighs %s', (_, shownSeconds, percent) => {
  const samples = [17, 17, 8, 8, 8, 8].map((seconds, index) => ({
    trueDelaySeconds: seconds,
    shown: { reporter: { delaySeconds: shownSeconds[index] } },
  }));

  expect(truthfulPercent(samples, 'reporter')).toBe(percent);
});
