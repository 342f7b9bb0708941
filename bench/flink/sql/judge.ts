// How far behind a job truly is. It asks neither Flink nor an agent: the input's side is set against the ledger.
import { sum } from '../../../node/model/numbers.ts';
import type { LedgerEntries } from './ledger.ts';

export interface Truth {
  /** Rows, since the job began. */
  readonly offered: number;
  readonly processed: number;
  /** The age of each partition's oldest row that is not processed, or 0 if it has none. */
  readonly partitionDelaySeconds: readonly number[];
}

/** Records that the broker has acknowledged together. */
export interface Batch {
  /** The offset after the last of them. */
  readonly endOffset: number;
  readonly timestampMs: number;
}

export const trueDelaySeconds = (truth: Truth): number => Math.max(...truth.partitionDelaySeconds);

/** Flink's datagen owes a second's rows at the start of that second, and when it is behind it emits without a pause. */
export function judgeDatagen(ledger: LedgerEntries, rowsPerSecond: number, nowMs: number): Truth {
  const processed = sum(ledger.processed);
  const seconds = (nowMs - ledger.originMs) / 1000;
  return {
    // Counted evenly, or the share processed would depend on where in a burst a run ends.
    offered: Math.max(processed, Math.floor(seconds * rowsPerSecond)),
    processed,
    partitionDelaySeconds: [Math.max(0, seconds - Math.floor(processed / rowsPerSecond))],
  };
}

/** `log` has each partition's batches, the oldest first. */
export function judgeKafka({ processed }: LedgerEntries, log: readonly (readonly Batch[])[], nowMs: number): Truth {
  // The job may have a record before the producer has heard of its offset.
  const ends = log.map((batches, partition) => Math.max(batches.at(-1)?.endOffset ?? 0, processed[partition] ?? 0));
  return {
    offered: sum(ends),
    processed: sum(processed),
    partitionDelaySeconds: log.map((batches, partition) => {
      const lastDone = batches.findLastIndex(({ endOffset }) => endOffset <= (processed[partition] ?? 0));
      return (nowMs - (batches[lastDone + 1]?.timestampMs ?? nowMs)) / 1000;
    }),
  };
}
