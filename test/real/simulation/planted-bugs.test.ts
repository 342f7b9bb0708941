import { expect, test } from 'vitest';
import { scratchDir } from '../../support/helpers.ts';
import { PLANTED_BUGS, runSeedWith } from './planted-bugs.ts';

// The rarest shows within 100 seeds, so changes that reshuffle the seeds will not hide it.
const MOST_SEEDS = 1000;

test.each(PLANTED_BUGS)('the simulation catches it when $name', async (bug) => {
  const runSeed = await runSeedWith(bug, scratchDir());
  expect(() => {
    for (let seed = 1; seed <= MOST_SEEDS; seed++) runSeed(seed);
  }).toThrow(expect.objectContaining({ name: 'Violation' }));
});
