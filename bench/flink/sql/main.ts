// npm run bench:sql
import { Option } from 'commander';
import { formatFigure, formatTable, printable, type Column } from '../../../node/runtime/table.ts';
import { UserError } from '../../../node/model/errors.ts';
import { durationOption, makeFolder, runUnwinding, testbedCommand, type CommonOptions } from '../command.ts';
import type { TestbedOptions } from '../site.ts';
import { CASES, type Case } from './cases.ts';
import { runCases, type Outcome } from './run.ts';
import { JOB_NAMES, type JobName } from './testbed.ts';

interface BenchOptions extends CommonOptions {
  readonly job?: JobName;
  readonly case?: readonly string[];
  readonly duration?: number;
  readonly out?: string;
}

const figure = (title: string, of: (outcome: Outcome) => number, decimals: number, unit: string): Column<Outcome> => ({
  title,
  cell: (outcome) => formatFigure(of(outcome), decimals, unit),
  figure: true,
});

const COLUMNS: Column<Outcome>[] = [
  { title: 'Job', cell: ({ job }) => job },
  { title: 'Case', cell: (outcome) => outcome.case },
  figure('Load', ({ load }) => 100 * load, 0, '%'),
  figure('Processed', ({ processedPercent }) => processedPercent, 2, '%'),
  figure('On time', ({ onTimePercent }) => onTimePercent, 1, '%'),
  figure('Worst delay', ({ worstDelaySeconds }) => worstDelaySeconds, 1, ' s'),
  figure('Capped', ({ cappedSeconds }) => cappedSeconds, 0, ' s'),
  figure('Saved, modelled', ({ savedPercent }) => savedPercent, 1, '%'),
  { title: 'Limits back', cell: ({ limitsRestored }) => (limitsRestored ? 'yes' : 'NO') },
  {
    title: 'Delay shown truly',
    cell: ({ truthfulPercent }) =>
      Object.entries(truthfulPercent)
        .map(([source, percent]) => `${source} ${percent}%`)
        .join(', '),
  },
];

function report(outcomes: readonly Outcome[]): string {
  const explained = outcomes.flatMap((outcome) =>
    outcome.explanations.map((sentence) => `${outcome.job} ${outcome.case}: ${printable(sentence ?? '-')}`),
  );
  return ['', formatTable(COLUMNS, outcomes), '', ...explained].join('\n');
}

function chosenCases({ job, case: names, duration }: BenchOptions): Case[] {
  const cases = CASES.filter(({ name, jobs }) => (names?.includes(name) ?? true) && (!job || jobs.includes(job)));
  if (cases.length === 0) throw new UserError(`The ${job} job has no such case`, 'Leave out --job or --case');
  return cases.map((plan) => ({
    ...plan,
    jobs: job ? [job] : plan.jobs,
    enforcedSeconds: plan.enforcedSeconds && duration ? Math.round(duration / 1000) : plan.enforcedSeconds,
  }));
}

async function bench(options: BenchOptions, setting: TestbedOptions): Promise<void> {
  const cases = chosenCases(options);
  if (options.out !== undefined) makeFolder(options.out);
  const outcomes = await runCases(cases, { ...setting, say: console.error, out: options.out });
  console.log(options.json ? JSON.stringify({ wattsOrigin: 'modelled', runs: outcomes }) : report(outcomes));
  if (outcomes.some(({ limitsRestored }) => !limitsRestored)) process.exitCode = 1;
}

await testbedCommand(
  'npm run bench:sql --',
  'Agents cap Flink SQL jobs that have default settings, judged from outside.',
)
  .addOption(new Option('--job <name>', 'only this job').choices(JOB_NAMES))
  .addOption(new Option('--case <names...>', 'only these cases').choices(CASES.map(({ name }) => name)))
  .addOption(durationOption('--duration <duration>', "of each case in enforce (default: the case's own)", null, 10_000))
  .option('--out <dir>', "keep a line of JSON for each second, and the agents' logs")
  .action((options: BenchOptions) => runUnwinding(options, (setting) => bench(options, setting)))
  .parseAsync();
