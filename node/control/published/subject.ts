import type { Decision } from '../../model/decision.ts';
import type { Sample } from '../../model/sample.ts';
import { sentenceOf } from '../../model/sentences.ts';
import type { Point } from '../cache.ts';
import { CAP_STEP_WATTS } from '../strategy.ts';
import type { Directive } from '../protocol.ts';

/** Two measurements of one load differ by about this much, and the cache should serve both. */
const SAME_LOAD_SHARE = 0.01;

function directiveOf(capWatts: number | null, decision: Decision, provenThroughput: number | null = null): Directive {
  return { capWatts, reason: sentenceOf(decision), decision: decision.kind, provenThroughput };
}

/** One host as the regulator sees it: its newest sample, and where its search stands. */
export class Subject {
  sample: Sample;
  directive: Directive;
  /** The lowest cap at which the throughput has held. */
  heldWatts = 0;
  finished = false;
  /** It has gone, has no input or takes no cap, so no search waits for it. */
  excused = false;

  readonly #marginWatts: number;
  #baselineThroughput = 0;
  #atFloor = false;

  /** A host that is capped already keeps its cap, so that a new leader moves none. */
  constructor(sample: Sample, cached: readonly Point[], marginWatts: number) {
    this.sample = sample;
    this.#marginWatts = marginWatts;
    const { capWatts } = sample;
    const proven = cached.find(({ watts }) => Math.abs(watts - (capWatts ?? 0)) < CAP_STEP_WATTS);
    this.finished = proven !== undefined;
    this.directive = directiveOf(capWatts, { kind: 'measuring-baseline' }, proven?.throughput);
  }

  /** The cap under trial: the one asked for, or the host's floor if that is higher. */
  get triedWatts(): number {
    return Math.max(this.directive.capWatts ?? 0, this.sample.proposedWatts ?? 0);
  }

  /** It has lifted the cap by itself, for its job's sake. */
  get retreated(): boolean {
    return this.sample.decision === 'past-objective';
  }

  /** A cap reads back as the hardware has rounded it, and one above the original limits as none. */
  get inForce(): boolean {
    const { capWatts, proposedWatts, watts } = this.sample;
    if (this.excused || proposedWatts === null) return this.excused || !this.retreated;
    return capWatts === null ? proposedWatts > (watts ?? 0) : capWatts <= proposedWatts + CAP_STEP_WATTS;
  }

  lift(cause: string): void {
    this.finished = this.excused = false;
    this.directive = directiveOf(null, { kind: 'search-restarted', cause });
  }

  /** Starts from the present power, or from the nearest cached cap at or above the present throughput. */
  begin(throughput: number, watts: number | null, cached: readonly Point[]): void {
    const nearest = cached.find((point) => point.throughput >= throughput * (1 - SAME_LOAD_SHARE));
    this.#baselineThroughput = throughput;
    this.#atFloor = false;
    this.excused = watts === null || throughput === 0 || this.sample.mode === 'observe';
    this.heldWatts = Math.min(watts ?? 0, nearest?.watts ?? Infinity);
    if (nearest && !this.excused) this.directive = directiveOf(nearest.watts, { kind: 'starting-from-cache' });
  }

  canGoLower(byWatts: number): boolean {
    return !this.excused && !this.#atFloor && this.heldWatts > byWatts;
  }

  try(capWatts: number): void {
    this.directive = directiveOf(capWatts, { kind: 'trying' });
  }

  confirm(): void {
    this.#atFloor = this.triedWatts > (this.directive.capWatts ?? 0) + CAP_STEP_WATTS;
    this.heldWatts = this.triedWatts;
  }

  putBack(): void {
    this.directive = directiveOf(this.heldWatts + this.#marginWatts, { kind: 'put-back' });
  }

  finish(): void {
    this.finished = true;
    if (this.excused) this.directive = directiveOf(null, { kind: 'left-out' });
    else
      this.directive = directiveOf(
        this.heldWatts + this.#marginWatts,
        { kind: 'search-settled' },
        this.#baselineThroughput,
      );
  }
}
