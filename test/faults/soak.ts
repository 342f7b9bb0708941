// `npm run soak`: runs seeds until one breaks a promise.
import { Command } from 'commander';
import { wholeNumber } from '../../node/cli/values.ts';
import { messageOf } from '../../node/model/errors.ts';
import { runSeed } from './run-seed.ts';
import { Violation } from './world.ts';

const parseCount = wholeNumber(0, 999_999_999);

const { seeds, from, seed } = new Command('npm run soak --')
  .description('Runs the consensus, token and lease code under seeded faults.')
  .option('--seeds <count>', 'how many seeds to run', parseCount, 10_000)
  .option('--from <seed>', 'the first seed', parseCount, 1)
  .option('--seed <seed>', 'replay one seed and print its story', parseCount)
  .parse()
  .opts<{ seeds: number; from: number; seed?: number }>();

const [first, count] = seed === undefined ? [from, seeds] : [seed, 1];
const totals = new Map<string, number>();
for (let each = first; each < first + count; each++) {
  try {
    const tally = runSeed(each, seed === undefined ? undefined : console.log);
    for (const [kind, times] of tally) totals.set(kind, (totals.get(kind) ?? 0) + times);
  } catch (error) {
    console.error(`Seed ${each} failed: ${messageOf(error)}\nReplay it: npm run soak -- --seed ${each}`);
    if (!(error instanceof Violation)) console.error(error);
    process.exit(1);
  }
  if ((each - first + 1) % 1000 === 0) console.log(`${each - first + 1} seeds`);
}
for (const [kind, times] of [...totals].sort()) console.log(`${String(times).padStart(10)} ${kind}`);
console.log(`Seeds ${first} to ${first + count - 1} kept every promise, in ${Math.round(performance.now() / 1000)} s`);
