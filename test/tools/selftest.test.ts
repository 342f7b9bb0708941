import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { speedAtWatts, wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { lockDataDir } from '../../node/power/data-lock.ts';
import { spareDirOf } from '../../node/power/folders.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { runCapSteps } from '../../node/tools/selftest/cap-steps.ts';
import { rig, wattmesh } from '../support/cluster.ts';

const FULL_WATTS = wattsAtSpeed(XEON_4316, 1);

/** A host at full load on a virtual clock. It `draws` by its limit, and its first `locked` drivers refuse a cap. */
async function tested({ plan, draws = (watts) => watts, locked = 0, sticks = false, driver = 'rapl' } = {}) {
  const [steps, shares] = [{}, new Set()];
  let [nowMs, capWatts] = [0, null];
  const watts = () => Math.min(FULL_WATTS, draws(capWatts ?? Infinity));
  const gate = {
    obstacle: null,
    info: { driver },
    bounds: { allowanceWatts: null },
    enforce({ lease }) {
      if (lease && locked-- > 0) return { refusal: 'it is locked', capWatts: null };
      if (lease) shares.add(Math.round((lease.capWatts / FULL_WATTS) * 100));
      capWatts = lease?.capWatts ?? (sticks ? capWatts : null);
      return { refusal: null, capWatts };
    },
    read: () => ({ watts: watts(), cpuBusy: 1, throttled: false, capWatts }),
  };
  const pause = async () => void (nowMs += 1000);
  const work = () => ({ fromMs: nowMs - 1000, toMs: nowMs, throughput: 1000 * speedAtWatts(XEON_4316, watts()) });
  await runCapSteps(
    { settleMs: 2000, measureMs: 3000, leaseMs: 10_000, metered: true, ...plan },
    {
      gate,
      workload: { read: async () => ({ kind: 'good', flatOut: true, ...work() }) },
      clock: () => nowMs,
      pause,
      glance: pause,
      signal: new AbortController().signal,
      changes: () => (capWatts === null ? [] : [{ file: 'limit' }]),
      record: (name, { outcome }) => (steps[name] = outcome),
    },
  );
  return { ...steps, shares: [...shares] };
}

const SOUND = { load: 'passed', cap: 'passed', effect: 'passed', restore: 'passed', recovery: 'passed' };
const NO_EFFECT = { ...SOUND, effect: 'failed', recovery: 'skipped' };

test.each([
  ['a sound host gets only the mild cap', {}, { ...SOUND, shares: [85] }],
  ['a weak effect is tried deeper', { draws: (watts) => watts * 1.15 }, { ...SOUND, shares: [85, 70] }],
  ['a cap that is ignored fails', { draws: () => Infinity }, { ...NO_EFFECT, shares: [85, 70] }],
  ['a locked driver gives way to the next', { locked: 1 }, { ...SOUND, shares: [85] }],
  ['a host that takes no cap fails', { locked: 9 }, { cap: 'failed', effect: 'skipped', shares: [] }],
  ['a cap that stays fails', { sticks: true }, { restore: 'failed', shares: [85] }],
  ['the speed shows the effect where no meter does', { plan: { metered: false } }, SOUND],
  ['a speed that stays fails', { plan: { metered: false }, draws: () => Infinity }, NO_EFFECT],
  ['the floor holds', { plan: { floorWatts: FULL_WATTS * 0.8 }, draws: () => Infinity }, { shares: [85, 80] }],
  ['a floor at full load skips the cap', { plan: { floorWatts: FULL_WATTS } }, { cap: 'skipped', shares: [] }],
  ['a quota is not judged by a load outside it', { driver: 'cgroup' }, { effect: 'skipped', shares: [85] }],
])('%s', async (_, host, expected) => {
  expect(await tested(host)).toMatchObject(expected);
});

describe('the command', () => {
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  };
  const bounds = JSON.stringify({ version: 1, allowanceWatts: null, ceilingWatts: 80 });

  test.each([
    ['Add --yes', () => undefined],
    ['locked by a running agent', async ({ agent }) => onTestFinished(await lockDataDir(agent.dataDir))],
    ['limits-\\w+ is locked', async ({ tree }) => onTestFinished(await lockDataDir(spareDirOf(tree)))],
    ['process 7', ({ tree }) => write(`${tree.procRoot}/7/cmdline`, 'node\0/usr/bin/wattmesh\0agent\0')],
    ['an allowance or a ceiling', ({ agent }) => write(`${agent.dataDir}/bounds.json`, bounds)],
    ['a ceiling, which', ({ tree }) => write(`${spareDirOf(tree)}/bounds.json`, bounds)],
    ['An earlier run', ({ agent }) => write(`${agent.dataDir}/limits.json`, '{')],
  ])('refuses, and changes nothing: %s', async (reason, prepare) => {
    const [host] = (await rig({ hosts: 1 })).hosts;
    await prepare(host);
    const run = await wattmesh('selftest', '--config', host.agent.configFile);
    expect(run).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(reason) });
    expect(host.tree.isRestored()).toBe(true);
  });

  test('says why a host has nothing to cap, without its paths', async () => {
    const [{ agent, tree }] = (await rig({ hosts: 1 })).hosts;
    fs.rmSync(path.join(tree.sysRoot, 'class'), { recursive: true });
    const { code, stdout } = await wattmesh('selftest', '--config', agent.configFile, '--json');
    const { outcome, steps } = JSON.parse(stdout);
    expect([code, outcome, steps[0].detail]).toEqual([1, 'failed', expect.stringContaining('has no RAPL')]);
    expect(stdout).not.toContain(agent.dir);
  });
});
