import { clamp } from '../../model/numbers.ts';
import { wattsAt, type Point } from '../cache.ts';
import { coversStep, type Load } from '../load.ts';
import { CAP_STEP_WATTS, type Learned } from '../strategy.ts';
import type { PowerModel } from './power-model.ts';
import type { Evidence } from './saturation.ts';

/** Steps, as shares of the watts that go into work. Only visible slack allows one longer than `longestBlind`. */
const STEP = { shortest: 0.003, longestNearLimit: 0.012, longestBlind: 0.04, longest: 0.22, first: 0.45, growth: 1.6 };
/** A host that is nearly always busy has little to spare, so its idle share bounds the step too. */
const STEP_PER_IDLE = 1.3;
/** The slack is overestimated, and RAPL undershoots a step, so a step takes only this share of it. */
const SHARE_OF_SLACK = 0.33;
/** Two readings show the slack if their throughputs are this close, and watts and speed have fallen by this much. */
const COMPARABLE = { throughput: 0.1, watts: 0.06, speed: 0.002 };
const REST_INTERVALS = { shortest: 4, longest: 80, blind: 30 };
const UNKNOWN_BUSY = 0.9;
/** A peer's curve is read above the host's own load, and each step goes only a part of the way to it. */
const PEER = { caution: 1.05, shareOfStep: 0.6 };
/** Within this share of the rate at which the host was last pinned, its limit counts as known. */
const SAME_RATE = 0.08;
/** Beyond this share of it, nothing is known, and long steps are worth their risk. */
const NEW_RATE = 0.5;

export interface Opening {
  readonly nowMs: number;
  readonly evidence: Evidence;
  /** The throughput aimed at, and the watts that the model wants for it. */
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
  #peers: readonly Learned[];
  #step: number;
  #trial: Point | null = null;
  #triedMs: number | null = null;
  #limitRate = 0;
  #restIntervals = 0;
  #restUntilMs = 0;
  #previous: (Point & { speed: number }) | null = null;

  constructor(model: PowerModel, intervalMs: number, peers: readonly Learned[]) {
    this.#model = model;
    this.#intervalMs = intervalMs;
    this.#peers = model.learned ? [] : peers;
    this.#step = model.learned ? STEP.shortest : STEP.first;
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
    const again = Math.abs(this.#limitRate / rate - 1) < SAME_RATE / 2;
    this.#restIntervals = again
      ? Math.min(REST_INTERVALS.longest, this.#restIntervals + REST_INTERVALS.shortest)
      : REST_INTERVALS.shortest;
    this.#restUntilMs = nowMs + Math.max(this.#restIntervals, blind ? REST_INTERVALS.blind : 0) * this.#intervalMs;
    this.#limitRate = rate;
    this.#step = STEP.shortest;
    this.forget();
  }

  /** Drops whatever is not proven. */
  forget(): void {
    this.#peers = [];
    this.#trial = this.#triedMs = null;
  }

  /** Something forbids a lower cap. When that ends, the next step is no leap. */
  blocked(): void {
    this.#step = Math.min(this.#step, STEP.longestBlind);
    this.forget();
  }

  /** The load has left what the model knows. */
  startOver(): void {
    this.#step = Math.max(this.#step, STEP.longestBlind);
  }

  pause(): void {
    this.#triedMs = null;
  }

  /** The cap to try, or null while resting. */
  next(opening: Opening): number | null {
    const { nowMs, evidence, aim, rate, room } = opening;
    const distance = Math.abs(this.#limitRate / rate - 1);
    if (nowMs < this.#restUntilMs && distance < SAME_RATE) {
      this.pause();
      return null;
    }
    const workWatts = this.#model.leastWorkWatts(aim);
    const busy = evidence.busy ?? UNKNOWN_BUSY;
    const speed = evidence.throughput / busy;
    const longest = distance < SAME_RATE ? STEP.longestNearLimit : STEP.longestBlind;
    if (this.trying) this.#step = Math.min(longest, this.#step * STEP.growth);
    const slackWatts = distance > NEW_RATE ? this.#slackWatts(evidence, speed, rate, workWatts) : null;
    if (slackWatts !== null) this.#step = clamp((SHARE_OF_SLACK * slackWatts) / workWatts, STEP.shortest, STEP.longest);
    this.#previous = { throughput: evidence.throughput, watts: evidence.watts, speed };

    const step = Math.min(this.#step, Math.max(STEP.shortest, (1 - busy) * STEP_PER_IDLE)) * room;
    // On a small CPU at low load, a share of the work can be less than the hardware's step.
    const stepWatts = Math.max(workWatts * step, distance > NEW_RATE ? CAP_STEP_WATTS * room : 0);
    const towardPeers = (aim.watts - this.#borrowedWatts(aim.throughput)) * PEER.shareOfStep * room;
    const watts = aim.watts - Math.max(stepWatts, towardPeers);
    this.#trial = { throughput: aim.throughput, watts };
    this.#triedMs = nowMs;
    return watts;
  }

  /** The watts still to spare, if the CPU goes on slowing as it did on the last step. Convexity makes this too many. */
  #slackWatts(now: Point, speed: number, rate: number, workWatts: number): number | null {
    const before = this.#previous;
    if (!before || Math.abs(before.throughput / now.throughput - 1) > COMPARABLE.throughput) return null;
    const forLoad = this.#model.ampleWorkWatts(now) * (now.throughput / before.throughput - 1);
    const fallWatts = before.watts + forLoad - now.watts;
    if (fallWatts <= workWatts * COMPARABLE.watts || before.speed <= speed * (1 + COMPARABLE.speed)) return null;
    return (fallWatts / (before.speed - speed)) * (speed - Math.max(rate, now.throughput));
  }

  /** The most that any peer needs at the same share of its peak. */
  #borrowedWatts(throughput: number): number {
    const load = (throughput * PEER.caution) / (this.#model.peakThroughput ?? 0);
    const known = this.#peers.flatMap(({ points, peakThroughput }) => {
      const watts = peakThroughput === null ? null : wattsAt(points, load * peakThroughput);
      // Below its lowest point, a peer's curve says nothing.
      return watts === null || watts === points[0]?.watts ? [] : [watts];
    });
    return known.length > 0 ? Math.max(...known) : Infinity;
  }
}
