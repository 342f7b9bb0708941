import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { RecordLog } from '../../node/runtime/record-log.ts';
import { recordingLog, scratchDir } from '../support/helpers.ts';

function open(dir, { maxBytes = 8000, version = 1 } = {}) {
  const { log, lines } = recordingLog();
  const parse = (json) => (typeof json.n === 'number' ? json : undefined);
  return { store: new RecordLog({ dir, name: 'test', version, parse, maxBytes, log }), lines };
}

async function numbers(records) {
  const all = [];
  for await (const { n } of records) all.push(n);
  return all;
}

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const bytesIn = (dir) => fs.readdirSync(dir).reduce((sum, name) => sum + fs.statSync(path.join(dir, name)).size, 0);

async function fill(store, from, to) {
  for (const n of range(from, to)) store.append({ n, text: 'é'.repeat(20) });
  await store.flush();
}

describe('a record log', () => {
  it('keeps the newest records within its bound, across restarts and a lowered bound', async () => {
    const dir = scratchDir();
    for (const [run, maxBytes] of [8000, 8000, 8000, 4000].entries()) {
      const { store } = open(dir, { maxBytes });
      await fill(store, run * 300, (run + 1) * 300);
      expect(bytesIn(dir)).toBeLessThanOrEqual(maxBytes);
      expect(bytesIn(dir)).toBeGreaterThan(maxBytes * 0.8);
      const kept = await numbers(store.oldestFirst());
      expect(kept).toEqual(range(kept[0], (run + 1) * 300));
      expect(await numbers(store.newestFirst())).toEqual(kept.toReversed());
    }
  });

  it('reads on from any point', async () => {
    const { store } = open(scratchDir());
    await fill(store, 0, 100);
    for (const from of range(0, 101))
      expect(await numbers(store.oldestFirst(({ n }) => n < from))).toEqual(range(from, 100));
  });

  it('loses only the torn record, wherever the tear is', async () => {
    for (const cut of [1, 2, 3, 30, 57]) {
      const dir = scratchDir();
      const { store } = open(dir);
      await fill(store, 0, 3);
      fs.truncateSync(store.pathOf(1), bytesIn(dir) - cut);
      await fill(open(dir).store, 3, 5);
      expect(await numbers(store.oldestFirst())).toEqual([0, 1, 3, 4]);
    }
  });

  it("leaves another version's files alone", async () => {
    const dir = scratchDir();
    const newer = open(dir, { version: 2 }).store;
    await fill(newer, 0, 3);
    const { store } = open(dir);
    await fill(store, 1000, 1300);
    expect(await numbers(newer.oldestFirst())).toEqual([0, 1, 2]);
    expect(await numbers(store.oldestFirst())).not.toContain(0);
  });

  it('waits out a disk that fills up in the middle of a record, and repeats nothing', async () => {
    const { store, lines } = open(scratchDir());
    const realOpen = fs.promises.open;
    let room = 150;
    const spy = vi.spyOn(fs.promises, 'open').mockImplementation(async (...args) => {
      const handle = await realOpen(...args);
      const write = async (text) => {
        if (room === 0) throw new Error('ENOSPC');
        const result = await handle.write(text.subarray(0, room));
        room -= result.bytesWritten;
        return result;
      };
      return { write, close: () => handle.close() };
    });
    onTestFinished(() => spy.mockRestore());
    await fill(store, 0, 5);
    await fill(store, 5, 6);
    expect(store.problem).toBe('ENOSPC');
    spy.mockRestore();
    await fill(store, 6, 7);
    expect(store.problem).toBeNull();
    expect(await numbers(store.oldestFirst())).toEqual(range(0, 7));
    expect(lines).toHaveLength(1);
  });

  it('bounds what waits for the disk, and says how much was dropped', async () => {
    const { store, lines } = open(scratchDir(), { maxBytes: 2 ** 24 });
    await fill(store, 0, 10_000);
    const kept = await numbers(store.oldestFirst());
    expect(kept.length).toBeLessThan(5000);
    expect(lines).toMatchObject([{ dropped: 10_000 - kept.length }]);
  });
});
