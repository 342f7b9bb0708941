// What keeps the host at full load during a sweep, and tells how much of it gets done.
import os from 'node:os';
import { Worker } from 'node:worker_threads';
import type { JobSources } from '../../agent/job-sources.ts';
import { combine } from '../../control/load.ts';
import type { Clock } from '../../runtime/clock.ts';

/** A job this busy is at full load. Engines never report quite 1. */
const FULL_BUSY = 0.85;

export type WorkReading =
  | {
      readonly kind: 'good';
      readonly fromMs: number;
      readonly toMs: number;
      readonly throughput: number;
      /** False only where the metrics show that the host could do more. */
      readonly flatOut: boolean;
    }
  | { readonly kind: 'unknown'; readonly reason: string };

export interface SweepWorkload {
  /** Called once an interval. */
  read(): Promise<WorkReading>;
  close(): Promise<void>;
}

/** The host's own jobs, in records a second. */
export function jobWorkload(sources: JobSources): SweepWorkload {
  return {
    async read() {
      const result = await sources.read();
      if (result.kind === 'unknown') return result;
      const load = combine(result.jobs);
      if (!load) return { kind: 'unknown', reason: 'no job has tasks on this host' };
      const flatOut = load.busy === null ? load.delaySeconds !== 0 : load.busy >= FULL_BUSY;
      return { kind: 'good', fromMs: load.fromMs, toMs: load.toMs, throughput: load.throughput, flatOut };
    },
    close: () => sources.close(),
  };
}

/** Counts words in a small table, which is nearer to a stream job than pure arithmetic is. */
const BURNER = `
const rounds = require('node:worker_threads').workerData;
const counts = new Map();
for (let state = 1; ; Atomics.add(rounds, 0, 1n)) {
  for (let i = 0; i < 1000; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const word = (state >>> 18).toString(36);
    counts.set(word, ((counts.get(word) ?? 0) + 1) & 0xffff);
  }
}`;

/** A busy thread on every core, in thousands of words a second. */
export function burnWorkload(clock: Clock): SweepWorkload {
  const rounds = new BigInt64Array(new SharedArrayBuffer(BigInt64Array.BYTES_PER_ELEMENT));
  const workers = Array.from(
    { length: os.availableParallelism() },
    () => new Worker(BURNER, { eval: true, workerData: rounds }),
  );
  let last = { atMs: clock(), rounds: 0 };
  return {
    read() {
      const [before, after] = [last, { atMs: clock(), rounds: Number(Atomics.load(rounds, 0)) }];
      last = after;
      const throughput = ((after.rounds - before.rounds) * 1000) / (after.atMs - before.atMs);
      return Promise.resolve({ kind: 'good', fromMs: before.atMs, toMs: after.atMs, throughput, flatOut: true });
    },
    async close() {
      await Promise.all(workers.map((worker) => worker.terminate()));
    },
  };
}
