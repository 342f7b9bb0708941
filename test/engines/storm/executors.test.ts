import { expect, test } from 'vitest';
import { never, open, readingOf, serve } from '../../metrics/support.ts';

/** A spout, and a bolt of four tasks in two executors, report every second. `second` edits the last one's report. */
async function topology() {
  const storm = { seconds: 100, second: (report) => [report] };
  const report = (id) => ({ id, host: 'host-1', uptimeSeconds: storm.seconds, emitted: 100 * storm.seconds });
  const pages = {
    summary: () => ({ topologies: [{ id: 'one', name: 'clicks', status: 'ACTIVE' }] }),
    one: () => ({
      spouts: [{ spoutId: 'lines' }],
      bolts: [{ boltId: 'count' }],
      workers: [{ host: 'host-1', componentNumTasks: { lines: 1, count: 4, __acker: 1 } }],
    }),
    lines: () => ({ executorStats: [report('[1-1]')] }),
    count: () => ({ executorStats: [report('[2-3]'), ...storm.second(report('[4-5]'))] }),
  };
  const url = await serve((request, response) => response.end(JSON.stringify(pages[request.url.split('/').at(-1)]())));
  const source = await open({ type: 'storm', url, window: '2s' }, { clock: () => storm.seconds * 1000 });
  storm.run = async (seconds) => {
    storm.seconds++;
    const result = await source.read(never);
    return seconds > 1 ? storm.run(seconds - 1) : readingOf(result);
  };
  return storm;
}

test.for([
  ['vanishes', () => [], 'some executors have not reported'],
  [
    'goes silent',
    (report) => [{ ...report, uptimeSeconds: 105, emitted: 10_500 }],
    'the executor [4-5] has stopped reporting',
  ],
])('an executor that %s holds the caps until it is back', async ([, second, hold]) => {
  const storm = await topology();
  const whole = await storm.run(5);
  expect([whole.throughput, whole.delaySeconds, whole.hold]).toEqual([300, null, undefined]);
  storm.second = second;
  expect((await storm.run(6)).hold).toBe(hold);
  storm.second = (report) => [report];
  const back = await storm.run(6);
  expect([back.throughput, back.hold]).toEqual([300, undefined]);
});
