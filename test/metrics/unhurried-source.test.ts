import { expect, test } from 'vitest';
import { unhurriedSource } from '../../node/metrics/unhurried-source.ts';
import { never, unknownFor } from './support.ts';

const late = AbortSignal.abort();
const goodAt = (toMs) => ({ kind: 'good', readings: [{ toMs }] });

/** Each look hangs until the test ends it. */
function start() {
  const [looks, time] = [[], { ms: 0 }];
  const look = (signal) =>
    new Promise((resolve, reject) => {
      looks.push({ resolve, reject });
      signal.addEventListener('abort', reject);
    });
  return { looks, time, source: unhurriedSource({ look, close: () => undefined }, 10_000, () => time.ms) };
}

test('a look that outlasts several intervals is not started again, and its answer is used', async () => {
  const { looks, source } = start();
  for (let i = 0; i < 3; i++) expect(await source.read(late)).toEqual(unknownFor(/first answer/));
  looks[0].resolve(goodAt(0));
  expect(await source.read(never)).toEqual(goodAt(0));
  expect(looks).toHaveLength(1);
});

test('the last answer stands during a slow look, until it is too old or the look fails', async () => {
  const { looks, time, source } = start();
  const first = source.read(never);
  looks[0].resolve(goodAt(-4000));
  await first;
  time.ms = 6000;
  expect(await source.read(late)).toEqual(goodAt(-4000));
  time.ms = 6001;
  expect(await source.read(late)).toEqual(unknownFor(/older than maxAge/));
  looks[1].reject(new Error('refused'));
  expect(await source.read(never)).toEqual(unknownFor(/refused/));
});

test('closing ends a look that is under way', async () => {
  const { source } = start();
  const reading = source.read(never);
  await source.close();
  expect((await reading).kind).toBe('unknown');
});
