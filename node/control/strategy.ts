import type { Decision } from '../model/decision.ts';
import type { CacheEntry } from './cache.ts';
import type { DatedJob, Load } from './load.ts';
import type { PowerWindow } from './power-history.ts';
import type { Directive, Health, Report } from './protocol.ts';
import type { Tuning } from './tuning.ts';

/** RAPL's usual unit. The hardware rounds down, so a finer cap would only be lower than was meant. */
export const CAP_STEP_WATTS = 0.125;

export interface CapWindow extends PowerWindow {
  /** The least cap under which the package could have drawn its watts. See `CapYield`. */
  readonly neededWatts: number;
}

/** What a strategy knows in one interval. */
export interface Observation {
  readonly nowMs: number;
  /** In force now; null for the original limits. */
  readonly capWatts: number | null;
  /** From the kernel, for the interval just ended, however old the engine's figures are. */
  readonly cpuBusy: number | null;
  /** The newest figures of the host's jobs, each alone and as one. */
  readonly jobs: readonly DatedJob[];
  readonly load: Load;
  /** The power over the same stretch of time. Null if `load` has been seen before, or the meter failed. */
  readonly window: CapWindow | null;
  /** The lowest cap that latency and pressure allow. The planner raises any proposal to it. */
  readonly leastWatts: number;
  /** From the leader's last grant. */
  readonly health: Health;
  readonly directive: Directive | null;
  readonly liftTest: boolean;
  /** No leader watches over the job, so only proven caps may be proposed. */
  readonly alone: boolean;
}

export interface Proposal {
  /** Null for the original limits. */
  readonly capWatts: number | null;
  readonly decision: Decision;
  /** The risk of lowering to it: 1, the default, for a proven cap, and more for a trial. */
  readonly cost?: number;
  /** The present cap holds the job back by an amount that no backlog shows. */
  readonly stalled?: boolean;
  /** This interval's reading shows the most that the host can do at its power. */
  readonly saturated?: boolean;
  /** All caps of the host's jobs should be lifted, to see whether their rate jumps. */
  readonly liftTest?: boolean;
  /** What the jobs' figures lack, and the setting that would help. */
  readonly caveat?: Decision | undefined;
}

export type Learned = Pick<CacheEntry, 'points' | 'peakThroughput'>;

/** The host's half of a strategy. It serves one set of jobs, and is replaced when that changes. */
export interface Strategy {
  /** Called once an interval while the sources are good. */
  plan(observation: Observation): Proposal;
  /** Called instead while they are not: the cap to keep, never a lower one. Without it, the cap stays for its lease. */
  planUnseen?(nowMs: number, capWatts: number | null): number | null;
  learned(): Learned | null;
  /** How many points have been dropped as false. The cache must not keep those for long. */
  readonly dropped?: number;
}

/** What the cache holds for this host's jobs when its strategy starts. */
export interface Memory {
  readonly own: Learned | null;
  /** Of other hosts with the same CPU. */
  readonly peers: readonly Learned[];
}

/** The leader's half, for strategies that search centrally. It lives for one term. */
export interface Coordinator {
  /** Called once an interval with each live host's last report. Both maps are by host name. */
  direct(
    nowMs: number,
    reports: ReadonlyMap<string, Report>,
    cache: readonly CacheEntry[],
  ): ReadonlyMap<string, Directive>;
}

export interface StrategyKind {
  readonly name: string;
  /** For what the planner does under any strategy. Default: `TUNING`. */
  readonly tuning?: Tuning;
  forHost(memory: Memory): Strategy;
  forLeader?(): Coordinator;
}
