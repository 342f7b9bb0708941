import type { Point } from '../cache.ts';

/** Loads within this factor of each other are judged together. */
const BAND = 1.12;
/** A verdict rests on this many readings while capping, and on up to this many with no cap. */
const READINGS = { capping: 120, uncapped: 16 };
/** The error of one reading, as a share. A saving of less than it over the root of their number cannot be told from none. */
const READING_ERROR = 0.03;
/** A lift this soon after a cap is a part of what capping costs. */
const CAPPING_READINGS = 8;
const REST_MS = 30 * 60_000;
const BASELINE_MS = 6 * 3_600_000;

class FadingMean implements Point {
  readings = 0;
  throughput = 0;
  watts = 0;
  atMs = 0;

  /** Past `most` readings, the older ones fade. */
  add(nowMs: number, { throughput, watts }: Point, most: number): void {
    this.readings = Math.min(most, this.readings + 1);
    this.throughput += (throughput - this.throughput) / this.readings;
    this.watts += (watts - this.watts) / this.readings;
    this.atMs = nowMs;
  }
}

interface Band {
  capping: FadingMean;
  uncapped: FadingMean;
  restUntilMs: number;
}

export interface SavingSigns {
  readonly nowMs: number;
  /** The throughput, and what the package really drew. */
  readonly drawn: Point;
  readonly capped: boolean;
  /** The smoothed arrival rate. */
  readonly rate: number;
  /** The share of the watts that is taken to follow the throughput. */
  readonly workShare: number;
}

/**
 * Holds what a host draws while it caps, catching up included, against what it draws at the same load with no cap.
 * Under a governor that follows the load, or with old figures, caps can save nothing or cost more than they save.
 */
export class SavingWatch {
  /** Why no cap should be set at the present load, if so. */
  verdict: 'measuring-saving' | 'no-saving' | null = null;
  readonly #bands = new Map<number, Band>();
  #sinceCapped = Infinity;

  update({ nowMs, drawn, capped, rate, workShare }: SavingSigns): void {
    if (rate <= 0) return;
    this.#sinceCapped = capped ? 0 : this.#sinceCapped + 1;
    const band = this.#band(nowMs, rate);
    if (!capped && Math.abs(Math.log(drawn.throughput / rate)) < Math.log(BAND))
      band.uncapped.add(nowMs, drawn, READINGS.capping);
    if (this.verdict === null && this.#sinceCapped < CAPPING_READINGS) band.capping.add(nowMs, drawn, READINGS.capping);
    this.verdict = nowMs < band.restUntilMs ? 'no-saving' : null;
    if (band.capping.readings < READINGS.capping) return;

    const saves = [...this.#bands.values()].some(({ uncapped }) => {
      if (uncapped.readings === 0 || nowMs - uncapped.atMs > BASELINE_MS) return false;
      // Another load's baseline gives a bound: power never falls as the load rises, nor faster than the load falls.
      const ratio = band.capping.throughput / uncapped.throughput;
      const baselineWatts = uncapped.watts * (uncapped === band.uncapped ? ratio ** workShare : Math.min(1, ratio));
      return 1 - band.capping.watts / baselineWatts > READING_ERROR / Math.sqrt(uncapped.readings);
    });
    if (!saves && band.uncapped.readings < READINGS.uncapped) {
      this.verdict = 'measuring-saving';
      return;
    }
    band.capping = new FadingMean();
    if (!saves) [this.verdict, band.restUntilMs] = ['no-saving', nowMs + REST_MS];
  }

  #band(nowMs: number, rate: number): Band {
    const index = Math.round(Math.log(rate) / Math.log(BAND));
    const band = this.#bands.get(index) ?? { capping: new FadingMean(), uncapped: new FadingMean(), restUntilMs: 0 };
    if (band.uncapped.readings > 0 && nowMs - band.uncapped.atMs > BASELINE_MS) band.uncapped = new FadingMean();
    this.#bands.set(index, band);
    return band;
  }
}
