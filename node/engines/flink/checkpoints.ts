import { quantile, round } from '../../model/numbers.ts';
import type { Metrics } from './client.ts';

export const CHECKPOINT_METRICS = [
  'numberOfCompletedCheckpoints',
  'numberOfFailedCheckpoints',
  'numberOfInProgressCheckpoints',
  'lastCheckpointDuration',
];

/** A job whose checkpoints stay slow for this many has a new normal. */
const KEPT = 40;
const SLOW_FACTOR = 2;
/** Short checkpoints vary by more than any factor, and harm nothing. */
const SLOW_MARGIN_MS = 2000;

const inSeconds = (ms: number): string => `${round(ms / 1000, 1)} s`;

/** A job that keeps up with its input can still be too slow to checkpoint, and Flink restarts it for that. */
export class CheckpointWatch {
  readonly #durationsMs: number[] = [];
  #completed = NaN;
  #failed = NaN;
  #lastFailed = false;
  #runningSinceMs: number | null = null;
  #hold: string | undefined;

  /** Why no cap should be lowered, if so. */
  get hold(): string | undefined {
    return this.#hold;
  }

  observe(metrics: Metrics, nowMs: number): void {
    const [completed = NaN, failed = NaN, running = 0, lastMs = NaN] = CHECKPOINT_METRICS.map((name) =>
      metrics.get(name),
    );
    if (completed !== this.#completed && lastMs >= 0) {
      if (this.#durationsMs.push(lastMs) > KEPT) this.#durationsMs.shift();
      this.#lastFailed = false;
    }
    if (failed > this.#failed) this.#lastFailed = true;
    if (running === 0 || completed !== this.#completed || failed !== this.#failed) this.#runningSinceMs = null;
    if (running > 0) this.#runningSinceMs ??= nowMs;
    [this.#completed, this.#failed] = [completed, failed];
    this.#hold = this.#judge(Math.max(lastMs, nowMs - (this.#runningSinceMs ?? nowMs)));
  }

  #judge(latestMs: number): string | undefined {
    if (this.#lastFailed) return "the job's last checkpoint failed";
    const usualMs = quantile(this.#durationsMs, 0.25);
    if (usualMs === null || !(latestMs > Math.max(usualMs * SLOW_FACTOR, usualMs + SLOW_MARGIN_MS))) return undefined;
    return `the job's checkpoints have slowed from ${inSeconds(usualMs)} to ${inSeconds(latestMs)}`;
  }
}
