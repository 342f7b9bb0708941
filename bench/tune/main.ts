// npm run bench:tune: marks the default strategy's values on made-up loads, searches for better ones, or switches
// each rule off in turn.
import { Command } from 'commander';
import { wholeNumber } from '../../node/cli/values.ts';
import { TUNING, type Tuning } from '../../node/control/tuning.ts';
import { mean } from '../../node/model/numbers.ts';
import { formatTable, type Column } from '../../node/runtime/table.ts';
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
  const columns: Column<(typeof lessons)[number]>[] = [
    { title: 'LESSON', cell: ({ name }) => name },
    { title: 'OF IDEAL', figure: true, cell: ({ share }) => share.toFixed(2) },
    { title: 'WORST, OF THE OBJECTIVE', figure: true, cell: ({ worstStrain }) => worstStrain.toFixed(2) },
    { title: 'MERIT', figure: true, cell: (lesson) => lesson.merit.toFixed(2) },
  ];
  console.log(`${formatTable(columns, lessons)}\n\nThe weighted merit is ${merit.toFixed(3)}.`);
}

function printAblation(): void {
  const whole = marked(TUNING);
  const rows = Object.entries(WITHOUT).map(([rule, values]) => {
    const { merit, lessons } = marked({ ...TUNING, ...values });
    const most = lessons
      .map((lesson, index) => ({ name: lesson.name, loss: (whole.lessons[index]?.merit ?? 0) - lesson.merit }))
      .reduce((highest, each) => (each.loss > highest.loss ? each : highest));
    return { rule, earns: whole.merit - merit, most };
  });
  const columns: Column<(typeof rows)[number]>[] = [
    { title: 'RULE', cell: ({ rule }) => rule },
    { title: 'EARNS', figure: true, cell: ({ earns }) => earns.toFixed(3) },
    { title: 'MOST IN ONE LESSON', cell: ({ most }) => `${most.loss.toFixed(2)}, ${most.name}` },
  ];
  console.log(formatTable(columns, rows));
}

function printSearch(generations: number): void {
  let found = TUNING as Tuning;
  for (found of search(TUNING, generations, MARKING_SEEDS.length + 1, (tuning, seed) => marksOf(tuning, seed).merit))
    console.error(marksOf(found, 1).merit.toFixed(3), JSON.stringify(found));
  printMarks(marked(found));
  console.log(JSON.stringify(found, null, 2));
}

new Command('npm run bench:tune --')
  .option(
    '--search <generations>',
    'search from the present values; a generation takes about a minute',
    wholeNumber(1, 1000),
  )
  .option('--ablate', 'switch each rule off in turn')
  .action((options: { search?: number; ablate?: boolean }) => {
    if (options.search !== undefined) printSearch(options.search);
    else if (options.ablate) printAblation();
    else printMarks(marked(TUNING));
  })
  .parse();
