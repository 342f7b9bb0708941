// The way back outlasts whatever happens to the data folder.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { spareDirOf } from '../../node/power/folders.ts';
import { restoreBounds, restoreLimits } from '../../node/tools/restore-limits.ts';
import { wattmesh } from '../support/cluster.ts';
import { allow, Kernel, PL1, PL2, policy, raplZone } from './kernel.ts';

const limits = (kernel) => [PL1, PL2].map((file) => kernel.get(file) / 1e6);
const configOf = (kernel) => ({ dataDir: kernel.dataDir, power: kernel.config() });
const copies = (kernel, name) => [kernel.dataDir, spareDirOf(kernel.config())].map((dir) => path.join(dir, name));
const empty = (kernel) => fs.rmSync(kernel.dataDir, { recursive: true });

/** An agent has exited under an allowance of 80 W. */
async function bounded() {
  const kernel = new Kernel(raplZone());
  const { gate } = await kernel.open();
  allow(gate, 80);
  await gate.close();
  kernel.writes = [];
  return kernel;
}

describe('with the data folder gone', () => {
  test('a new agent keeps the allowance, and knows the originals', async () => {
    const kernel = await bounded();
    empty(kernel);
    const { gate } = await kernel.open();
    expect([limits(kernel), gate.standing.originalWatts]).toEqual([[80, 80], 180]);
    allow(gate, null);
    expect(kernel.changed).toEqual([]);
  });

  test('restore goes back to the allowance, or to the originals', async () => {
    const kernel = await bounded();
    empty(kernel);
    expect(await restoreBounds(configOf(kernel))).toBe(80);
    await restoreLimits(configOf(kernel), { unbound: true });
    expect(kernel.changed).toEqual([]);
  });

  test('a running agent is still known to restore, and saves its bounds again', async () => {
    const kernel = new Kernel(raplZone());
    const { gate, step } = await kernel.open();
    allow(gate, 80);
    empty(kernel);
    await expect(restoreLimits(configOf(kernel), { unbound: true })).rejects.toThrow(/locked by a running agent/);
    fs.mkdirSync(kernel.dataDir);
    step();
    expect(copies(kernel, 'bounds.json').map((file) => fs.existsSync(file))).toEqual([true, true]);
  });
});

test('agents that cap different cgroups of one host keep their copies apart', () => {
  const kernel = new Kernel();
  const [first, second] = ['/a', '/b'].map((cgroupDir) => spareDirOf(kernel.config({ cgroupDir })));
  expect(first).not.toBe(second);
});

test.each([1, 2])('an allowance is not lifted when %i of its copies are damaged', async (count) => {
  const kernel = await bounded();
  for (const file of copies(kernel, 'bounds.json').slice(0, count)) fs.writeFileSync(file, '{"vers');
  const { gate } = await kernel.open();
  expect(kernel.writes.filter(([file, text]) => [PL1, PL2].includes(file) && Number(text) > 80e6)).toEqual([]);
  expect(gate.bounds.allowanceWatts).toBe(80);
});

test.each([
  ['a damaged database', (lock) => fs.writeFileSync(path.join(lock, 'CURRENT'), 'rubbish')],
  ['a file', (lock) => (fs.rmSync(lock, { recursive: true }), fs.writeFileSync(lock, ''))],
])('restore works where the lock is %s', async (_, damage) => {
  const kernel = await bounded();
  copies(kernel, 'lock').forEach(damage);
  await restoreLimits(configOf(kernel), { unbound: true });
  expect(kernel.changed).toEqual([]);
});

describe.each([
  ['limits.json.new', (file) => fs.mkdirSync(file), 'limits.json.new'],
  ['limits-live.json', (file) => fs.symlinkSync('/dev/full', file), 'ENOSPC'],
])('while %s cannot be written', (name, block, cause) => {
  test('the second copy allows a cap', async () => {
    const kernel = new Kernel(raplZone());
    const { cap } = await kernel.open();
    block(path.join(kernel.dataDir, name));
    expect(cap(80).capWatts).toBe(80);
    expect(fs.readFileSync(copies(kernel, 'limits-live.json')[1], 'utf8')).toContain('150000000');
  });

  test('no cap is set if there is no second copy, of which the agent has warned', async () => {
    const kernel = new Kernel(raplZone());
    fs.writeFileSync(kernel.runDir, '');
    const { cap, step, lines } = await kernel.open();
    expect(lines).toMatchObject([{ level: 40, reason: expect.stringContaining('power.runDir') }]);
    block(path.join(kernel.dataDir, name));
    expect(cap(80)).toEqual({ capWatts: null, refusal: expect.stringContaining(cause) });
    expect(kernel.writes).toEqual([]);
    fs.rmSync(path.join(kernel.dataDir, name), { recursive: true });
    step({}, 3);
    expect(cap(80).refusal).toBeNull();
  });
});

test('a running agent is known though its data folder was emptied in place, lock and all', async () => {
  const kernel = new Kernel(raplZone());
  const { gate, step } = await kernel.open();
  allow(gate, 80);
  empty(kernel);
  fs.mkdirSync(kernel.dataDir);
  allow(gate, 70);
  step();
  const restored = await wattmesh('restore', '--unbound', '--config', kernel.configFile());
  expect(restored).toMatchObject({ code: 1, stderr: expect.stringContaining('locked by a running agent') });
  expect(limits(kernel)).toEqual([70, 70]);
});

test('an agent with a data folder of its own starts beside another, without the second copy', async () => {
  const kernel = new Kernel(raplZone());
  await kernel.open({ enforce: false });
  kernel.dataDir += '-other';
  expect((await kernel.open()).lines).toMatchObject([{ reason: expect.stringContaining('locked') }]);
});

test.each([
  ['no cap', null],
  ['another cap', 100],
])("the originals outlast a data folder from this boot's backup, which knows of %s", async (_, earlierWatts) => {
  const kernel = new Kernel(raplZone());
  const { gate } = await kernel.open();
  allow(gate, 120);
  allow(gate, earlierWatts);
  const backup = kernel.journals().map((file) => [file, fs.readFileSync(file)]);
  allow(gate, 80);
  await gate.close();
  for (const [file, bytes] of backup) fs.writeFileSync(file, bytes);
  await restoreLimits(configOf(kernel), { unbound: true });
  expect(kernel.changed).toEqual([]);
});

test('a ceiling that only the second copy knows is kept, with a word on how to lift it', async () => {
  const kernel = new Kernel(raplZone());
  const first = await kernel.open();
  first.gate.setCeiling(80);
  await first.gate.close();
  // As an older release would, this one knows of no second copy.
  const older = await kernel.open({ guarded: false });
  older.gate.setCeiling(null);
  await older.gate.close();
  const { gate, lines } = await kernel.open();
  expect([limits(kernel), JSON.stringify(lines)]).toEqual([[80, 80], expect.stringContaining('restore --unbound')]);
  await gate.close();
  await restoreLimits(configOf(kernel), { unbound: true });
  expect(kernel.changed).toEqual([]);
});

test('restore has no ceiling to keep under a named driver that sets a speed by a curve', async () => {
  const kernel = new Kernel(policy(0));
  const settings = { driver: 'cpufreq', curveFile: kernel.curve() };
  const { gate } = await kernel.open(settings);
  gate.setCeiling(100);
  await gate.close();
  expect(await restoreBounds({ dataDir: kernel.dataDir, power: kernel.config(settings) })).toBeNull();
});
