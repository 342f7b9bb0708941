// Readings from counters that carry no time of their own.
//
// A counter that stands still means one of three things: its next refresh is not due yet, the input has stopped, or it
// has frozen while the job goes on. The first shows in the counter's own rhythm. The other two look alike, so a
// throughput of 0 needs a witness: another series that still moves, or a CPU that has gone quiet.
import { Cadence } from './cadence.ts';
import {
  differs,
  flawOf,
  RESET,
  type SeriesSnapshot,
  totalIncrease,
  TRICKLE_RECORDS,
  type TimeWindow,
} from './counters.ts';
import { Latest } from './latest.ts';
import { SeriesMeter } from './series-meter.ts';
import { type SourceContext, type SourceResult, unknown } from './source.ts';

const IDLE_CPU = 0.05;
/** A look dates a change to within an interval, so a window of this many is exact to 5%. */
const LONG_WINDOW_INTERVALS = 20;
/** A look is badly dated if it may be off by this share of an interval. */
const VAGUE_SHARE = 0.05;
const FROZEN = 'the counters have stopped moving; if the job may be idle, set `heartbeat`';
const LEARNING = 'still learning how often the counters refresh';

interface PolledLook {
  readonly snapshot: SeriesSnapshot;
  readonly atMs: number;
}

type Context = Pick<SourceContext, 'job' | 'intervalMs' | 'cpuBusy'> & Partial<Pick<SourceContext, 'log'>>;

export class PolledCounters {
  readonly #context: Context;
  readonly #maxAgeMs: number;
  readonly #cadence: Cadence;
  readonly #latest: Latest;
  readonly #meter: SeriesMeter;
  #previous: PolledLook | undefined;
  /** Where the next window starts. */
  #start: PolledLook | undefined;
  /** The recent looks that saw a change, oldest first, with no stop in between. */
  #changes: PolledLook[] = [];
  /** The first look, or the first after a reset: values of unknown age. */
  #firstMs = 0;
  /** The last look at which `processed` had moved. */
  #movedMs: number | null = null;
  /** The last look at which another series had moved while `processed` had not. */
  #witnessedMs = -Infinity;
  #cpuBusyAtWork = 0;
  #wasVague = false;
  /** Set while the throughput is 0: `presumed` if no other series has moved either. */
  #stop: 'witnessed' | 'presumed' | null = null;

  constructor(context: Context, maxAgeMs: number) {
    this.#context = context;
    this.#maxAgeMs = maxAgeMs;
    this.#cadence = new Cadence(context.intervalMs);
    this.#latest = new Latest(maxAgeMs);
    this.#meter = new SeriesMeter(context.job, maxAgeMs, context.log);
  }

  /** Takes the values seen at `atMs`, give or take `slackMs`. */
  observe(snapshot: SeriesSnapshot, atMs: number, slackMs = 0): SourceResult {
    // A badly dated look would read as a surge and then a slump. The next one spans both, unless all are so slow.
    const vague = slackMs > this.#context.intervalMs * VAGUE_SHARE;
    const skipped = vague && !this.#wasVague && this.#movedMs !== null;
    this.#wasVague = vague;
    if (skipped) return this.#latest.at(atMs, FROZEN);

    const flaw = flawOf(snapshot);
    if (flaw !== undefined) return unknown(flaw);
    const [look, previous, start] = [{ snapshot, atMs }, this.#previous, this.#start];
    this.#previous = look;
    const records = start ? totalIncrease(start.snapshot.processed, snapshot.processed) : null;

    if (!previous || !start || atMs - previous.atMs > this.#maxAgeMs) this.#restart(look, 'waiting for a second look');
    else if (records === null) this.#restart(look, RESET);
    else if (records > 0) this.#moved(start, previous, look, records);
    else this.#stood(start, previous, look);
    return this.#latest.at(atMs, FROZEN);
  }

  #restart(look: PolledLook, reason: string): void {
    this.#start = look;
    this.#firstMs = look.atMs;
    this.#movedMs = null;
    this.#changes = [];
    this.#stop = null;
    this.#cadence.interrupt();
    this.#meter.restart();
    this.#latest.set(reason);
  }

  #moved(start: PolledLook, previous: PolledLook, look: PolledLook, records: number): void {
    const { intervalMs } = this.#context;
    const { usualGapMs } = this.#cadence;
    const stepMs = usualGapMs !== null && usualGapMs > 1.5 * intervalMs ? usualGapMs : null;
    const missedLooks = look.atMs - previous.atMs > Math.max(1.5 * intervalMs, (stepMs ?? 0) - intervalMs);
    if (this.#stop !== null || missedLooks) {
      this.#cadence.interrupt();
      this.#changes = [];
    }
    const learning = records < TRICKLE_RECORDS ? undefined : LEARNING;
    const gapMs = this.#movedMs === null || missedLooks ? null : look.atMs - this.#movedMs;
    const refresh = this.#cadence.note({ afterMs: previous.atMs, byMs: look.atMs }, gapMs);

    if (refresh.kind === 'periodic') {
      const window = { fromMs: refresh.atMs - refresh.periodMs, toMs: refresh.atMs };
      this.#publish(start, look, window, refresh.settled ? undefined : learning);
    } else if (this.#movedMs === null || this.#stop === 'presumed' || (missedLooks && stepMs !== null)) {
      // The values at the start may have been of any age, and a rate from them a burst.
      this.#latest.set('waiting for the counters to move again');
    } else if (this.#stop === 'witnessed' && stepMs !== null) {
      // The records came in over a whole period, not since the last look.
      this.#publish(start, look, { fromMs: look.atMs - stepMs, toMs: look.atMs }, learning);
    } else if (stepMs !== null) {
      // With no steady period to go by, only a long window is exact.
      const early = this.#changes.findLast(({ atMs }) => look.atMs - atMs >= LONG_WINDOW_INTERVALS * intervalMs);
      const from = early ?? this.#changes[0] ?? start;
      this.#publish(from, look, { fromMs: from.atMs, toMs: look.atMs }, early ? undefined : learning);
    } else {
      this.#publish(start, look, { fromMs: start.atMs, toMs: look.atMs });
    }
    this.#changes = [...this.#changes.slice(-LONG_WINDOW_INTERVALS), look];
    this.#start = look;
    this.#movedMs = look.atMs;
    this.#stop = null;
    this.#cpuBusyAtWork = this.#context.cpuBusy?.() ?? 0;
  }

  #stood(start: PolledLook, previous: PolledLook, look: PolledLook): void {
    // `processed` itself can differ only in a series that is new or was reset.
    const others = ['processed', 'backlog', 'busy', 'backPressure', 'heartbeat'] as const;
    if (others.some((key) => differs(previous.snapshot[key], look.snapshot[key]))) this.#witnessedMs = look.atMs;

    const { usualGapMs } = this.#cadence;
    const stillSinceMs = this.#movedMs ?? this.#firstMs;
    const patienceMs = usualGapMs === null ? this.#maxAgeMs : 1.25 * usualGapMs + this.#context.intervalMs / 2;
    if (look.atMs - stillSinceMs <= patienceMs) return;

    const witnessed = this.#witnessedMs > start.atMs;
    if (!witnessed && !this.#seemsIdle(look.atMs - Math.max(stillSinceMs, this.#witnessedMs))) {
      if (look.atMs - start.atMs > this.#maxAgeMs) this.#latest.set(FROZEN);
      return;
    }
    const unconfirmed = look.atMs - this.#witnessedMs > this.#maxAgeMs || this.#witnessedMs < stillSinceMs;
    this.#publish(start, look, { fromMs: start.atMs, toMs: look.atMs }, unconfirmed ? FROZEN : undefined);
    this.#start = look;
    this.#stop = unconfirmed ? 'presumed' : 'witnessed';
  }

  /** Where the CPU's load is not known, the benefit of the doubt lasts for `maxAge`. */
  #seemsIdle(silentMs: number): boolean {
    const cpuBusy = this.#context.cpuBusy?.() ?? null;
    if (cpuBusy !== null) return cpuBusy <= Math.max(IDLE_CPU, this.#cpuBusyAtWork / 2);
    if (silentMs > this.#maxAgeMs) this.#latest.set(FROZEN);
    return silentMs <= this.#maxAgeMs;
  }

  #publish(start: PolledLook, end: PolledLook, window: TimeWindow, hold?: string): void {
    const reading = this.#meter.between(start.snapshot, end.snapshot, window);
    this.#latest.set(reading ? { ...(hold !== undefined && { hold }), ...reading } : RESET);
  }
}
