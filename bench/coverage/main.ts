// npm run bench:coverage [SEEDS] [FIRST_SEED]: a table of docs/benchmarks.md.
import { round } from '../../node/model/numbers.ts';
import { CASES, coverageOf } from './cases.ts';

const [seeds = 100, firstSeed = 1] = process.argv.slice(2).map(Number);

console.log(
  `| Case | Covered, of ${seeds} | Not enough data | True saving | Error | Interval's width |\n|${'---|'.repeat(6)}`,
);
for (const [name, which] of Object.entries(CASES)) {
  const { estimated, covered, truthPercent, errorPercent, widthPercent } = coverageOf(which, seeds, firstSeed);
  const figures = [`${truthPercent.toFixed(1)}%`, round(errorPercent, 2).toFixed(2), widthPercent.toFixed(2)];
  console.log(
    `| ${[name.replace(/^./, (first) => first.toUpperCase()), covered, seeds - estimated, ...figures].join(' | ')} |`,
  );
}
