// What could not be put back is not forgotten.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { allow, ENABLED, Kernel, PL1, PL2, raplZone, release } from './kernel.ts';

describe.each(['EIO', 'ignore'])('a restore that meets %s', (fault) => {
  test.each([PL1, PL2])('on %s puts back the rest, and that one as soon as it can', async (file) => {
    const kernel = new Kernel(raplZone());
    const { gate, cap, step } = await kernel.open();
    cap(80);
    kernel.writeErrors[file] = fault;
    release(gate);
    step();
    expect([kernel.changed, gate.restored]).toEqual([[file], false]);
    kernel.writeErrors = {};
    step();
    expect([kernel.changed, gate.restored]).toEqual([[], true]);
  });

  test.each([true, false])('at the start is tried again, with enforce: %s', async (enforce) => {
    const kernel = new Kernel(raplZone());
    await kernel.crash(80, { guarded: false });
    kernel.writeErrors[PL1] = fault;
    const { gate, cap, step } = await kernel.open({ enforce, guarded: false });
    step();
    expect([kernel.changed, cap(60).capWatts]).toEqual([[PL1], null]);
    kernel.writeErrors = {};
    step();
    expect([kernel.changed, cap(60).capWatts]).toEqual([[], enforce ? 60 : null]);
    await gate.close();
    expect([kernel.changed, kernel.journals()]).toEqual([[], []]);
  });
});

describe('a journal of release 0.2.0, which wrote `enabled`', () => {
  /** That release has crashed under a cap of 80 W, in a zone whose `enabled` was `original`. */
  function crashed(original) {
    const kernel = new Kernel(raplZone(undefined, undefined, { enabled: original }));
    const held = [
      [ENABLED, 1],
      [PL2, 80e6],
      [PL1, 80e6],
    ];
    const rows = held.map(([file, value]) => [path.join(kernel.sysRoot, file), kernel.text(file), value, value]);
    const entries = rows.map(([file, original, least, most]) => ({ file, original, least, most }));
    const sha256 = createHash('sha256')
      .update(JSON.stringify(['first', rows]))
      .digest('hex');
    kernel.set('limits-live.json', JSON.stringify({ version: 1, bootId: 'first', entries, sha256 }), kernel.dataDir);
    for (const [file, value] of held) kernel.set(file, value);
    return kernel;
  }

  test.each([
    [1, [PL2, PL1]],
    [0, [ENABLED, PL2, PL1]],
  ])('is undone where that was %i', async (original, written) => {
    const kernel = crashed(original);
    await kernel.open({ enforce: false });
    expect([kernel.changed, kernel.writes.map(([file]) => file)]).toEqual([[], written]);
  });

  test('keeps its allowance in the zone that it switched on, until that ends', async () => {
    const kernel = crashed(0);
    kernel.set('bounds.json', JSON.stringify({ version: 1, allowanceWatts: 80, ceilingWatts: null }), kernel.dataDir);
    const { gate, step } = await kernel.open({ guarded: false });
    step();
    expect([kernel.get(ENABLED), gate.standing.mostWatts]).toEqual([1, 80]);
    allow(gate, null);
    expect(kernel.changed).toEqual([]);
    expect(kernel.writes.filter(([file]) => file === ENABLED)).toEqual([[ENABLED, '0']]);
  });
});
