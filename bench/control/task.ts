// A process of its own: measures one strategy on one case, given as JSON in its argument, and prints the findings.
import type { StrategyName } from '../../node/model/strategy-names.ts';
import type { StrategyResult } from '../../node/sim/study/result.ts';
import { type Case, measure, studyOfCase } from './cases.ts';
import { tune, type Tuned } from './tune.ts';

export interface Task extends Case {
  readonly strategy: StrategyName;
}

export interface Findings extends Task {
  readonly own: StrategyResult;
  /** Null for `curve`, which has no parameters. */
  readonly best: Tuned | null;
  /** With the best parameters. */
  readonly schedutil: StrategyResult;
}

const task = JSON.parse(process.argv[2] ?? '') as Task;
const study = studyOfCase(task);
const best = task.strategy === 'curve' ? null : tune(study, task.strategy);
const findings: Findings = {
  ...task,
  own: measure(study, task.strategy),
  best,
  schedutil: measure({ ...study, governor: 'schedutil' }, task.strategy, best?.parameters),
};
console.log(JSON.stringify(findings));
