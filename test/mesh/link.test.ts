import { expect, test, vi } from 'vitest';
import { Link } from '../../node/mesh/link.ts';
import { toBytes } from '../../node/mesh/wire.ts';

function startLink() {
  let [nowMs, deliver] = [0, undefined];
  const written = [];
  const frames = {
    write: (frame) => written.push(frame),
    read: () => new Promise((resolve) => (deliver = resolve)),
    end: vi.fn(),
  };
  const link = new Link({ frames, connection: { abort: vi.fn() } }, { message: vi.fn(), closed: vi.fn() }, () => nowMs);
  void link.listen();
  const checkAfter = (ms) => {
    nowMs += ms;
    link.check();
  };
  return { link, written, checkAfter, hear: async (frame) => deliver(toBytes(frame)) };
}

test('a link that is answered, or idle, carries no pings', async () => {
  const { link, written, checkAfter, hear } = startLink();
  for (let second = 0; second < 60; second++) {
    if (second < 30) link.send(['notes', second]);
    checkAfter(1000);
    if (second < 30) await hear(['notes', second]);
  }
  expect(written).not.toContain('ping');
  expect(link.open).toBe(true);
});

test('a peer that stops answering is asked, and given up after ten seconds', () => {
  const { link, written, checkAfter } = startLink();
  link.send(['notes', 1]);
  for (let second = 1; second < 10; second++) checkAfter(1000);
  expect([link.open, written]).toEqual([true, [['notes', 1], 'ping']]);
  checkAfter(1000);
  expect(link.open).toBe(false);
});

test('an agent that stood still itself does not blame its peer', async () => {
  const { link, checkAfter, hear } = startLink();
  link.ping();
  checkAfter(3_600_000);
  await hear('pong');
  for (let second = 0; second < 20; second++) checkAfter(1000);
  expect(link.open).toBe(true);
});
