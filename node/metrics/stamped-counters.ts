// Readings from counters whose samples say when they were true.
import { sum } from '../model/numbers.ts';
import type { Log } from '../runtime/log.ts';
import { differs, flawOf, RESET, type SeriesKey, type SeriesSnapshot } from './counters.ts';
import { Latest } from './latest.ts';
import { type StampedPoint, type StampedPoints, snapshotOf, staleByAge } from './points.ts';
import { SamplePace } from './sample-pace.ts';
import { SeriesMeter } from './series-meter.ts';
import { type SourceResult, unknown } from './source.ts';

const STALE = 'no newer sample has come';

interface StampedLook {
  readonly points: StampedPoints;
  /** Those of the points that were fresh. */
  readonly snapshot: SeriesSnapshot;
}

interface PointPair {
  readonly from: StampedPoint;
  readonly to: StampedPoint;
}

/** The samples at both ends, of each series that is fresh at both. */
function stepsOf(key: SeriesKey, start: StampedLook, end: StampedLook): PointPair[] {
  return [...(end.snapshot[key]?.keys() ?? [])].flatMap((name) => {
    const [from, to] = [start.points[key]?.get(name), end.points[key]?.get(name)];
    return from && to && start.snapshot[key]?.has(name) ? { from, to } : [];
  });
}

const lengthMsOf = ({ from, to }: PointPair): number => to.stampMs - from.stampMs;
const meanOf = (values: number[]): number => sum(values) / values.length;

/** Fresh samples of values that have frozen. */
function isFrozen(before: SeriesSnapshot, after: SeriesSnapshot): boolean {
  const keys = ['processed', 'backlog', 'heartbeat'] as const;
  return Boolean(before.heartbeat?.size) && !keys.some((key) => differs(before[key], after[key]));
}

export class StampedCounters {
  readonly #maxAgeMs: number;
  readonly #leastWindowMs: number;
  readonly #latest: Latest;
  readonly #meter: SeriesMeter;
  readonly #pace: SamplePace;
  #start: StampedLook | undefined;
  #awaitsBacklog = false;

  constructor(job: string, maxAgeMs: number, leastWindowMs = 1, log?: Log) {
    this.#maxAgeMs = maxAgeMs;
    this.#leastWindowMs = leastWindowMs;
    this.#latest = new Latest(maxAgeMs);
    this.#meter = new SeriesMeter(job, maxAgeMs, log);
    this.#pace = new SamplePace(maxAgeMs);
  }

  /** `processed` has moved on, and the next reading lacks only a new sample of `backlog`. */
  get awaitsBacklog(): boolean {
    return this.#awaitsBacklog;
  }

  /** `wallMs` is the time on the samples' clock when ours showed `atMs`. Without it, a sample is as old as its first sight. */
  observe(points: StampedPoints, atMs: number, wallMs?: number): SourceResult {
    this.#pace.note(points, atMs);
    const byAge = staleByAge(wallMs ?? -Infinity, this.#maxAgeMs);
    const snapshot = snapshotOf(points, (point, key, name) =>
      Math.max(byAge(point, key, name), this.#pace.overdueMs(key, name)),
    );
    this.#awaitsBacklog = false;
    const flaw = flawOf(snapshot);
    if (flaw !== undefined) return unknown(flaw);

    const [start, end] = [this.#start, { points, snapshot }];
    const steps = (start ? stepsOf('processed', start, end) : []).filter((step) => this.#goesOn(step));
    if (!start || steps.length === 0) {
      this.#start = end;
      this.#meter.restart();
      this.#latest.set(start ? RESET : 'waiting for a second sample');
    } else if (steps.every((step) => this.#isWhole(step))) {
      // A reading is no fresher than its backlog.
      this.#awaitsBacklog = stepsOf('backlog', start, end).some((step) => lengthMsOf(step) === 0);
      if (!this.#awaitsBacklog && !isFrozen(start.snapshot, snapshot)) {
        const ageMs = wallMs === undefined ? 0 : Math.max(0, wallMs - meanOf(steps.map(({ to }) => to.stampMs)));
        this.#close(start, end, atMs - ageMs, meanOf(steps.map(lengthMsOf)));
      }
    }
    return this.#latest.at(atMs, points.heartbeat ? `${STALE}, or \`heartbeat\` stands still` : STALE);
  }

  /** False if the series' clock has stepped. */
  #goesOn(step: PointPair): boolean {
    return lengthMsOf(step) >= 0 && lengthMsOf(step) <= 2 * this.#maxAgeMs;
  }

  /** A sum that has the new samples of only some of its series gives no true rate. */
  #isWhole({ from, to }: PointPair): boolean {
    return (to.oldestMs ?? to.stampMs) - (from.newestMs ?? from.stampMs) >= this.#leastWindowMs;
  }

  #close(start: StampedLook, end: StampedLook, toMs: number, lengthMs: number): void {
    const secondsOf = (key: SeriesKey, name: string): number => {
      const [from, to] = [start.points[key]?.get(name), end.points[key]?.get(name)];
      return from && to && this.#goesOn({ from, to }) ? lengthMsOf({ from, to }) / 1000 : NaN;
    };
    const window = { fromMs: toMs - lengthMs, toMs };
    this.#latest.set(this.#meter.between(start.snapshot, end.snapshot, window, secondsOf) ?? RESET);
    this.#start = end;
  }
}
