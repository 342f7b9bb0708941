import { expect, test } from 'vitest';
import { configure } from './support/agent.ts';
import { boardComesTo, IS_CAPPED, loadRapl, readBoard } from './support/board.ts';
import { eventually, run } from './support/guest.ts';

test('`wattmesh selftest` caps both sockets, passes, and leaves the board as it was', async () => {
  await loadRapl();
  await configure();
  const original = await readBoard();
  await run('wattmesh selftest --yes --json --settle 1s --measure 3s >/tmp/selftest.json 2>/dev/kmsg &');
  await boardComesTo((board) => IS_CAPPED.rapl(board, original));

  const result = await eventually(async () => JSON.parse(await run('cat /tmp/selftest.json')));
  expect(result.steps.filter(({ outcome }) => outcome !== 'passed')).toEqual([]);
  expect(result).toMatchObject({ outcome: 'passed', driver: 'rapl', sockets: 2 });
  expect(await readBoard()).toEqual(original);
});
