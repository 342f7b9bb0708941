// A reading that takes its delay from a consumer group is only as fresh as the group's last commit. So a faster
// source's readings are pooled into windows that end with the group's, and the reading's age is that of its delay.
import type { JobReading } from '../../model/readings.ts';

function pool(earlier: JobReading, later: JobReading): JobReading {
  const [earlierMs, laterMs] = [earlier.toMs - earlier.fromMs, later.toMs - Math.max(later.fromMs, earlier.toMs)];
  const mean = (a: number, b: number): number => (a * earlierMs + b * laterMs) / (earlierMs + laterMs);
  const meanIfKnown = (a: number | null, b: number | null): number | null =>
    a === null || b === null ? b : mean(a, b);
  return {
    ...later,
    fromMs: earlier.fromMs,
    throughput: mean(earlier.throughput, later.throughput),
    busy: meanIfKnown(earlier.busy, later.busy),
    backPressure: meanIfKnown(earlier.backPressure, later.backPressure),
  };
}

export class PooledReadings {
  #given: { reading: JobReading; groupToMs: number } | undefined;
  #pending: JobReading | undefined;

  next(own: JobReading, groupToMs: number): JobReading {
    const pending = this.#pending;
    if (own.toMs > ((pending ?? this.#given?.reading)?.toMs ?? -Infinity)) {
      this.#pending = pending && own.fromMs <= pending.toMs ? pool(pending, own) : own;
    }
    if (this.#pending && groupToMs !== this.#given?.groupToMs) {
      this.#given = { reading: this.#pending, groupToMs };
      this.#pending = undefined;
    }
    return {
      ...(this.#given?.reading ?? own),
      ...(own.hold !== undefined && { hold: own.hold, warmingUp: own.warmingUp }),
    };
  }
}
