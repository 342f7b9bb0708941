// Turns the tallies of one layout into readings, whether they come from the REST API or from the reporter.
import type { SourceContext } from '../../metrics/source.ts';
import { latestDelaySeconds } from '../../model/delay.ts';
import { sum } from '../../model/numbers.ts';
import type { JobReading } from '../../model/readings.ts';
import { Buffers } from './buffers.ts';
import { Dating } from './dating.ts';
import { HostLoad } from './host-load.ts';
import type { GraphVertex } from './layout.ts';
import { compare, type Rates, type TaskRates } from './rates.ts';
import { SourceDelay, type SourceWait } from './source-delay.ts';
import type { JobTallies } from './tallies.ts';

export interface TallyContext extends Pick<SourceContext, 'clock' | 'capped'> {
  readonly maxAgeMs: number;
}

/** Where no source shows its backlog, a shorter wait must not pass for the job's delay. */
const TELLING_SECONDS = 1;
const NEARLY_FULL = 0.9;

function highestKnown(shares: readonly number[]): number | null {
  const known = shares.filter(Number.isFinite);
  return known.length > 0 ? Math.max(...known) : null;
}

/** A task that tells no busy time may be the busiest, so beside it only a full one says how busy the host is. */
function busiestOf(tasks: readonly TaskRates[]): number | null {
  const highest = highestKnown(tasks.map(({ busy }) => busy));
  const isHidden = tasks.some(({ busy, rate }) => Number.isNaN(busy) && rate > 0);
  return isHidden && (highest ?? 0) < NEARLY_FULL ? null : highest;
}

function delayOf(
  waits: readonly SourceWait[],
  bufferedSeconds: number,
): Pick<JobReading, 'delaySeconds' | 'partial' | 'hold'> {
  const seconds = (latestDelaySeconds(waits.map((wait) => wait.seconds)) ?? 0) + bufferedSeconds;
  const shown = waits.filter(({ backlog }) => backlog !== null).length;
  const delaySeconds = shown > 0 || seconds >= TELLING_SECONDS ? seconds : null;
  return {
    delaySeconds,
    ...(delaySeconds !== null && (shown === 0 || shown < waits.length) && { partial: true }),
    ...(waits.some(({ hasLostFigure }) => hasLostFigure) && { hold: "a source's pendingRecords has vanished" }),
  };
}

export class TallyMeter {
  /** Its owner shows it the remote clock at each look. */
  readonly dating = new Dating();
  reading: JobReading | undefined;

  readonly #context: TallyContext;
  readonly #job: string;
  readonly #graph: readonly GraphVertex[];
  readonly #load = new HostLoad();
  #sources: SourceDelay[] = [];
  #buffers: Buffers | undefined;
  #last: { readonly remoteMs: number; readonly tallies: JobTallies } | undefined;
  #cappedAtMs = -Infinity;

  constructor(context: TallyContext, job: string, graph: readonly GraphVertex[]) {
    this.#context = context;
    this.#job = job;
    this.#graph = graph;
  }

  /** To be called every interval, since a window can span many. */
  noteCap(): void {
    if (this.#context.capped?.()) this.#cappedAtMs = this.#context.clock();
  }

  /** NaN before the first tallies. */
  windowUntil(remoteMs: number): number {
    return remoteMs - (this.#last?.remoteMs ?? NaN);
  }

  /** False if counters were reset or are missing. Tallies of the same time as the last take their place. */
  next(tallies: JobTallies, remoteMs: number): boolean {
    const windowMs = this.windowUntil(remoteMs);
    const comparison = this.#last && windowMs !== 0 ? compare(this.#last.tallies, tallies, windowMs) : undefined;
    if (comparison?.kind === 'early') return true;
    this.#last = { remoteMs, tallies };
    if (comparison?.kind === 'reset') [this.reading, this.#sources] = [undefined, []];
    // The first answer is from whenever anybody last asked, which may be hours ago.
    if (comparison?.kind === 'rates' && windowMs > 0 && windowMs <= this.#context.maxAgeMs) {
      this.reading = this.#read(comparison.rates, remoteMs, windowMs);
    } else {
      // Queues are dated from one reading to the next, so they start again after any gap.
      this.#buffers = undefined;
    }
    return comparison?.kind !== 'reset';
  }

  #read(rates: Rates, remoteMs: number, windowMs: number): JobReading {
    const { tasks, stages, sources, jobThroughput } = rates;
    const toMs = Math.min(this.#context.clock(), this.dating.localMs(remoteMs));
    const [fromMs, seconds] = [toMs - windowMs, windowMs / 1000];
    const waits = sources.flatMap((span, index) => {
      const wait = (this.#sources[index] ??= new SourceDelay()).next(span, remoteMs, this.#cappedAtMs >= fromMs);
      // A subtask that was given no partition has no figures, and needs none.
      return span.after.records === 0 && wait.backlog === null ? [] : { ...wait, isInSum: span.after.isInSum };
    });
    const backlogs = waits.flatMap(({ backlog, isInSum }) => (backlog && !isInSum ? backlog : []));
    const total = {
      records: sum(backlogs.map(({ records }) => records)),
      growth: sum(backlogs.map(({ growth }) => growth)),
    };
    const bufferedSeconds = (this.#buffers ??= new Buffers(this.#graph)).next(tasks, stages, seconds);
    return {
      job: this.#job,
      fromMs,
      toMs,
      ...this.#load.next(rates, seconds, backlogs.length > 0 ? total : null, bufferedSeconds),
      ...delayOf(waits, bufferedSeconds),
      jobThroughput,
      busy: busiestOf(tasks),
      backPressure: highestKnown(tasks.map(({ backPressure }) => backPressure)),
    };
  }
}
