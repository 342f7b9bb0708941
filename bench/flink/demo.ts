// npm run demo:flink
import fs from 'node:fs';
import path from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { formatFigure, formatTable } from '../../node/runtime/table.ts';
import { UserError } from '../../node/model/errors.ts';
import { calibrate } from './calibrate.ts';
import { durationOption, jobOption, makeFolder, runUnwinding, testbedCommand, type CommonOptions } from './command.ts';
import { MAX_DELAY_SECONDS, type Control } from './fleet.ts';
import { loadShape, type Stretch } from './load.ts';
import { REFERENCE_JOBS, WORD_COUNT } from './reference-jobs.ts';
import { run, type Run, type Sample } from './run.ts';
import { CORES_PER_HOST, type TestbedOptions } from './site.ts';
import { summarise, type Summary } from './summary.ts';
import { Testbed, type JobOptions } from './testbed.ts';

const SECONDS_PER_LINE = 5;

/** The published 1 W every two minutes would take hours. */
const search = { stepWatts: 5, wait: '4s' };

const CONTROLS = {
  uncapped: { mode: 'observe' },
  linear: { mode: 'enforce', strategy: 'linear', search },
  parallel: { mode: 'enforce', strategy: 'parallel', search },
  curve: { mode: 'enforce' },
} satisfies Record<string, Control>;
type Contender = keyof typeof CONTROLS;

interface DemoOptions extends CommonOptions, JobOptions, Stretch {
  readonly job: string;
  readonly duration: number;
  readonly load: number;
  readonly strategy: Contender;
  readonly compare?: boolean;
  readonly out?: string;
}

interface Outcome extends Summary {
  readonly strategy: Contender;
  readonly failoverSeconds: number | null;
  readonly limitsRestored: boolean;
}

function parseShare(text: string): number {
  if (Number(text) >= 0.05 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('Give a share from 0.05 to 1.');
}

function sampleLine({ second, rate, delaySeconds, leader, hosts }: Sample): string {
  const powers = hosts.map(({ name, watts, capWatts }) => {
    const cap = capWatts === null ? 'none' : capWatts.toFixed(1);
    return `${name}${name === leader ? '*' : ' '} ${watts.toFixed(1).padStart(5)} / ${cap.padEnd(5)}`;
  });
  const figures = [
    `${String(second).padStart(4)} s`,
    `${rate.toFixed(0).padStart(7)}/s`,
    `delay ${delaySeconds.toFixed(1)} s`,
  ];
  return [...figures, ...powers].join('   ');
}

const REPORT: Record<string, (outcome: Outcome) => string> = {
  'Records offered': ({ offered }) => formatFigure(offered),
  'Processed by the end': ({ processedPercent }) => formatFigure(processedPercent, 2, '%'),
  'Mean power, modelled': ({ meanWatts }) => formatFigure(meanWatts, 1, ' W'),
  'Energy saved, modelled': ({ savedPercent }) => formatFigure(savedPercent, 1, '%'),
  'Median delay': ({ medianDelaySeconds }) => formatFigure(medianDelaySeconds, 1, ' s'),
  'Worst delay': ({ worstDelaySeconds }) => formatFigure(worstDelaySeconds, 1, ' s'),
  'Median delay, as the agents saw it': ({ medianSeenDelaySeconds }) => formatFigure(medianSeenDelaySeconds, 1, ' s'),
  'Worst delay, as the agents saw it': ({ worstSeenDelaySeconds }) => formatFigure(worstSeenDelaySeconds, 1, ' s'),
  [`Time within ${MAX_DELAY_SECONDS} s of delay`]: ({ onTimePercent }) => formatFigure(onTimePercent, 1, '%'),
  'Correlation of caps and load': ({ capLoadCorrelation }) => formatFigure(capLoadCorrelation, 2),
  'New leader after': ({ failoverSeconds }) => formatFigure(failoverSeconds, 2, ' s'),
  'Limits back afterwards': ({ limitsRestored }) => (limitsRestored ? 'yes' : 'NO'),
};

function report(outcomes: readonly Outcome[]): string {
  const columns = outcomes.map((outcome) => ({
    title: outcome.strategy,
    cell: (row: string) => REPORT[row]?.(outcome) ?? '',
    figure: true,
  }));
  return formatTable([{ title: '', cell: String }, ...columns], Object.keys(REPORT));
}

function save(dir: string, strategy: Contender, { samples, logs }: Run): void {
  fs.writeFileSync(
    path.join(dir, `${strategy}.jsonl`),
    samples.map((sample) => `${JSON.stringify(sample)}\n`).join(''),
  );
  for (const [host, log] of logs) fs.writeFileSync(path.join(dir, `${strategy}-${host}.log`), log);
}

async function demo(options: DemoOptions, setting: TestbedOptions): Promise<void> {
  const { say, signal } = setting;
  const job = REFERENCE_JOBS.find(({ name }) => name === options.job) ?? WORD_COUNT;
  if (options.kafka && job !== WORD_COUNT) {
    throw new UserError(`Only ${WORD_COUNT.name} reads from Kafka`, 'Leave out --job or --kafka');
  }
  const shape = loadShape(options, Math.round(options.duration / 1000));
  if (options.out !== undefined) makeFolder(options.out);
  const outcomes: Outcome[] = [];

  const peakRate = await Testbed.use(setting, (testbed) =>
    testbed.withJob(job, options, async (fed) => {
      say(`Measuring what ${job.name} sustains uncapped, with ${CORES_PER_HOST} cores as each host's full speed`);
      const capacity = await calibrate(testbed, fed, signal);
      say(`${capacity.peakRate.toFixed(0)} records a second; the load will peak at ${options.load} of that`);
      const rates = shape.map((share) => share * options.load * capacity.peakRate);
      for (const strategy of options.compare ? (Object.keys(CONTROLS) as Contender[]) : [options.strategy]) {
        say(`\n${strategy}: each host's modelled watts / its cap; * marks the leader`);
        const onSample = (sample: Sample): void => {
          if (sample.second % SECONDS_PER_LINE === 0) say(sampleLine(sample));
        };
        const plan = { rates, control: CONTROLS[strategy], killLeader: true, onSample, say };
        const result = await run(testbed, fed, plan, signal);
        const { samples, failoverSeconds, limitsRestored } = result;
        outcomes.push({ strategy, ...summarise(samples), failoverSeconds, limitsRestored });
        if (options.out !== undefined) save(options.out, strategy, result);
      }
      return Math.round(capacity.peakRate);
    }),
  );

  const json = { job: job.name, wattsOrigin: 'modelled', peakRate, runs: outcomes };
  console.log(options.json ? JSON.stringify(json) : `\n${report(outcomes)}`);
  if (outcomes.some(({ limitsRestored }) => !limitsRestored)) process.exitCode = 1;
}

await testbedCommand(
  'npm run demo:flink --',
  'Agents cap the three hosts of a real Flink job, and lose their leader midway.',
)
  .addOption(jobOption('--job <name>', 'the job to run').default(WORD_COUNT.name))
  .addOption(
    new Option('--shuffle <kind>', "where a one-lane job's feed sends records")
      .choices(['local', 'global'])
      .default('global'),
  )
  .option('--kafka', 'feed the job through a real Kafka broker')
  .option('--trace <file>', 'a seconds,rate CSV that shapes the load (default: a dip by half)')
  .addOption(new Option('--steady', 'hold the load at its peak').conflicts('trace'))
  .addOption(durationOption('--from <duration>', 'where to start in the trace', '0s', 0))
  .addOption(durationOption('--span <duration>', 'how much of the trace to play', '24h', 1000))
  .addOption(durationOption('--duration <duration>', 'how long playing it takes', '3m', 30_000))
  .option('--load <share>', "the load's peak, as a share of what the job sustains uncapped", parseShare, 0.7)
  .addOption(new Option('--strategy <name>', 'how caps are chosen').choices(Object.keys(CONTROLS)).default('curve'))
  .addOption(new Option('--compare', 'play the load once for each strategy').conflicts('strategy'))
  .option('--out <dir>', "keep a line of JSON for each second, and the agents' logs")
  .action((options: DemoOptions) => runUnwinding(options, (setting) => demo(options, setting)))
  .parseAsync();
