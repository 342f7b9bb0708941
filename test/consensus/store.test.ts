import fs from 'node:fs';
import path from 'node:path';
import { randomBytes } from 'node:crypto';
import { Level } from 'level';
import { expect, onTestFinished, test } from 'vitest';
import { entryKey, pack } from '../../node/consensus/records.ts';
import { openStore } from '../../node/consensus/store.ts';
import { recordingLog, scratchDir } from '../support/helpers.ts';
import { command, member } from './script.ts';

const entry = (index, term = 1) => ({ index, term, payload: command(`entry ${index} of term ${term}`) });
const snapshotAt = (index, state = new Uint8Array([1])) => ({ index, term: 1, members: [member('a')], state });

async function open(dataDir, owner = 'me') {
  const { log, lines } = recordingLog();
  const { store, stored } = await openStore(dataDir, owner, log);
  onTestFinished(() => store.close());
  const write = (entries, { snapshot = null, lastIndex = entries.at(-1).index, ...head } = {}) =>
    store.write({ head: { ...stored.head, ...head }, log: { snapshot, entries, lastIndex }, sync: true });
  return { store, stored, write, lines };
}

/** A closed store with a vote, a snapshot and three entries, written one at a time. */
async function usedStore() {
  const dataDir = scratchDir();
  const { store, stored, write } = await open(dataDir);
  await write([entry(2)], { snapshot: snapshotAt(1) });
  await write([entry(3)]);
  await write([entry(4)], { term: 7, vote: 'b' });
  await store.close();
  const dir = path.join(dataDir, 'raft');
  const file = (pattern) =>
    path.join(
      dir,
      fs.readdirSync(dir).find((name) => pattern.test(name)),
    );
  return { dataDir, dir, file, incarnation: stored.head.incarnation };
}

async function withLevel(dir, edit) {
  const db = new Level(dir, { valueEncoding: 'buffer' });
  await db.open();
  await edit(db);
  await db.close();
}

function flipByte(file, share, count = 1) {
  const bytes = fs.readFileSync(file);
  for (let i = 0; i < count; i++) bytes[Math.floor(bytes.length * share) + i] ^= 0x55;
  fs.writeFileSync(file, bytes);
}

test('term, vote, snapshot and entries come back', async () => {
  const { dataDir, incarnation } = await usedStore();
  const { stored, lines } = await open(dataDir);
  expect(stored.head).toMatchObject({ incarnation, term: 7, vote: 'b' });
  expect([stored.snapshot.index, stored.entries.map(({ index }) => index), lines]).toEqual([1, [2, 3, 4], []]);
});

test('a conflict takes the later entries with it, and a snapshot the earlier ones', async () => {
  const { dataDir } = await usedStore();
  const { store, write } = await open(dataDir);
  await write([entry(3, 2)]);
  await write([], { snapshot: snapshotAt(2), lastIndex: 3 });
  await store.close();
  expect((await open(dataDir)).stored).toMatchObject({ snapshot: { index: 2 }, entries: [{ index: 3, term: 2 }] });
});

test.each([
  ['a changed byte in its journal', ({ file }) => flipByte(file(/\.log$/), 0.5)],
  ['its last write cut off', ({ file }) => fs.truncateSync(file(/\.log$/), fs.statSync(file(/\.log$/)).size - 5)],
  ['its journal deleted', ({ file }) => fs.rmSync(file(/\.log$/))],
  ['a garbled manifest', ({ file }) => flipByte(file(/^MANIFEST/), 0.5)],
  ['its manifest deleted', ({ file }) => fs.rmSync(file(/^MANIFEST/))],
  // One byte is not enough: it may fall on LevelDB's own sequence numbers, and change no record.
  ['changed bytes in a table', ({ dir, file }) => withLevel(dir, () => flipByte(file(/\.ldb$/), 0.2, 32))],
  ['a table emptied', ({ dir, file }) => withLevel(dir, () => {}).then(() => fs.truncateSync(file(/\.ldb$/), 0))],
  ['a table deleted', ({ dir, file }) => withLevel(dir, () => {}).then(() => fs.rmSync(file(/\.ldb$/)))],
  ['its last entry missing', ({ dir }) => withLevel(dir, (db) => db.del(entryKey(4)))],
  ['an outdated entry', ({ dir }) => withLevel(dir, (db) => db.put(entryKey(3), pack(entry(3, 0))))],
])('a store with %s is set aside for a new incarnation', async (_, damage) => {
  const used = await usedStore();
  await damage(used);
  const { stored, lines } = await open(used.dataDir);
  expect(stored).toMatchObject({ head: { vote: null, cluster: null }, entries: [] });
  expect(stored.head.incarnation).not.toBe(used.incarnation);
  expect(lines[0].msg).toMatch(/is damaged .*raft\.set-aside/);
  expect(fs.readdirSync(used.dataDir).sort()).toEqual(['raft', 'raft.set-aside']);
});

test('a write that a power cut tore before its sync is no damage', async () => {
  const { dataDir, file, incarnation } = await usedStore();
  fs.appendFileSync(file(/\.log$/), Buffer.from([1, 2, 3, 4, 200, 0, 1, 9, 9]));
  expect((await open(dataDir)).stored.head).toMatchObject({ incarnation, vote: 'b' });
});

test('a cloned folder is not used under another identity', async () => {
  const { dataDir } = await usedStore();
  const { stored, lines } = await open(dataDir, 'clone');
  expect([stored.entries, lines[0].msg]).toEqual([[], expect.stringContaining('another identity')]);
});

test('a newer format is refused and left as it is', async () => {
  const { dataDir, dir } = await usedStore();
  await withLevel(dir, (db) => db.put('head', pack({ version: 2 })));
  await expect(open(dataDir)).rejects.toThrow(/dataDir: .* has format 2.*Upgrade/);
  expect(fs.readdirSync(dataDir)).toEqual(['raft']);
});

test('a folder in use, or a file in its place, is an error in dataDir', async () => {
  const dataDir = scratchDir();
  await open(dataDir);
  await expect(open(dataDir)).rejects.toMatchObject({ key: 'dataDir', message: expect.stringContaining('locked') });
  fs.writeFileSync(path.join(dataDir, 'file'), '');
  await expect(open(path.join(dataDir, 'file'))).rejects.toThrow(/dataDir: cannot open .*ENOTDIR/);
});

test('30 MB of writes leave a small folder', async () => {
  const dataDir = scratchDir();
  const { store, write } = await open(dataDir);
  for (let index = 1; index <= 150; index++) {
    const payload = { kind: 'command', proposal: 'p', command: randomBytes(200_000) };
    await write([{ index, term: 1, payload }], { snapshot: index % 5 === 0 ? snapshotAt(index - 1) : null });
  }
  await store.close();
  const dir = path.join(dataDir, 'raft');
  expect(fs.readdirSync(dir).reduce((bytes, name) => bytes + fs.statSync(path.join(dir, name)).size, 0)).toBeLessThan(
    15e6,
  );
});
