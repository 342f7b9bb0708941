import fs from 'node:fs';
import path from 'node:path';
import { controlSchema } from '../../node/config/control.ts';
import { readCpuCurve } from '../../node/config/csv/cpu-curve-file.ts';
import { readTrace } from '../../node/config/csv/trace-file.ts';
import { UserError } from '../../node/model/errors.ts';
import type { StrategyName } from '../../node/model/strategy-names.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';
import { STUDY_DEFAULTS } from '../../node/sim/study/defaults.ts';
import { type StrategyResult, resultOf } from '../../node/sim/study/result.ts';
import { scenarioOf, type Study } from '../../node/sim/study/study.ts';

/** One trace on one CPU. */
export interface Case {
  readonly traceFile: string;
  readonly cpuFile: string;
  readonly durationSeconds: number;
}

/** `control.search`, as it stands in a configuration. */
export type Parameters = Readonly<Record<string, number | string>>;

export function findCases(folder: string, durationSeconds: number): Case[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
  const files = (kind: RegExp): string[] =>
    names.filter((name) => kind.test(name)).map((name) => path.join(folder, name));
  const cases = files(/^cpu_.*\.csv$/).flatMap((cpuFile) =>
    files(/^trace_.*\.csv$/).map((traceFile) => ({ traceFile, cpuFile, durationSeconds })),
  );
  if (cases.length > 0) return cases;
  throw new UserError(
    `${folder} lacks trace_*.csv or cpu_*.csv`,
    'docs/benchmarks.md#credits says where the files come from',
  );
}

export function nameOf(file: string): string {
  return path.basename(file, '.csv').replace(/^(trace|cpu)_/, '');
}

/** With the defaults of `wattmesh simulate`. */
export function studyOfCase({ traceFile, cpuFile, durationSeconds }: Case): Study {
  return { trace: readTrace(traceFile).stretch(0, durationSeconds), cpu: readCpuCurve(cpuFile) };
}

export function measure(study: Study, strategy: StrategyName, search: Parameters = {}): StrategyResult {
  return resultOf(strategy, simulate(scenarioOf(study, controlSchema.parse({ mode: 'enforce', strategy, search }))));
}

export function meetsObjective({ p99DelaySeconds }: StrategyResult): boolean {
  return p99DelaySeconds <= STUDY_DEFAULTS.maxDelaySeconds;
}
