// Each test begins with no agent, and a new board that has no driver.
import { afterAll, beforeEach } from 'vitest';
import { wipe } from './agent.ts';
import { readBoard, replaceBoard } from './board.ts';
import { disconnect, run } from './guest.ts';

beforeEach(async ({ onTestFailed }) => {
  onTestFailed(async () => {
    console.error(await readBoard(), await run('journalctl --lines 40 --output short-monotonic --no-hostname'));
  });
  await wipe();
  await replaceBoard();
});

afterAll(disconnect);
