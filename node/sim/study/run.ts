import path from 'node:path';
import { ProgressBar } from '../../runtime/progress-bar.ts';
import { print } from '../../runtime/print.ts';
import { printable } from '../../runtime/table.ts';
import { STRATEGIES } from '../../model/strategy-names.ts';
import { checkOutputFile, writeOutputFile } from '../../runtime/output-file.ts';
import { simulate } from '../simulator/simulate.ts';
import { againstNoCap } from './baseline.ts';
import { controlOf, type SimulateFlags, studyOf } from './from-flags.ts';
import { TimelineRecorder } from './recorder.ts';
import { renderReport } from './report.ts';
import { formatResults, resultOf } from './result.ts';
import { scenarioOf } from './study.ts';

/** The work of `wattmesh simulate`. */
export function runSimulations(flags: SimulateFlags): void {
  const others = flags.compare ? STRATEGIES.filter((name) => name !== flags.strategy) : [];
  const controls = [flags.strategy, ...others].map((strategy) => controlOf(flags, strategy));
  const { study, setup } = studyOf(flags);
  if (flags.html !== undefined) checkOutputFile(flags.html, [flags.trace, flags.cpu]);

  const { durationSeconds, peakRate } = study.trace;
  const progress = new ProgressBar(process.stderr);
  const runs = controls.map((control, index) => {
    const scenario = scenarioOf(study, control);
    const recorder = new TimelineRecorder(durationSeconds, peakRate / scenario.peakRate);
    const outcome = simulate({
      ...scenario,
      eachInterval(moment) {
        scenario.eachInterval?.(moment);
        if (flags.html !== undefined) recorder.record(moment);
        progress.show(control.strategy, (index + moment.seconds / durationSeconds) / controls.length);
      },
    });
    return {
      result: resultOf(control.strategy, againstNoCap(outcome, study, control), study.service !== undefined),
      timeline: recorder.timeline,
    };
  });
  progress.clear();

  const results = runs.map(({ result }) => result);
  const objective = {
    maxDelaySeconds: (flags.maxLatency ?? flags.maxDelay) / 1000,
    latencyQuantile: study.service?.quantile,
  };
  const answer = { ...results[0], durationSeconds, ...(flags.compare && { strategies: results }) };
  print(flags, answer, () => `${setup.map(printable).join('\n')}\n\n${formatResults(results, objective)}`);

  if (flags.html === undefined) return;
  writeOutputFile(flags.html, renderReport({ title: path.basename(flags.trace), setup, ...objective, runs }));
  if (!flags.json) console.log(`The charts are in ${flags.html}.`);
}
