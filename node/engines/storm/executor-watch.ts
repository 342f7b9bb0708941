// Storm's UI leaves out an executor that has not reported, and repeats the last report of one that has gone silent.
import { quantile, sum } from '../../model/numbers.ts';
import type { Executor } from './storm-ui.ts';

/** Reports that may be missed before an executor is silent. */
const MISSED_REPORTS = 2;

/** An executor's id is the range of its tasks, such as `[3-5]`. */
export function tasksOf(executors: readonly Executor[]): number {
  const ranges = executors.map(({ id }) => id.match(/\d+/g)?.map(Number) ?? []);
  return sum(ranges.map(([first = 0, last = first]) => last - first + 1));
}

export class ExecutorWatch {
  /** By id: the last report, when it was first seen, and how long after the one before. */
  #reports = new Map<string, { uptimeSeconds: Executor['uptimeSeconds']; seenMs: number; gapMs: number | null }>();

  /** The id of an executor whose report is long overdue, by the pace at which they all report. */
  silentOf(executors: readonly Executor[], atMs: number): string | undefined {
    const reports = executors.map(({ id, uptimeSeconds }) => {
      const last = this.#reports.get(id);
      if (last && last.uptimeSeconds === uptimeSeconds) return [id, last] as const;
      // A step of the uptime is a whole period, whereas the first sight of a report may fall anywhere in one.
      const gapMs = 1000 * ((uptimeSeconds ?? NaN) - (last?.uptimeSeconds ?? NaN));
      return [id, { uptimeSeconds, seenMs: atMs, gapMs: gapMs > 0 ? gapMs : null }] as const;
    });
    this.#reports = new Map(reports);
    const gapsMs = reports.flatMap(([, { gapMs }]) => gapMs ?? []);
    const patienceMs = (MISSED_REPORTS + 1) * (quantile(gapsMs, 0.5) ?? Infinity);
    return reports.find(([, { seenMs }]) => atMs - seenMs > patienceMs)?.[0];
  }
}
