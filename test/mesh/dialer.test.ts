import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { meshSchema } from '../../node/config/mesh.ts';
import { Dialer } from '../../node/mesh/dialer.ts';
import { recordingLog } from '../support/helpers.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Hosts in `living` answer, under their address as their id. No packet is sent. */
function start(join, living, names = {}) {
  const [dials, linked, { log, lines }] = [[], new Set(), recordingLog()];
  const dialer = new Dialer({
    config: meshSchema.parse({ join }),
    resolve: async (host) => names[host] ?? [host],
    reach: async ({ host }) => {
      dials.push({ host, atMs: Date.now() });
      if (!living.has(host)) return { reason: 'ECONNREFUSED' };
      linked.add(host);
      return { peerId: host };
    },
    present: (id) => (linked.has(id) ? { id } : undefined),
    clock: () => Date.now(),
    log,
  });
  dialer.start();
  const answered = () => dialer.seeds().flatMap(({ peers }) => peers.flatMap((peer) => peer?.id ?? []));
  return { dialer, dials, linked, lines, answered };
}

test('a dead seed is dialled for ever, at a pace that backs off and varies, with one warning', async () => {
  const { dialer, dials, lines } = start(['a:1'], new Set());
  await vi.advanceTimersByTimeAsync(600_000);
  const gaps = dials.slice(1).map(({ atMs }, i) => atMs - dials[i].atMs);
  expect(gaps[0]).toBeLessThanOrEqual(200);
  expect(Math.min(...gaps.slice(10))).toBeGreaterThanOrEqual(1500);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(3002);
  expect(new Set(gaps).size).toBeGreaterThan(100);
  expect(lines).toMatchObject([{ address: 'a:1', reason: 'ECONNREFUSED' }]);
  dialer.stop();
  expect(vi.getTimerCount()).toBe(0);
});

test('of a name for the whole fleet, the first five that answer are the seeds, whatever came before', async () => {
  const fleet = Array.from({ length: 100 }, (_, i) => `h${i}`);
  const living = new Set(fleet.slice(2));
  const { linked, answered } = start(['fleet:1'], living, { fleet });
  await vi.advanceTimersByTimeAsync(10_000);
  expect([...linked].sort()).toEqual(fleet.slice(2, 7));
  living.add('h0').add('h1');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(answered()).toEqual(fleet.slice(0, 5));
});

test('a name is followed to its new address', async () => {
  const names = { peer: [] };
  const { answered } = start(['peer:1'], new Set(['new']), names);
  for (const hosts of [['old'], ['new']]) {
    await vi.advanceTimersByTimeAsync(3000);
    expect(answered()).toEqual([]);
    names.peer = hosts;
  }
  await vi.advanceTimersByTimeAsync(3000);
  expect(answered()).toEqual(['new']);
});

test('a peer that is no longer wanted is no longer dialled', async () => {
  const { dialer, dials } = start([], new Set());
  dialer.want([{ id: 'a', name: 'a', address: 'a:1' }]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(dials.splice(0).length).toBeGreaterThan(1);
  dialer.want([]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(dials).toEqual([]);
});
