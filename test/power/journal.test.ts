import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatJournal, parseJournal } from '../../node/power/journal-format.ts';
import { Kernel, PL1, PL2, raplZone, release } from './kernel.ts';

async function crashed() {
  const kernel = new Kernel(raplZone());
  await kernel.crash(80);
  return kernel;
}

describe('the format', () => {
  const content = { bootId: 'a', entries: [{ file: `/sys/${PL1}`, original: '150000000', least: 8e7, most: 8e7 }] };
  const text = formatJournal(content);

  test('no edit gives other limits without notice', () => {
    const edit = fc.tuple(
      fc.nat(text.length),
      fc.nat(12),
      fc.oneof(fc.string({ unit: 'binary' }), fc.nat(9).map(String)),
    );
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const edited = edits.reduce((it, [at, cut, put]) => it.slice(0, at) + put + it.slice(at + cut), text);
      const parsed = parseJournal(edited);
      expect(parsed).toEqual(
        parsed.kind === 'sound' ? { kind: 'sound', content } : { kind: 'damaged', reason: expect.any(String) },
      );
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test('anything else is damaged, and so is every truncation', () => {
    const other = fc.oneof(fc.json(), fc.string({ unit: 'binary' }));
    fc.assert(
      fc.property(other, (it) => parseJournal(it).kind === 'damaged'),
      { seed: 1, numRuns: 500 },
    );
    for (let length = 0; length < text.length - 1; length++)
      expect(parseJournal(text.slice(0, length)).kind).toBe('damaged');
    expect(parseJournal(`${text}the tail of a longer text"}\n`)).toEqual({ kind: 'sound', content });
  });

  test('a later version is named, and no file but a limit passes', () => {
    expect(parseJournal('{"version":2}').reason).toContain('version 2');
    const entries = [{ ...content.entries[0], file: '/home/notes.txt' }];
    expect(parseJournal(formatJournal({ bootId: 'a', entries })).kind).toBe('damaged');
  });
});

describe('while running', () => {
  test('both files know the way back before each write', async () => {
    const kernel = new Kernel(raplZone());
    const { cap } = await kernel.open();
    const covered = [];
    kernel.writeErrors[PL1] = (text) => {
      for (const file of kernel.journals()) {
        const { entries } = parseJournal(fs.readFileSync(file, 'utf8')).content;
        const { original, least, most } = entries.find((entry) => entry.file.endsWith(PL1));
        covered.push(original === '150000000' && least <= text && text <= most);
      }
      return text;
    };
    [80, 60, 100].forEach((watts) => cap(watts));
    expect(covered).toEqual(Array(6).fill(true));
  });

  test('the synced file is written once, however the cap comes and goes', async () => {
    const kernel = new Kernel(raplZone());
    const { gate, cap } = await kernel.open();
    const stamp = () => fs.statSync(kernel.journals()[0], { bigint: true }).ctimeNs;
    cap(80);
    const first = stamp();
    for (let watts = 60; watts < 100; watts++) {
      cap(watts);
      release(gate);
    }
    expect(stamp()).toBe(first);
    await gate.close();
    expect(kernel.journals()).toEqual([]);
  });

  test("a second agent on the folder neither starts nor undoes the first one's cap", async () => {
    const kernel = new Kernel(raplZone());
    (await kernel.open()).cap(80);
    await expect(kernel.open()).rejects.toThrow(/^dataDir: .* is locked/);
    expect(kernel.get(PL1)).toBe(80e6);
  });
});

describe('after a crash', () => {
  test('a limit that something else has written since is left', async () => {
    const kernel = await crashed();
    kernel.set(PL1, 50e6);
    await kernel.open();
    expect([PL1, PL2].map(kernel.get)).toEqual([50e6, 180e6]);
  });

  test.each([0, 1])('either copy is enough (%i)', async (which) => {
    const kernel = await crashed();
    fs.truncateSync(kernel.journals()[which], 40);
    expect((await kernel.open()).gate.obstacle).toBeNull();
    expect(kernel.changed).toEqual([]);
  });

  test('with both damaged, it measures, says so, caps nothing and keeps the evidence', async () => {
    const kernel = await crashed();
    for (const file of kernel.journals()) fs.truncateSync(file);
    const { gate, cap, step, lines } = await kernel.open();
    expect(lines).toMatchObject([{ level: 50, msg: expect.stringContaining('wattmesh restore --discard') }]);
    expect(cap(60).refusal).toContain('it is empty');
    expect(step({ 'intel-rapl:0': 70 }).watts).toBe(70);
    await gate.close();
    expect(kernel.writes).toEqual([]);
    expect(kernel.journals()).toHaveLength(2);
  });

  test('a leftover that cannot be undone keeps its journal and bars capping', async () => {
    const kernel = await crashed();
    kernel.writeErrors[PL1] = 'EIO';
    const { gate, cap } = await kernel.open({ guarded: false });
    expect(cap(60).refusal).toContain('unfinished');
    await gate.close();
    expect(kernel.journals()).toHaveLength(2);
  });

  test("after a reboot the firmware's limits stand, unless the whole cap survived", async () => {
    const [reset, survived] = [await crashed(), await crashed()];
    reset.set(PL2, 100e6);
    for (const kernel of [reset, survived]) {
      kernel.boot('second');
      await kernel.open();
    }
    expect([PL1, PL2].map(reset.get)).toEqual([80e6, 100e6]);
    expect(survived.changed).toEqual([]);
  });
});

describe('wattmesh restore', () => {
  const restore = (kernel, ...flags) =>
    spawnSync(process.execPath, ['dist/wattmesh.js', 'restore', '-c', kernel.configFile(), ...flags], {
      encoding: 'utf8',
    });

  test('refuses while an agent runs', async () => {
    const kernel = new Kernel(raplZone());
    (await kernel.open()).cap(80);
    expect(restore(kernel)).toMatchObject({ status: 1, stderr: expect.stringContaining('locked by a running agent') });
    expect(kernel.get(PL1)).toBe(80e6);
  });

  test('undoes a crash, once', async () => {
    const kernel = await crashed();
    const { limits } = JSON.parse(restore(kernel, '--json').stdout);
    expect(limits.at(-1)).toMatchObject({ outcome: 'restored', found: '80000000', original: '150000000' });
    expect(kernel.changed).toEqual([]);
    expect(restore(kernel)).toMatchObject({ status: 0, stdout: expect.stringContaining('Nothing to restore') });
  });

  test('sets a damaged journal aside only when told to', async () => {
    const kernel = await crashed();
    for (const file of kernel.journals()) fs.writeFileSync(file, 'rubbish');
    expect(restore(kernel)).toMatchObject({ status: 1, stderr: expect.stringContaining('it is not JSON') });
    expect(restore(kernel, '--discard').status).toBe(0);
    expect(kernel.journals()).toEqual([]);
    expect(fs.readFileSync(path.join(kernel.dataDir, 'limits.json.damaged'), 'utf8')).toBe('rubbish');
  });
});
