// What the kernel's cpufreq does that a tree of files cannot.
import { beforeEach, expect, test } from 'vitest';
import * as agent from './support/agent.ts';
import {
  boardBecomes,
  boardComesTo,
  IS_CAPPED,
  loadCpufreq,
  loadRapl,
  readBoard,
  setFrequencyLimit,
  setPlatformLimit,
  setSecondCpu,
} from './support/board.ts';
import { run } from './support/guest.ts';

const SETTINGS = { power: { driver: 'cpufreq' } };

beforeEach(async () => {
  await loadRapl();
  await loadCpufreq('range');
});

test("a platform's passing limit does not stay, and an administrator's lower one comes back", async () => {
  await setFrequencyLimit(1, 2_200_000);
  const original = await readBoard();
  await setPlatformLimit(2_400_000);
  await boardComesTo(({ clocksKhz }) => clocksKhz[0] === 2_400_000);
  const limited = await readBoard();
  await agent.start(SETTINGS);

  // First the agent restores, and then its guardian.
  for (const end of [() => agent.setCeiling(null), agent.kill]) {
    await setPlatformLimit(2_400_000);
    await boardBecomes(limited);
    await agent.setCeiling(90);
    await boardComesTo((board) => IS_CAPPED.cpufreq(board, limited));
    await end();
    await boardBecomes(limited);
    await setPlatformLimit(null);
    await boardBecomes(original);
  }
});

test('a CPU that is offline stops no capping, and is left with no cap', async () => {
  // By now the kernel has switched that socket's RAPL limits off.
  await setSecondCpu('offline');
  const original = await readBoard();
  const isCapped = (board) => IS_CAPPED.cpufreq(board, original);
  await agent.start(SETTINGS);
  await agent.setCeiling(60);
  await boardComesTo(({ clocksKhz }) => clocksKhz[0] < original.clocksKhz[0]);
  await setSecondCpu('online');
  await boardComesTo(isCapped);

  // It returns to a running agent.
  await setSecondCpu('offline');
  await agent.setCeiling(null);
  await boardComesTo(({ clocksKhz }) => clocksKhz[0] === original.clocksKhz[0]);
  await setSecondCpu('online');
  await boardBecomes(original);

  // It returns once the agent has gone.
  await agent.setCeiling(90);
  await boardComesTo(isCapped);
  await setSecondCpu('offline');
  await agent.stop();
  await setSecondCpu('online');
  expect((await readBoard()).requestsKhz[1]).toBeLessThan(original.requestsKhz[1]);
  await run('wattmesh restore');
  await boardBecomes(original);
});
