/** All in feedback times. A step is under suspicion for this long, or for up to the longer time while the job is uneasy. */
const SUSPECT = { least: 2, most: 10 };
/** After this long without harm at the bound, it moves halfway to the cap that did harm. */
const PROBATION = 8;
/** The time for which harm is remembered doubles whenever it is done again. */
const MEMORY = { first: 60, longest: 3600 };
/** Halving stops when the bound is within this share of the harmful cap. */
const RESOLUTION = 0.03;
/** The bound holds whole down to this share of the load at which the harm was done, and falls with it below. */
const SAME_LOAD = 0.9;

/** A way down from a limit under which the job was seen to do well. */
export interface Step {
  /** Null for the original limits. */
  readonly fromCapWatts: number | null;
  /** That cap, or what the host drew without one. */
  readonly fromWatts: number;
  readonly toWatts: number;
}

interface Limit {
  readonly untilMs: number;
  readonly capWatts: number | null;
  readonly watts: number;
}

interface Setback {
  readonly harmfulWatts: number;
  readonly rate: number;
  readonly memoryFeedbacks: number;
  readonly untilMs: number;
  boundWatts: number;
  boundSinceMs: number;
}

/** Knows which steps down are too recent to be trusted, and keeps caps away from one that did harm. */
export class Backoff {
  /** The recent limits that no later one has matched, so the highest is the first. */
  #limits: Limit[] = [];
  #setback: Setback | null = null;
  /** One at a lower load, of which a later one says nothing. */
  #lighter: Setback | null = null;

  /** The steps that would be to blame for harm that shows now, as one; null if the cap has not fallen lately. */
  get step(): Step | null {
    const [from, to] = [this.#limits[0], this.#limits.at(-1)];
    if (!from || !to || from === to || to.capWatts === null) return null;
    return { fromCapWatts: from.capWatts, fromWatts: from.watts, toWatts: to.capWatts };
  }

  /** Called once an interval, with the limit that was in force in it. */
  note(nowMs: number, capWatts: number | null, drawnWatts: number): void {
    while ((this.#limits.at(-1)?.capWatts ?? Infinity) <= (capWatts ?? Infinity) && this.#limits.length > 0)
      this.#limits.pop();
    this.#limits.push({ untilMs: nowMs, capWatts, watts: capWatts ?? drawnWatts });
  }

  /** The job's figures have shown no harm so far. `calm` says that they show no sign of any to come, either. */
  trust(nowMs: number, feedbackMs: number, calm: boolean): void {
    const sinceMs = nowMs - feedbackMs * (calm ? SUSPECT.least : SUSPECT.most);
    while (this.#limits.length > 1 && (this.#limits[0]?.untilMs ?? Infinity) < sinceMs) this.#limits.shift();

    const setback = this.#setback;
    if (!setback) return;
    const isTested = calm && (this.#limits.at(-1)?.capWatts ?? Infinity) <= setback.boundWatts * (1 + RESOLUTION);
    if (isTested && nowMs - setback.boundSinceMs < PROBATION * feedbackMs) return;
    setback.boundSinceMs = nowMs;
    if (isTested && setback.boundWatts > setback.harmfulWatts * (1 + RESOLUTION))
      setback.boundWatts = (setback.boundWatts + setback.harmfulWatts) / 2;
  }

  /** `step` did harm at `rate` records a second. */
  remember(step: Step, rate: number, nowMs: number, feedbackMs: number): void {
    const last = this.#setback;
    // A source that fails now and then, whatever the cap, is no reason to remember for longer.
    const isAgain =
      last &&
      nowMs < last.untilMs + last.memoryFeedbacks * feedbackMs &&
      Math.abs(rate / last.rate - 1) < 1 - SAME_LOAD;
    const memoryFeedbacks = isAgain ? Math.min(MEMORY.longest, last.memoryFeedbacks * 2) : MEMORY.first;
    if (last && nowMs < last.untilMs && last.rate < rate * SAME_LOAD) this.#lighter = last;
    this.#setback = {
      harmfulWatts: step.toWatts,
      rate,
      memoryFeedbacks,
      untilMs: nowMs + memoryFeedbacks * feedbackMs,
      boundWatts: Math.max(step.fromWatts, step.toWatts * (1 + RESOLUTION)),
      boundSinceMs: nowMs,
    };
  }

  /** The lowest cap to set for `rate`; 0 if no harm is remembered. */
  boundWatts(nowMs: number, rate: number): number {
    const boundOf = (setback: Setback | null): number =>
      setback && nowMs < setback.untilMs ? setback.boundWatts * Math.min(1, rate / (setback.rate * SAME_LOAD) || 1) : 0;
    return Math.max(boundOf(this.#setback), boundOf(this.#lighter));
  }
}
