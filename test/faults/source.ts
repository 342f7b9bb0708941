import { jobInputOf, type Readings } from '../../node/control/load.ts';
import { queueDelaySeconds } from '../../node/model/delay.ts';
import { plainIntent, type Intent } from '../../node/model/intent.ts';
import type { JobReading } from '../../node/model/readings.ts';
import type { Cpu } from './cpu.ts';
import type { Job, Totals } from './job.ts';

export const OBJECTIVE_SECONDS = 3;
const MAX_AGE_MS = 4000;
/** What a record takes with no backlog before it. */
const SERVICE_SECONDS = 0.05;

export const OBJECTIVES = {
  delay: plainIntent(OBJECTIVE_SECONDS),
  latency: { ...plainIntent(OBJECTIVE_SECONDS), maxDelaySeconds: null, maxLatencySeconds: OBJECTIVE_SECONDS },
} satisfies Record<string, Intent>;

/** `stale` repeats its last figures; `partial` misses the part that is behind; `absurd` is one wild backlog. */
export type SourceFault = 'lost' | 'stale' | 'partial' | 'no delay' | 'absurd';

/** What an engine shows of a host's job. */
export class Source {
  fault: SourceFault | null = null;
  /** Under a lower cap, the engine is too starved to answer. */
  silentBelowWatts = 0;
  /** Under a lower cap, records take longer than their objective, though the CPU has time to spare. */
  slowBelowWatts = 0;
  /** The last answer. Null if it was unknown. */
  shown: JobReading | null = null;
  /** Whether that had new figures. */
  fresh = false;
  readonly #job: Job;
  readonly #cpu: Cpu;
  readonly #objective: keyof typeof OBJECTIVES;
  #before: Totals | null = null;

  constructor(job: Job, cpu: Cpu, objective: keyof typeof OBJECTIVES) {
    [this.#job, this.#cpu, this.#objective] = [job, cpu, objective];
  }

  /** Whether the last answer had the job past its objective. */
  get showsLate(): boolean {
    return (this.shown?.latencySeconds ?? this.shown?.delaySeconds ?? 0) > OBJECTIVE_SECONDS;
  }

  /** A new agent has no earlier counters. */
  reopen(): void {
    this.#before = this.shown = null;
  }

  read(ownMs: number, clockRate: number): Readings['sources'] {
    const silent = this.fault === 'lost' || (this.#cpu.capWatts ?? Infinity) < this.silentBelowWatts;
    if (!silent && this.fault !== 'stale') this.shown = this.#measure(ownMs, clockRate);
    else if (silent || ownMs - (this.shown?.toMs ?? 0) > MAX_AGE_MS) this.shown = null;
    this.fresh = this.shown?.toMs === ownMs;
    if (this.shown === null) return { kind: 'unknown', reason: 'the engine does not answer', named: ['job'] };
    return { kind: 'good', jobs: [jobInputOf(this.shown, OBJECTIVES[this.#objective])] };
  }

  #measure(toMs: number, clockRate: number): JobReading | null {
    const [before, now] = [this.#before, this.#job.totals];
    this.#before = now;
    if (before === null || now.atMs === before.atMs) return null;
    const seconds = ((now.atMs - before.atMs) * clockRate) / 1000;
    const throughput = (now.processed - before.processed) / seconds;
    const busy = Math.min(1, (now.busyMs - before.busyMs) / (now.atMs - before.atMs));
    const seen = { job: 'job', fromMs: toMs - seconds * 1000, toMs, throughput, busy, backPressure: 0 };
    const unqueued = { ...seen, backlog: null, backlogGrowth: null, delaySeconds: null };
    if (this.fault === 'no delay') return unqueued;
    if (this.fault === 'partial') return { ...seen, backlog: 0, backlogGrowth: 0, delaySeconds: 0, partial: true };
    if (this.#objective === 'latency') {
      const slowSeconds = (this.#cpu.capWatts ?? Infinity) < this.slowBelowWatts ? OBJECTIVE_SECONDS : 0;
      return { ...unqueued, latencySeconds: SERVICE_SECONDS + slowSeconds + this.#job.delaySeconds };
    }

    if (this.fault === 'absurd') [this.fault, this.#before] = [null, { ...now, backlog: Number.MAX_VALUE }];
    const { backlog } = this.#before;
    const queue = { throughput, backlog, backlogGrowth: (backlog - before.backlog) / seconds };
    return { ...seen, ...queue, delaySeconds: queueDelaySeconds(queue) };
  }
}
