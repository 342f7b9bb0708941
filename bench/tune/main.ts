// npm run bench:tune: marks the default strategy's values on made-up loads, searches for better ones, or switches
// each rule off in turn.
import { Command } from 'commander';
import { wholeNumber } from '../../node/cli/values.ts';
import { TUNING, type Tuning } from '../../node/control/tuning.ts';
import { mean } from '../../node/model/numbers.ts';
import { formatTable } from '../../node/runtime/table.ts';
import { WITHOUT } from './ablation.ts';
import { search } from './search.ts';
import { marksOf, type Marks } from './training.ts';

/** A search starts after these, so marks are of noise that it has not met. */
const MARKING_SEEDS = [1, 2, 3];

function marked(tuning: Tuning): Marks {
  const runs = MARKING_SEEDS.map((seed) => marksOf(tuning, seed));
  const lessons = (runs[0]?.lessons ?? []).map(({ name }, index) => {
    const marks = runs.flatMap((run) => run.lessons[index] ?? []);
    const [share, merit] = [mean(marks.map((each) => each.share)), mean(marks.map((each) => each.merit))];
    return { name, share, merit, worstStrain: Math.max(...marks.map((each) => each.worstStrain)) };
  });
  return { merit: mean(runs.map(({ merit }) => merit)), lessons };
}

function printMarks({ merit, lessons }: Marks): void {
  const rows = lessons.map((each) => [each.name, each.share.toFixed(2), each.worstStrain.toFixed(2), each.merit.toFixed(2)]);
  console.log(formatTable([['Lesson', 'Of ideal', 'Worst, of the objective', 'Merit'], ...rows, ['all', '', '', merit.toFixed(3)]]));
}

function printAblation(): void {
  const whole = marked(TUNING);
  const rows = Object.entries(WITHOUT).map(([rule, values]) => {
    const { merit, lessons } = marked({ ...TUNING, ...values });
    const most = lessons
      .map((lesson, index) => ({ name: lesson.name, loss: (whole.lessons[index]?.merit ?? 0) - lesson.merit }))
      .reduce((highest, each) => (each.loss > highest.loss ? each : highest));
    return [rule, (whole.merit - merit).toFixed(3), `${most.loss.toFixed(2)}, ${most.name}`];
  });
  console.log(formatTable([['Rule', 'Earns', 'Most in one lesson'], ...rows]));
}

function printSearch(generations: number): void {
  let found = TUNING as Tuning;
  for (found of search(TUNING, generations, MARKING_SEEDS.length + 1, (tuning, seed) => marksOf(tuning, seed).merit))
    console.error(marksOf(found, 1).merit.toFixed(3), JSON.stringify(found));
  printMarks(marked(found));
  console.log(JSON.stringify(found, null, 2));
}

new Command('npm run bench:tune --')
  .option('--search <generations>', 'search from the present values; a generation takes about a minute', wholeNumber(1, 1000))
  .option('--ablate', 'switch each rule off in turn')
  .action((options: { search?: number; ablate?: boolean }) => {
    if (options.search !== undefined) printSearch(options.search);
    else if (options.ablate) printAblation();
    else printMarks(marked(TUNING));
  })
  .parse();
