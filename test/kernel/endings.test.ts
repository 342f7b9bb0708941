// However a cap ends, and whichever driver set it, the board is as it was.
import { beforeEach, describe, expect, test } from 'vitest';
import * as agent from './support/agent.ts';
import {
  boardBecomes,
  boardComesTo,
  IS_CAPPED,
  loadCpufreq,
  loadRapl,
  readBoard,
  setFrequencyLimit,
} from './support/board.ts';
import { run } from './support/guest.ts';

const HOSTS = [
  { driver: 'rapl', load: loadRapl, power: {} },
  {
    driver: 'cpufreq',
    async load() {
      await loadRapl();
      await loadCpufreq('table');
      await setFrequencyLimit(1, 2_800_000);
    },
    power: { driver: 'cpufreq' },
  },
  { driver: 'cgroup', load: loadRapl, power: { driver: 'cgroup', cgroupDir: '/sys/fs/cgroup/engine.slice' } },
];

describe.for(HOSTS)('$driver', ({ driver, load, power }) => {
  let original;
  const isCapped = (board) => IS_CAPPED[driver](board, original);

  beforeEach(async () => {
    await load();
    original = await readBoard();
  });

  async function freezeUnderCap(settings) {
    await agent.start({ job: true, power, ...settings });
    await agent.freezeWhile(isCapped);
  }

  test('a freeze that outlasts the lease', async () => {
    await freezeUnderCap({ lease: '10s' });
    await boardBecomes(original);
  });

  test('a pause', async () => {
    await agent.start({ job: true, power });
    await boardComesTo(isCapped);
    await agent.pause();
    await boardBecomes(original);
  });

  test('an exit', async () => {
    await freezeUnderCap();
    await agent.stop();
    expect(await readBoard()).toEqual(original);
  });

  test('kill -9', async () => {
    await freezeUnderCap();
    await agent.kill();
    await boardBecomes(original);
  });

  test('a crash, and then `wattmesh restore`', async () => {
    await freezeUnderCap();
    await agent.crash();
    expect(await readBoard()).toSatisfy(isCapped);
    await run('wattmesh restore');
    await boardBecomes(original);
  });
});
