// npm run bench:flink
import { Option } from 'commander';
import { formatFigure, formatTable, type Column } from '../../node/runtime/table.ts';
import { UserError } from '../../node/model/errors.ts';
import { calibrate, type Capacity } from './calibrate.ts';
import { durationOption, jobOption, runUnwinding, testbedCommand, type CommonOptions } from './command.ts';
import { REFERENCE_JOBS, type ReferenceJob } from './reference-jobs.ts';
import { run } from './run.ts';
import { summarise, type Summary } from './summary.ts';
import type { TestbedOptions } from './site.ts';
import { Testbed } from './testbed.ts';

const LOADS = [0.3, 0.5, 0.7];
/** In this order, a machine that slowly gets faster or slower favours neither. */
const SHUFFLES = ['global', 'local', 'local', 'global'];

interface BenchOptions extends CommonOptions {
  readonly job?: readonly string[];
  readonly duration: number;
  readonly shuffles?: boolean;
}

interface LoadRow extends Summary {
  readonly job: string;
  readonly load: number;
  readonly rate: number;
}

interface ShuffleRow {
  readonly job: string;
  readonly shuffle: string;
  readonly runs: readonly Capacity[];
}

const LOAD_COLUMNS: Column<LoadRow>[] = [
  { title: 'Job', cell: ({ job }) => job },
  { title: 'Load', cell: ({ load }) => formatFigure(100 * load, 0, '%'), figure: true },
  { title: 'Records/s', cell: ({ rate }) => formatFigure(rate), figure: true },
  { title: 'Modelled W by host', cell: ({ hostWatts }) => hostWatts.map((watts) => watts.toFixed(0)).join(' / ') },
  { title: 'Saved, modelled', cell: ({ savedPercent }) => formatFigure(savedPercent, 1, '%'), figure: true },
  { title: 'Median delay', cell: ({ medianDelaySeconds }) => formatFigure(medianDelaySeconds, 1, ' s'), figure: true },
  { title: 'Worst delay', cell: ({ worstDelaySeconds }) => formatFigure(worstDelaySeconds, 1, ' s'), figure: true },
];

const each = (runs: readonly Capacity[], key: keyof Capacity, decimals: number): string =>
  runs.map((capacity) => formatFigure(capacity[key], decimals)).join(', ');

const SHUFFLE_COLUMNS: Column<ShuffleRow>[] = [
  { title: 'Job', cell: ({ job }) => job },
  { title: 'Shuffle', cell: ({ shuffle }) => shuffle },
  { title: 'Peak records/s', cell: ({ runs }) => each(runs, 'peakRate', 0) },
  { title: 'CPU µs a record', cell: ({ runs }) => each(runs, 'cpuMicrosecondsPerRecord', 1) },
];

/** Each load gets fresh agents. The first half of its time is theirs to settle in, and the second is measured. */
function atThreeLoads(
  testbed: Testbed,
  job: ReferenceJob,
  seconds: number,
  { say, signal }: TestbedOptions,
): Promise<LoadRow[]> {
  return testbed.withJob(job, {}, async (fed) => {
    const { peakRate } = await calibrate(testbed, fed, signal);
    const rows: LoadRow[] = [];
    for (const load of LOADS) {
      const rate = Math.round(load * peakRate);
      say(`${job.name} at ${rate} records a second`);
      const rates = Array.from({ length: seconds }, () => rate);
      const { samples } = await run(
        testbed,
        fed,
        { rates, control: { mode: 'enforce' }, killLeader: false, say },
        signal,
      );
      rows.push({ job: job.name, load, rate, ...summarise(samples, Math.floor(seconds / 2)) });
    }
    return rows;
  });
}

async function byShuffle(testbed: Testbed, job: ReferenceJob, { say, signal }: TestbedOptions): Promise<ShuffleRow[]> {
  const runs = new Map<string, Capacity[]>();
  for (const shuffle of SHUFFLES) {
    say(`${job.name} flat out, with ${shuffle} shuffling`);
    const capacity = await testbed.withJob(job, { shuffle }, (fed) => calibrate(testbed, fed, signal));
    runs.set(shuffle, [...(runs.get(shuffle) ?? []), capacity]);
  }
  return [...runs].map(([shuffle, capacities]) => ({ job: job.name, shuffle, runs: capacities }));
}

async function bench(options: BenchOptions, setting: TestbedOptions): Promise<void> {
  const chosen = REFERENCE_JOBS.filter(({ name }) => options.job?.includes(name) ?? true);
  const tabulate = async <Row>(
    jobs: readonly ReferenceJob[],
    columns: readonly Column<Row>[],
    measure: (testbed: Testbed, job: ReferenceJob) => Promise<Row[]>,
  ): Promise<void> => {
    const rows: Row[] = [];
    await Testbed.use(setting, async (testbed) => {
      for (const job of jobs) rows.push(...(await measure(testbed, job)));
    });
    console.log(options.json ? JSON.stringify({ wattsOrigin: 'modelled', rows }) : `\n${formatTable(columns, rows)}`);
  };
  if (!options.shuffles) {
    const seconds = Math.round(options.duration / 1000);
    return tabulate(chosen, LOAD_COLUMNS, (testbed, job) => atThreeLoads(testbed, job, seconds, setting));
  }
  const oneLane = chosen.filter(({ lanes }) => lanes === 1);
  if (oneLane.length === 0) throw new UserError('A two-lane job has no shuffle to choose', 'Name a one-lane job');
  return tabulate(oneLane, SHUFFLE_COLUMNS, (testbed, job) => byShuffle(testbed, job, setting));
}

await testbedCommand(
  'npm run bench:flink --',
  'Measures the reference jobs on one real Flink cluster, capped at three loads.',
)
  .addOption(jobOption('--job <names...>', 'measure only these jobs'))
  .addOption(durationOption('--duration <duration>', 'how long each load lasts', '1m', 10_000))
  .addOption(new Option('--shuffles', 'compare local with global shuffling instead, uncapped').conflicts('duration'))
  .action((options: BenchOptions) => runUnwinding(options, (setting) => bench(options, setting)))
  .parseAsync();
