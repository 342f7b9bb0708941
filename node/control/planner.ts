import type { PowerReading, Pressures, WattsOrigin } from '../model/readings.ts';
import type { HostShare } from './budget/host-share.ts';
import { sameWorkload, type CacheEntry, type WorkloadKey } from './cache.ts';
import { CacheWriter } from './cache-writer.ts';
import { CapYield } from './cap-yield.ts';
import { Floor } from './floor.ts';
import { combine, type DatedJob } from './load.ts';
import { MeterCheck } from './meter-check.ts';
import { PowerHistory, type PowerWindow } from './power-history.ts';
import { proposalWithoutJobs, Slack } from './slack/slack.ts';
import { isPressed } from './slack/strain.ts';
import {
  CAP_STEP_WATTS,
  type CapWindow,
  type Observation,
  type Proposal,
  type Strategy,
  type StrategyKind,
} from './strategy.ts';
import { TUNING } from './tuning.ts';

export interface PlannerSettings {
  readonly host: string;
  readonly cpu: string | null;
  readonly wattsOrigin: WattsOrigin;
  readonly strategy: StrategyKind;
  /** `power.floorWatts`, which replaces the learned floor. */
  readonly floorWatts: number | null;
}

/** No cap goes below this share of the original limit while all that is known of the floor may be a slip of the meter. */
const FIRST_CAP_SHARE = 1 / 3;

type Situation = Omit<Observation, 'jobs' | 'load' | 'window' | 'leastWatts'>;

interface Workload {
  readonly key: WorkloadKey;
  readonly strategy: Strategy;
  readonly writer: CacheWriter;
}

/** Feeds the strategy with matched readings, and keeps its proposals within the slack, on the hardware's steps and above the floor. */
export class Planner {
  readonly history = new PowerHistory();
  /** As committed in Raft. */
  cache: readonly CacheEntry[] = [];

  #settings: PlannerSettings;
  readonly #share: HostShare;
  readonly #meterCheck = new MeterCheck();
  readonly #yield: CapYield;
  #slack: Slack;
  #floor = new Floor();
  /** Of the interval just ended. */
  #latestWindow: CapWindow | null = null;
  #meteredMs = 0;
  #workload: Workload | null = null;
  #seenToMs = -Infinity;

  constructor(settings: PlannerSettings, share: HostShare) {
    this.#settings = settings;
    this.#share = share;
    this.#yield = new CapYield(settings.strategy.tuning ?? TUNING);
    this.#slack = new Slack(settings.strategy.tuning ?? TUNING);
  }

  get floorWatts(): number | null {
    return this.#settings.floorWatts ?? this.#floor.watts;
  }

  get floorGuessed(): boolean {
    return this.#settings.floorWatts === null && this.#floor.idleWatts === null;
  }

  /** Another strategy starts from the cache. */
  reconfigure(settings: PlannerSettings): void {
    if (settings.strategy !== this.#settings.strategy) this.restart();
    this.#settings = settings;
  }

  meter(nowMs: number, reading: PowerReading): void {
    const power = this.#meterCheck.check(reading, this.#share.standing.limitWatts);
    this.history.record(nowMs, power);
    const latest = this.history.over(this.#meteredMs, nowMs);
    if (latest) this.#yield.learn(latest);
    [this.#latestWindow, this.#meteredMs] = [this.#asCap(latest), nowMs];
    this.#floor.meter(power);
    this.#share.meter(power.watts);
  }

  plan(jobs: readonly DatedJob[], pressures: Pressures | undefined, situation: Situation): Proposal {
    const load = combine(jobs);
    const slack = this.#slack.update({ jobs, load, pressures, window: this.#latestWindow });
    if (!load)
      return slack
        ? this.#onHardware(proposalWithoutJobs(slack, situation))
        : { capWatts: null, decision: { kind: 'no-job' } };

    const window = load.toMs > this.#seenToMs ? this.#asCap(this.history.over(load.fromMs, load.toMs)) : null;
    this.#seenToMs = load.toMs;
    this.#share.learn(load, window);
    const { nowMs, capWatts, cpuBusy, health, directive, liftTest, alone } = situation;
    const leastWatts = slack?.watts ?? 0;
    const observation = {
      nowMs,
      capWatts,
      cpuBusy,
      health,
      directive,
      liftTest,
      alone,
      jobs,
      load,
      window,
      leastWatts,
    };
    const proposal = this.#strategyFor(jobs).plan(observation);
    if (proposal.saturated && window) this.#floor.saturatedAt({ throughput: load.throughput, watts: window.watts });
    const isTooLow = slack && proposal.capWatts !== null && proposal.capWatts < slack.watts;
    return this.#onHardware(isTooLow ? { ...proposal, capWatts: slack.watts, decision: slack.decision } : proposal);
  }

  /** The cap to keep while the sources are unknown. */
  planUnseen(nowMs: number, capWatts: number | null, pressures: Pressures | undefined): number | null {
    // Just after a restart of the strategy, nothing remembers whether the cap is a step that may have done harm.
    if (!this.#workload) return null;
    const { strategy } = this.#workload;
    const keptWatts = strategy.planUnseen ? strategy.planUnseen(nowMs, capWatts) : capWatts;
    return isPressed(pressures) ? null : keptWatts;
  }

  /** Called once an interval: an entry that is worth committing now, if there is one. */
  entryToWrite(capped: boolean, hosts: number): CacheEntry | null {
    if (!this.#workload) return null;
    const { key, strategy, writer } = this.#workload;
    const { host, cpu, wattsOrigin } = this.#settings;
    const stored = (): CacheEntry | undefined => this.cache.find((old) => old.host === host && sameWorkload(old, key));
    writer.noteDropped(strategy.dropped ?? 0);
    return writer.due(capped, hosts, stored, () => {
      const learned = strategy.learned();
      return learned && { host, ...key, cpu, wattsOrigin, idleWatts: this.#floor.idleWatts, ...learned };
    });
  }

  #asCap(window: PowerWindow | null): CapWindow | null {
    if (!window) return null;
    const { watts, capWatts, cpuBusy, throttled } = window;
    return {
      watts,
      capWatts,
      cpuBusy,
      throttled,
      neededWatts: this.#yield.neededWatts(window, this.#share.standing.originalWatts),
    };
  }

  #onHardware(proposal: Proposal): Proposal {
    if (proposal.capWatts === null) return proposal;
    const { boundWatts, originalWatts } = this.#share.standing;
    const firstWatts = this.floorGuessed && this.#floor.unconfirmed ? (originalWatts ?? 0) * FIRST_CAP_SHARE : 0;
    const leastWatts = Math.max(this.floorWatts ?? CAP_STEP_WATTS, firstWatts);
    const floorWatts = Math.ceil(leastWatts / CAP_STEP_WATTS) * CAP_STEP_WATTS;
    const steppedWatts = Math.round(proposal.capWatts / CAP_STEP_WATTS) * CAP_STEP_WATTS;
    // A bound holds with no lease, so a cap at or above it is no cap.
    if (Math.max(steppedWatts, floorWatts) >= (boundWatts ?? Infinity)) return { ...proposal, capWatts: null };
    if (steppedWatts < floorWatts) return { ...proposal, capWatts: floorWatts, decision: { kind: 'at-floor' } };
    return { ...proposal, capWatts: steppedWatts };
  }

  #strategyFor(jobs: readonly DatedJob[]): Strategy {
    const { host, cpu, wattsOrigin, strategy } = this.#settings;
    const key = { jobs: jobs.map(({ reading }) => reading.job).sort(), strategy: strategy.name };
    if (this.#workload && sameWorkload(this.#workload.key, key)) return this.#workload.strategy;

    // Watts from another kind of meter are on another scale.
    const known = this.cache.filter(
      (entry) => sameWorkload(entry, key) && entry.cpu === cpu && entry.wattsOrigin === wattsOrigin,
    );
    const own = known.find((entry) => entry.host === host) ?? null;
    const peers = cpu === null ? [] : known.filter((entry) => entry !== own);
    this.#floor.recall(own?.idleWatts ?? null);
    this.#workload = { key, strategy: strategy.forHost({ own, peers }), writer: new CacheWriter() };
    return this.#workload.strategy;
  }

  /** Starts the strategy anew if the cache has since brought what it lacked, as on a host that has just joined. */
  restart(): void {
    this.#workload = null;
  }

  /** Drops all that only this host's memory holds, and goes on from the cache. */
  forget(): void {
    this.#floor = new Floor();
    this.#slack = new Slack(this.#settings.strategy.tuning ?? TUNING);
    this.#share.forget();
    this.restart();
  }
}
