import { decode, encode } from 'cborg';
import { expect, test } from 'vitest';
import { MAX_REVISED_HOSTS } from '../../node/control/cache-edits.ts';
import { cacheRevisionOf, mustStartOver, sharedStateMachine } from '../../node/control/shared-state.ts';

const { apply, initial, commandSchema, stateSchema } = sharedStateMachine;
const entry = (host, job = 'etl', watts = 60) => ({
  host,
  jobs: [job],
  strategy: 'curve',
  cpu: null,
  wattsOrigin: 'modelled',
  idleWatts: null,
  peakThroughput: null,
  points: [{ throughput: 100, watts }],
});
const learn = (host, job, revision) => ({ type: 'learn', entry: entry(host, job), revision });
const forget = (host, job = null) => ({ type: 'forget-cache', host, job });
const after = (state, ...commands) =>
  commands.reduce((each, command) => apply(each, commandSchema.parse(command)), state);
const names = ({ cache }) => cache.map(({ host, jobs }) => `${host}/${jobs}`);
const LEARNED = after(initial, learn('a', 'etl'), learn('a', 'ads'), learn('b', 'etl'));

test.each([
  ['a host', forget('a'), ['b/etl'], ['a']],
  ['a host with no entry', forget('c'), ['a/etl', 'a/ads', 'b/etl'], ['c']],
  ['one job of a host', forget('a', 'ads'), ['a/etl', 'b/etl'], ['a']],
  ['one job everywhere', forget(null, 'etl'), ['a/ads'], ['a', 'b', 'c']],
  ['everything', forget(null), [], ['a', 'b', 'c']],
  ['a removed member', { type: 'forget', host: 'a' }, ['b/etl'], ['a']],
])('forgetting %s', (_, command, left, startingOver) => {
  const state = after(LEARNED, command);
  expect(names(state)).toEqual(left);
  expect([...'abc'].filter((host) => mustStartOver(LEARNED, state, host))).toEqual(startingOver);
});

test('an import replaces the same workload, keeps the others, and makes its hosts start over', () => {
  const state = after(LEARNED, { type: 'import-cache', entries: [entry('a', 'etl', 90)] });
  expect(state.cache.filter(({ host }) => host === 'a')).toEqual([entry('a', 'ads'), entry('a', 'etl', 90)]);
  expect([...'ab'].map((host) => mustStartOver(LEARNED, state, host))).toEqual([true, false]);
});

test('what was learned before a forget is dropped when it commits after it', () => {
  const once = after(LEARNED, forget('a'));
  const twice = after(once, forget(null), forget('b'));
  expect(after(once, learn('a', 'etl', 0))).toBe(once);
  expect(after(twice, learn('a', 'etl', cacheRevisionOf(once, 'a')))).toBe(twice);
  const relearned = after(twice, learn('a', 'etl', cacheRevisionOf(twice, 'a')));
  expect([names(relearned), mustStartOver(twice, relearned, 'a')]).toEqual([['a/etl'], false]);
});

test('revisions survive a snapshot, and are bounded', () => {
  const state = after(initial, ...Array.from({ length: MAX_REVISED_HOSTS + 5 }, (_, i) => forget(`h${i}`)));
  const restored = stateSchema.parse(decode(encode(state)));
  expect(restored.cacheRevisions.hosts).toHaveLength(MAX_REVISED_HOSTS);
  expect(cacheRevisionOf(restored, 'h9')).toBe(10);
});

test('until an operator edits the cache, neither log nor state has a field that 0.2.0 lacks', () => {
  expect(Object.keys(commandSchema.parse(learn('a', 'etl', 0)))).toEqual(['type', 'entry']);
  expect(Object.keys(after(LEARNED, { type: 'forget', host: 'a' }))).toEqual(['paused', 'cache', 'budget', 'intents']);
});
