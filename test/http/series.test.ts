import { expect, it } from 'vitest';
import { SeriesHistory } from '../../node/http/series.ts';

function watched() {
  const now = { ms: -1000, nodes: [], jobs: [] };
  const series = new SeriesHistory(
    () => now,
    () => Math.max(0, now.ms),
  );
  const step = (watts, delaySeconds = 0) => {
    now.ms += 2000;
    now.nodes = Object.entries(watts).map(([name, each]) => ({
      name,
      watts: each,
      wattsOrigin: 'modelled',
      capWatts: each,
      throughput: each,
      delaySeconds,
    }));
    now.jobs = [{ name: 'clicks', hosts: ['a'], throughput: 1, delaySeconds }];
    series.sample();
  };
  const get = (query) => (
    (now.ms += 600),
    [series.route.handle({ query: new URLSearchParams(query) }).json, (now.ms -= 600)][0]
  );
  return { step, get };
}

it('keeps an unknown host apart from one that draws nothing', () => {
  const { step, get } = watched();
  step({ a: 10, b: 20 });
  step({ a: 10, b: null });
  expect(get('')).toMatchObject({ watts: [30, 10], unknownHosts: [0, 1], wattsOrigins: ['modelled'] });
  expect([get('host=b').watts, get('job=clicks').watts]).toEqual([
    [20, null],
    [10, 10],
  ]);
  expect(() => get('host=c')).toThrow('no such host');
});

it('averages watts over a long step, keeps the worst delay, and stays bounded', () => {
  const { step, get } = watched();
  for (let index = 0; index < 600; index++) step({ a: index % 3 }, index === 7 ? 9 : 0);
  expect(get('range=1h').watts[0]).toBeCloseTo(1);
  expect(get('range=1h').delaySeconds.slice(0, 2)).toEqual([9, 0]);
  expect(get('').watts).toHaveLength(149);
});
