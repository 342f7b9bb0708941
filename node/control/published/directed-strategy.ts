import { MAX_CACHE_POINTS, type Point } from '../cache.ts';
import { isPastObjective, LATE_LATENESS } from '../health.ts';
import { jobSampleOf } from '../load.ts';
import type { Directive } from '../protocol.ts';
import type { Learned, Memory, Observation, Proposal, Strategy } from '../strategy.ts';

const TRIAL_COST = 2;
/** A result replaces those for throughputs this near to its own. */
const NEAR_SHARE = 0.02;
/** Without a leader nobody else lifts a cap, so this much back pressure does. */
const ALONE_BACK_PRESSURE = 0.5;

function withPoint(points: readonly Point[], point: Point): Point[] {
  const distance = ({ throughput }: Point): number => Math.abs(throughput - point.throughput);
  const farthest = points
    .filter((old) => distance(old) > point.throughput * NEAR_SHARE)
    .sort((a, b) => distance(b) - distance(a));
  return [...farthest.slice(0, MAX_CACHE_POINTS - 1), point].sort((a, b) => a.throughput - b.throughput);
}

/** The host's half of the published strategies: it proposes what the regulator directs, and remembers the results. */
export class DirectedStrategy implements Strategy {
  #points: readonly Point[];
  /** Kept while a new leader has none to give. */
  #directive: Directive | null = null;

  constructor(memory: Memory) {
    this.#points = memory.own?.points ?? [];
  }

  plan({ directive, alone, jobs, load, health }: Observation): Proposal {
    if (directive) this.#take(directive);
    else if (health === 'late') this.#directive = null;
    const troubled = load.lateness >= LATE_LATENESS || (load.backPressure ?? 0) >= ALONE_BACK_PRESSURE;
    if (alone && (troubled || this.#directive?.provenThroughput === null)) this.#directive = null;
    if (!this.#directive) return { capWatts: null, decision: { kind: 'awaiting-search' } };
    // A search may slow a job up to its objective, and no further, whatever the leader makes of it.
    if (this.#directive.capWatts !== null && jobs.some((job) => isPastObjective(jobSampleOf(job))))
      return { capWatts: null, decision: { kind: 'past-objective' } };

    const { capWatts, reason: sentence, decision: tag, provenThroughput } = this.#directive;
    return { capWatts, decision: { kind: 'relayed', tag, sentence }, cost: provenThroughput === null ? TRIAL_COST : 1 };
  }

  learned(): Learned | null {
    return this.#points.length > 0 ? { points: [...this.#points], peakThroughput: null } : null;
  }

  #take(directive: Directive): void {
    const { capWatts: watts, provenThroughput: throughput } = directive;
    if (watts !== null && throughput !== null && throughput !== this.#directive?.provenThroughput) {
      this.#points = withPoint(this.#points, { throughput, watts });
    }
    this.#directive = directive;
  }
}
