import { wattsAt, type Point } from '../cache.ts';
import { coversStep, type Load } from '../load.ts';
import { CAP_STEP_WATTS, type Learned } from '../strategy.ts';
import type { Tuning } from '../tuning.ts';
import type { PowerModel } from './power-model.ts';
import type { Evidence } from './saturation.ts';

/** However often a host meets the same limit, it looks again after this many rests. */
const MOST_RESTS = 16;

export interface Opening {
  readonly nowMs: number;
  readonly evidence: Evidence;
  /** What the package drew, if it had no cap. */
  readonly uncappedWatts: number | null;
  /** The throughput aimed at, and the cap that the model wants for it. */
  readonly aim: Point;
  readonly rate: number;
  /** The share of a full step that the job's delay, and the age of its figures, leave room for. */
  readonly room: number;
}

/**
 * Tries caps below the proven ones. Steps are shares of the watts that go into work. They are long while a lower cap
 * visibly slows the CPU with room to spare, and shortest just after the host has met its limit; each that holds makes
 * the next one longer. A host that meets the same limit again rests for longer each time, so a steady load has a
 * steady cap.
 */
export class Explorer {
  readonly #model: PowerModel;
  readonly #intervalMs: number;
  readonly #tuning: Tuning;
  #peers: readonly Learned[];
  #step: number;
  #trial: Point | null = null;
  #triedMs: number | null = null;
  #limitRate = 0;
  #rests = 0;
  #restUntilMs = 0;
  #previous: (Point & { speed: number }) | null = null;
  /** No reading has shown yet what a cap yields on this host. */
  #untried: boolean;

  constructor(model: PowerModel, intervalMs: number, peers: readonly Learned[], tuning: Tuning) {
    [this.#model, this.#intervalMs, this.#tuning] = [model, intervalMs, tuning];
    this.#untried = model.learned === null;
    this.#peers = this.#untried ? peers : [];
    this.#step = this.#untried ? tuning.firstStep : tuning.shortestStep;
  }

  /** The last cap tried, until the host is pinned. While another host holds the job back, nothing proves or refutes it. */
  get trial(): Point | null {
    return this.#trial;
  }

  get trying(): boolean {
    return this.#triedMs !== null;
  }

  /** Whether the figures say nothing of the last step yet. */
  awaits(load: Load): boolean {
    return this.#triedMs !== null && !coversStep(load, this.#triedMs);
  }

  metLimit(nowMs: number, rate: number, blind: boolean): void {
    const { notable, restIntervals, blindRestIntervals, shortestStep } = this.#tuning;
    this.#rests = Math.abs(this.#limitRate / rate - 1) < notable / 2 ? Math.min(MOST_RESTS, this.#rests + 1) : 1;
    this.#restUntilMs =
      nowMs + Math.max(this.#rests * restIntervals, blind ? blindRestIntervals : 0) * this.#intervalMs;
    this.#limitRate = rate;
    this.#step = shortestStep;
    this.forget();
  }

  /** Drops whatever is not proven. */
  forget(): void {
    this.#peers = [];
    this.#trial = this.#triedMs = null;
  }

  /** No cap below `watts` may be set. When that ends, the next step is no leap. */
  blocked(watts: number): void {
    this.#step = Math.min(this.#step, this.#tuning.blindStep);
    this.#peers = [];
    if (this.#trial) this.#trial = { ...this.#trial, watts: Math.max(watts, this.#trial.watts) };
  }

  pause(): void {
    this.#triedMs = null;
  }

  /** The cap to try, or null while resting. */
  next(opening: Opening): number | null {
    const { nowMs, uncappedWatts, aim, rate } = opening;
    const distance = Math.abs(this.#limitRate / rate - 1);
    if (nowMs < this.#restUntilMs && distance < this.#tuning.notable) {
      this.pause();
      return null;
    }
    // The first cap is what the package draws. Exact firmware shows itself by changing nothing.
    if (this.#untried && uncappedWatts !== null) {
      const watts = uncappedWatts - this.#model.workWatts(aim) * this.#tuning.blindStep * opening.room;
      this.#trial = { throughput: aim.throughput, watts: Math.min(aim.watts, watts) };
    } else {
      this.#trial = {
        throughput: aim.throughput,
        watts: aim.watts - this.#stepWatts(opening, distance),
      };
    }
    this.#triedMs = nowMs;
    return this.#trial.watts;
  }

  /** `distance` is from the load at which the host last met its limit, as a share. */
  #stepWatts({ evidence, aim, rate, room }: Opening, distance: number): number {
    const isNew = distance > this.#tuning.reach;
    const { shortestStep, nearLimitStep, blindStep, firstStep, stepGrowth, shareOfSlack, freeStep, notable } =
      this.#tuning;
    const workWatts = this.#model.workWatts(aim);
    if (this.trying && !this.#untried)
      this.#step = Math.min(distance < notable ? nearLimitStep : blindStep, this.#step * stepGrowth);
    this.#untried = false;
    const slackWatts = this.#slackWatts(evidence, rate);
    const busy = evidence.busy ?? 1;
    const isFree = evidence.throughput / busy > (this.#model.peakThroughput ?? Infinity) * (1 - notable);
    const slackStep = Math.max(
      isFree ? freeStep * (1 - busy) : 0,
      isNew ? Math.min(firstStep / 2, (shareOfSlack * slackWatts) / workWatts) : 0,
    );
    // A host that is nearly always busy has little to spare.
    const step = Math.min(
      Math.max(this.#step, slackStep),
      Math.max(shortestStep, 1 - (evidence.busy ?? 1 - blindStep)),
    );
    const towardPeers = (aim.watts - this.#borrowedWatts(aim.throughput)) / 2;
    // On a small CPU at low load, a share of the work can be less than the hardware's step.
    return Math.max(workWatts * step, isNew ? CAP_STEP_WATTS : 0, towardPeers) * room;
  }

  /** The watts still to spare, if the CPU goes on slowing as it did on the last step. Convexity makes this too many. */
  #slackWatts({ throughput, watts, busy }: Evidence, rate: number): number {
    const [before, now] = [this.#previous, { throughput, watts, speed: throughput / (busy ?? 1) }];
    this.#previous = now;
    if (!before || busy === null || before.speed <= now.speed) return 0;
    const [workWatts, loadChange] = [this.#model.workWatts(now), throughput / before.throughput - 1];
    const fallWatts = before.watts + workWatts * loadChange - watts;
    const { notable } = this.#tuning;
    if (Math.abs(loadChange) > notable || fallWatts <= workWatts * notable) return 0;
    return (fallWatts / (before.speed - now.speed)) * (now.speed - Math.max(rate, throughput));
  }

  /** The most that any peer needs at a somewhat higher share of its peak. */
  #borrowedWatts(throughput: number): number {
    const load = (throughput * (1 + this.#tuning.notable)) / (this.#model.peakThroughput ?? 0);
    const known = this.#peers.flatMap(({ points, peakThroughput }) => {
      const watts = peakThroughput === null ? null : wattsAt(points, load * peakThroughput);
      // Below its lowest point, a peer's curve says nothing.
      return watts === null || watts === points[0]?.watts ? [] : [watts];
    });
    return known.length > 0 ? Math.max(...known) : Infinity;
  }
}
