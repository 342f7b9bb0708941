// npm run bench:control -- DATA_FOLDER: every strategy against the ideal, on every trace and CPU in the folder.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Command } from 'commander';
import { jsonOption } from '../../node/cli/options.ts';
import { durationMs, valueOption, wholeNumber } from '../../node/cli/values.ts';
import { messageOf } from '../../node/model/errors.ts';
import { STRATEGIES } from '../../node/model/strategy-names.ts';
import { checkOutputFile, writeOutputFile } from '../../node/runtime/output-file.ts';
import { findCases, nameOf, studyOfCase } from './cases.ts';
import { drawChart } from './chart.ts';
import { formatRough } from './rough.ts';
import { contenders, formatTables } from './tables.ts';
import type { Findings, Task } from './task.ts';

const TASK_FILE = fileURLToPath(new URL('task.ts', import.meta.url));
const KEPT_DIR = fileURLToPath(new URL('../../.cache/bench-control', import.meta.url));

interface Options {
  readonly duration: number;
  readonly jobs: number;
  readonly resume?: boolean;
  readonly rough?: boolean;
  readonly svg?: string;
  readonly json?: boolean;
}

async function perform(task: Task, { resume }: Options): Promise<Findings> {
  const name = [task.strategy, nameOf(task.cpuFile), nameOf(task.traceFile), task.durationSeconds].join('-');
  const kept = path.join(KEPT_DIR, `${name}.json`);
  if (!resume || !fs.existsSync(kept)) {
    const { stdout } = await promisify(execFile)(process.execPath, [
      ...process.execArgv,
      TASK_FILE,
      JSON.stringify(task),
    ]);
    fs.writeFileSync(kept, stdout);
  }
  return JSON.parse(fs.readFileSync(kept, 'utf8')) as Findings;
}

async function bench(folder: string, options: Options): Promise<void> {
  const cases = findCases(folder, options.duration / 1000);
  // A bad file should end the run now, and not minutes in.
  cases.forEach(studyOfCase);
  if (options.rough) {
    console.log(formatRough(cases, console.error));
    return;
  }
  if (options.svg !== undefined) checkOutputFile(options.svg, []);
  fs.mkdirSync(KEPT_DIR, { recursive: true });

  const tasks = cases.flatMap((each) => STRATEGIES.map((strategy) => ({ ...each, strategy })));
  const findings: Findings[] = [];
  const queue = tasks.entries();
  let done = 0;
  const work = async (): Promise<void> => {
    for (const [index, task] of queue) {
      findings[index] = await perform(task, options);
      console.error(
        `${++done} of ${tasks.length}: ${task.strategy}, ${nameOf(task.traceFile)} on ${nameOf(task.cpuFile)}`,
      );
    }
  };
  await Promise.all(Array.from({ length: options.jobs }, work));

  console.log(options.json ? JSON.stringify(findings, null, 2) : formatTables(findings));
  if (options.svg !== undefined) writeOutputFile(options.svg, drawChart(contenders(findings)));
}

await new Command('npm run bench:control --')
  .argument('<folder>', 'holds trace_*.csv and cpu_*.csv')
  .addOption(valueOption('--duration <time>', 'how much of each trace', durationMs(60_000, 7 * 86_400_000), '24h'))
  .option('--jobs <count>', 'processes at once', wholeNumber(1, 256), os.availableParallelism())
  .option('--resume', 'keep what an earlier run left in .cache/bench-control')
  .option('--rough', 'instead, the default strategy on rough hosts, services and neighbours')
  .option('--svg <file>', 'also draw the chart')
  .addOption(jsonOption())
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
