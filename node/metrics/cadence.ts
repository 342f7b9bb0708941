// When did values refresh that carry no time of their own?
//
// A look only shows that a refresh came after the look before it. For values that refresh every 5 s and are read every
// 2 s, the looks that see a change are 4 or 6 s apart, and a rate over those times is a fifth off. But a steady period
// must fit every such bracket at once, and that narrows both the period and its phase with each refresh.
import { quantile } from '../model/numbers.ts';

const REMEMBERED = 48;
/** How far, as a share of the interval, a timer may miss its beat and still count as steady. */
const JITTER = 0.1;
/** The period counts as known once it is certain to within this share. */
const PRECISION = 0.05;

/** A refresh came after `afterMs`, and by `byMs`. */
interface Bracket {
  readonly afterMs: number;
  readonly byMs: number;
}

export type Refresh =
  /** The values are as of the look: they change at each one, or at no steady pace. */
  | { readonly kind: 'live' }
  | { readonly kind: 'periodic'; readonly atMs: number; readonly periodMs: number; readonly settled: boolean };

export class Cadence {
  readonly #intervalMs: number;
  /** Of consecutive refreshes. */
  #brackets: Bracket[] = [];
  /** From each look that saw a change to the next. These outlast a pause. */
  #gapsMs: number[] = [];

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** The usual time from one change to the next; null before the second. */
  get usualGapMs(): number | null {
    return quantile(this.#gapsMs, 0.5);
  }

  /** Refreshes may have passed uncounted. */
  interrupt(): void {
    this.#brackets = [];
  }

  /** The look at `byMs` saw a change, `gapMs` after the last one that did. The look at `afterMs` had not seen it. */
  note(bracket: Bracket, gapMs: number | null): Refresh {
    if (gapMs !== null) this.#gapsMs = [...this.#gapsMs.slice(-8), gapMs];
    this.#brackets = [...this.#brackets.slice(1 - REMEMBERED), bracket];
    return this.#isStepped() ? this.#fit() : { kind: 'live' };
  }

  /** One or two looks without a change, among many with one, are a job's hiccup and not a period. */
  #isStepped(): boolean {
    const gaps = this.#brackets.length - 1;
    const waits = this.#brackets.filter(({ afterMs }, i) => afterMs > (this.#brackets[i - 1]?.byMs ?? Infinity)).length;
    return waits > 0 && waits >= Math.min(3, gaps);
  }

  #fit(): Refresh {
    let [shortestMs, longestMs] = [0, Infinity];
    let strayMs = 0;
    const pairs = this.#brackets.flatMap((late, j) =>
      this.#brackets.slice(0, j).map((early, i) => ({
        steps: j - i,
        leastMs: late.afterMs - early.byMs,
        mostMs: late.byMs - early.afterMs,
      })),
    );
    for (const { steps, leastMs, mostMs } of pairs) {
      shortestMs = Math.max(shortestMs, leastMs / steps);
      longestMs = Math.min(longestMs, mostMs / steps);
    }
    const periodMs = (shortestMs + longestMs) / 2;
    for (const { steps, leastMs, mostMs } of pairs) {
      strayMs = Math.max(strayMs, leastMs - steps * periodMs, steps * periodMs - mostMs);
    }
    if (strayMs > JITTER * Math.max(this.#intervalMs, periodMs)) return { kind: 'live' };

    const projected = (edge: keyof Bracket): number[] =>
      this.#brackets.map((bracket, i) => bracket[edge] + (this.#brackets.length - 1 - i) * periodMs);
    const [afterMs, byMs] = [Math.max(...projected('afterMs')), Math.min(...projected('byMs'))];
    return {
      kind: 'periodic',
      atMs: Math.min((afterMs + byMs) / 2, this.#brackets.at(-1)?.byMs ?? byMs),
      periodMs,
      settled: longestMs - periodMs <= PRECISION * periodMs,
    };
  }
}
