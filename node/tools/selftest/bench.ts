import type { Clock } from '../../runtime/clock.ts';
import type { LimitChange } from './limit-files.ts';
import { failed, passed, type SelftestStepName, type StepFinding } from './result.ts';

/** A frequency limit shows only some time after it is written. */
export const SHOW_MS = 5000;

/** What every step works with. */
export interface SelftestBench {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** Waits between two looks at the files. It is not cut short by `signal`. */
  readonly glance: () => Promise<void>;
  /** The files that now differ from how they were found. */
  readonly changes: () => LimitChange[];
  readonly record: (name: SelftestStepName, finding: StepFinding) => void;
}

/** Whether `condition` came true in time. */
export async function within(ms: number, bench: SelftestBench, condition: () => boolean): Promise<boolean> {
  const untilMs = bench.clock() + ms;
  while (!condition()) {
    if (bench.clock() >= untilMs) return false;
    await bench.glance();
  }
  return true;
}

export async function compareFiles(bench: SelftestBench): Promise<StepFinding> {
  if (await within(SHOW_MS, bench, () => bench.changes().length === 0)) return passed('every file is as it was found');
  return { ...failed('some files are not as they were found'), changes: bench.changes() };
}
