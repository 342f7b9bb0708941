import { expect, test } from 'vitest';
import { scratchDir } from '../../support/helpers.ts';
import { CONTROL_BUGS, GATE_BUGS, RAFT_BUGS, runSeedWith } from './planted-bugs.ts';

// Several times what the rarest needs, so changes that reshuffle the seeds will not hide it.
const MOST_SEEDS = 1000;

test.each([...RAFT_BUGS, ...CONTROL_BUGS, ...GATE_BUGS])('the simulation catches it when $name', async (bug) => {
  const runSeed = await runSeedWith(bug, scratchDir());
  expect(() => {
    for (let seed = 1; seed <= MOST_SEEDS; seed++) runSeed(seed, { raftAlone: RAFT_BUGS.includes(bug) });
  }).toThrow(expect.objectContaining({ name: 'Violation', message: expect.stringContaining(bug.promise) }));
});
