import { type CpuCurve, speedAtWatts, wattsAtSpeed } from '../model/cpu-curve.ts';
import { clamp, sum } from '../model/numbers.ts';
import type { Meter, MeterReading } from './driver.ts';

/** What a driver that sets a speed knows about watts. It needs one of the two. */
export interface WattsKnowledge {
  readonly meter: Pick<Meter, 'averageMs'> | null;
  readonly curve: CpuCurve | null;
}

/** Power grows at most with the cube of the speed, and the loop is stable while gain times exponent is under 2. */
const GAIN = 0.5;
/** So near the cap, a step to the next frequency would only overshoot the other way. */
const DEAD_BAND = 0.015;
/** One reading, which may be a spike, moves the speed by no more than this factor. */
const LARGEST_STEP = 1.25;
/** An interval that is as long as the meter's average may end a little early. */
const NEARLY = 0.9;

/**
 * Turns a cap in watts into a share of full speed. With a meter it does what RAPL does, only slower: it seeks the
 * highest speed whose mean power fits. Without one, it takes the speed at which the curve meets the cap.
 */
export class Pace {
  readonly #metered: boolean;
  readonly #curve: CpuCurve | null;
  readonly #slowest: number;
  readonly #averageMs: number;
  #speed = 1;
  #capWatts: number | null = null;
  #lastWatts: number | null = null;
  #observedAtMs: number | null = null;
  /** The caps of the intervals since the last correction. */
  #span = { ms: 0, intervals: 0, capsWatts: 0 };

  constructor({ meter, curve }: WattsKnowledge, slowest: number) {
    this.#metered = meter !== null;
    this.#averageMs = meter?.averageMs ?? 0;
    this.#curve = curve;
    this.#slowest = slowest;
  }

  /** `presentSpeed` is where it starts if it takes over a cap, as after a CPU has come or gone. */
  observe({ watts, nowMs }: MeterReading, capWatts: number | null, presentSpeed: () => number): void {
    if (this.#observedAtMs === null && capWatts !== null && this.#capWatts === null)
      [this.#speed, this.#capWatts] = [presentSpeed(), capWatts];
    const { ms, intervals, capsWatts } = this.#span;
    const span = {
      ms: ms + nowMs - (this.#observedAtMs ?? nowMs),
      intervals: intervals + 1,
      capsWatts: capsWatts + (capWatts ?? 0),
    };
    // Until the meter's average lies wholly after the last correction, it would have us make that one again.
    const early = capWatts !== null && span.ms < this.#averageMs * NEARLY;
    [this.#observedAtMs, this.#span] = [nowMs, early ? span : { ms: 0, intervals: 0, capsWatts: 0 }];
    if (watts) this.#lastWatts = sum(watts);
    if (capWatts === null) [this.#speed, this.#capWatts] = [1, null];
    if (!watts || capWatts === null || early) return;
    const excess = sum(watts) / (span.capsWatts / span.intervals);
    if (Math.abs(excess - 1) >= DEAD_BAND) this.#scale(clamp(excess ** -GAIN, 1 / LARGEST_STEP, LARGEST_STEP));
  }

  /** Null if the cap is more than the CPU can draw. */
  speedFor(capWatts: number): number | null {
    const curve = this.#curve;
    if (curve && !this.#metered) return capWatts >= wattsAtSpeed(curve, 1) ? null : this.#onCurve(curve, capWatts);
    const fromWatts = this.#capWatts ?? this.#lastWatts ?? capWatts;
    this.#capWatts = capWatts;
    // Without a curve, a raise errs high and a cut errs high too: the job must not wait for the loop to settle.
    const guess = (capWatts / fromWatts) ** (capWatts > fromWatts ? 2 : GAIN);
    this.#scale(curve ? this.#onCurve(curve, capWatts) / this.#onCurve(curve, fromWatts) : guess);
    return this.#speed;
  }

  /** The cap in force at `speed`, which is above the one asked for if the CPU goes no slower. */
  capAt(speed: number, askedWatts: number): number {
    return this.#curve && !this.#metered ? Math.max(askedWatts, wattsAtSpeed(this.#curve, speed)) : askedWatts;
  }

  #onCurve(curve: CpuCurve, watts: number): number {
    return Math.max(this.#slowest, speedAtWatts(curve, watts));
  }

  #scale(factor: number): void {
    this.#speed = clamp(this.#speed * factor, this.#slowest, 1);
  }
}
