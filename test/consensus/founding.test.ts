import { expect, test } from 'vitest';
import { decideFounding, foundingPeers } from '../../node/consensus/core/founding.ts';

const [a, b, c, d] = [...'abcd'].map((name, i) => ({ id: `${name}/00000000000${2 ** i}`, name, address: `${name}:1` }));

test.each([
  ['an empty join is a lone agent', [], 1, 'a'],
  ['an empty join cannot give three founders', [], 3, undefined],
  ['entries after the founders need not answer', [[b], [a], [null]], 2, 'ba'],
  ['a silent founder is not skipped', [[a], [null], [c], [d]], 3, undefined],
  ['one name may stand for all of them', [[d, null, b, a, c]], 3, 'abc'],
  ['a host that is listed twice counts once', [[a], [a], [b]], 3, undefined],
])('%s', (_, seeds, count, names) => {
  const founders = foundingPeers(a, seeds, count);
  expect(founders?.map(({ name }) => name).join('')).toBe(names);
});

const said = (sender, founders, cluster = null) => ({
  sender,
  cluster,
  hello: { founders: founders?.map(({ id }) => id) },
});
const decide = (greetings, founders = [a, b]) =>
  decideFounding({ selfId: a.id, founders, seeds: [[a], [b]], greetings, waitedMs: 0 });

test('founders that list each other in different orders found the same cluster', () => {
  const founding = decide([said(b, [b, a])]);
  expect(founding.kind).toBe('found');
  expect(decide([said(b, [a, b])], [b, a])).toEqual(founding);
  expect(decide([said(b, null, founding.cluster)])).toEqual(founding);
});

test.each([
  ['names other founders', [said(b, [b, c])], /b has yet to name the same/],
  ['has not spoken', [said(b, [a, b]), undefined], /yet to say hello/],
  ['is in a cluster', [said(b, [a, b]), said(d, null, { id: 'f'.repeat(12), epoch: 0 })], /d is in a cluster/],
])('nothing is founded while a peer %s', (_, greetings, reason) => {
  expect(decide(greetings).reason).toMatch(reason);
});

test('a sole founder that once gave way to a cluster founds no other', () => {
  const view = { selfId: a.id, founders: [a], seeds: [[a]], greetings: [], waitedMs: 60_000 };
  expect(decideFounding({ ...view, yielded: false }).kind).toBe('found');
  expect(decideFounding({ ...view, yielded: true }).kind).toBe('wait');
});

test('two founders with one name are told so', () => {
  const twin = { ...b, name: 'a' };
  expect(decide([said(twin, [a, twin])], [a, twin]).reason).toMatch(/two founders are named a/);
});
