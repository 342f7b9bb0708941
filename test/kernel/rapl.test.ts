// What the kernel's RAPL driver does that a tree of files cannot.
import { beforeEach, expect, test } from 'vitest';
import { sum } from '../../node/model/numbers.ts';
import * as agent from './support/agent.ts';
import {
  boardBecomes,
  boardComesTo,
  FIRMWARE,
  IS_CAPPED,
  loadCpufreq,
  loadRapl,
  readBoard,
  replaceBoard,
  setSecondCpu,
} from './support/board.ts';
import { run } from './support/guest.ts';

const CEILING_WATTS = 100;
const UNAIDED = '/etc/systemd/system/wattmesh.service.d/2-unaided.conf';

let original;
const isCapped = (board) => IS_CAPPED.rapl(board, original);
const keepsCeiling = (board) => isCapped(board) && sum(board.watts) <= CEILING_WATTS;

beforeEach(async () => {
  original = await readBoard();
});

test('a short-term limit that is off stays off under a cap, from a driver that is loaded late', async () => {
  await agent.start();
  await loadRapl();
  await agent.setCeiling(CEILING_WATTS);
  await boardComesTo(keepsCeiling);
  const shortTermHalf = (register) => register.slice(0, 10);
  expect(shortTermHalf((await readBoard()).registers[0])).toBe(shortTermHalf(original.registers[0]));
  await agent.setCeiling(null);
  await boardBecomes(original);
});

test('a socket that goes offline under a cap gets its limits back when it returns', async () => {
  // The kernel itself switches a departing package's limits off, so the board to expect is one that only it has touched.
  await loadRapl();
  await setSecondCpu('offline');
  await setSecondCpu('online');
  const untouched = await readBoard();

  await replaceBoard();
  await loadRapl();
  await agent.start();
  await agent.setCeiling(CEILING_WATTS);
  await boardComesTo(keepsCeiling);
  await setSecondCpu('offline');
  await agent.setCeiling(null);
  await boardComesTo(({ registers }) => registers[0] === original.registers[0]);
  await setSecondCpu('online');
  await boardBecomes(untouched);
});

test('on locked zones, a ceiling falls back to cpufreq', async () => {
  await replaceBoard([FIRMWARE.locked, FIRMWARE.locked]);
  await loadRapl();
  await loadCpufreq('range');
  original = await readBoard();
  await agent.start();
  await agent.setCeiling(CEILING_WATTS);
  await boardComesTo((board) => IS_CAPPED.cpufreq(board, original) && sum(board.watts) <= CEILING_WATTS);
  await agent.setCeiling(null);
  await boardBecomes(original);
});

test('the original limits outlast a data folder that is emptied under a ceiling', async () => {
  await loadRapl();
  await agent.start();
  await agent.setCeiling(CEILING_WATTS);
  await boardComesTo(keepsCeiling);
  await agent.stop();
  await run('rm -r /var/lib/wattmesh/*');
  await agent.start();
  expect(await readBoard()).toSatisfy(keepsCeiling);
  await agent.setCeiling(null);
  await boardBecomes(original);
});

test("after a crash, the unit's own `wattmesh restore` works within its sandbox", async ({ onTestFinished }) => {
  await run(`mv ${UNAIDED} /tmp/unaided; systemctl daemon-reload`);
  onTestFinished(async () => void (await run(`mv /tmp/unaided ${UNAIDED}; systemctl daemon-reload`)));
  await loadRapl();
  await agent.start({ job: true });
  await agent.freezeWhile(isCapped);
  await agent.crash();
  expect(await readBoard()).toEqual(original);
});
