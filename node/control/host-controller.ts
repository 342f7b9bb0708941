import type { ControlConfig } from '../config/control.ts';
import { lowest, type Standing } from '../model/bounds.ts';
import type { Cause } from '../model/event-kinds.ts';
import { MAX_JOBS, MAX_REASON_LENGTH } from '../model/limits.ts';
import type { PowerReading } from '../model/readings.ts';
import type { Sample } from '../model/sample.ts';
import { HostShare } from './budget/host-share.ts';
import type { CacheEntry } from './cache.ts';
import { LIFT_TEST_REASON } from './guard/guard.ts';
import { Lease } from './lease.ts';
import { jobSampleOf, type JobInput } from './load.ts';
import { Planner, type PlannerSettings } from './planner.ts';
import type { Grant, Health, Report } from './protocol.ts';
import { isHostPaused, mustStartOver, type SharedState } from './shared-state.ts';
import type { Proposal } from './strategy.ts';
import type { Window, WindowDraw } from './verify/windows.ts';

export interface HostSettings extends PlannerSettings {
  readonly control: Pick<ControlConfig, 'mode' | 'lease' | 'withoutLeader' | 'budgetWatts'>;
  /** The allowance that an earlier run saved. */
  readonly allowanceWatts?: number | null;
  /** See `Lease`. */
  readonly firstSerial: number;
}

export interface Readings {
  readonly power: PowerReading;
  /** Good only if every source is. */
  readonly sources:
    | { readonly kind: 'good'; readonly jobs: readonly JobInput[] }
    /** `jobs` are those that the host is set to read, where it knows them by name. */
    | { readonly kind: 'unknown'; readonly reason: string; readonly jobs?: readonly string[] };
  /** Why the gate cannot set a cap, or null. */
  readonly obstacle: string | null;
}

/** What the gate must do now. */
export type CapOrder =
  | { readonly kind: 'hold'; readonly capWatts: number; readonly floorWatts: number | null; readonly untilMs: number }
  | { readonly kind: 'release' };

/** A CPU this busy is saturated, whatever its engine would say. */
const SATURATED_CPU_BUSY = 0.98;

const LIFTED: Cause = { kind: 'verify', reason: 'the cap is lifted for a while, to measure the saving' };
const TESTED: Cause = { kind: 'lift', reason: LIFT_TEST_REASON };
const UNRENEWED: Cause = { kind: 'lease', reason: 'no leader with a quorum renews the lease' };

/**
 * A host's control loop. It raises its cap by itself, lowers it only with a token, and holds it only within a lease.
 * After every call, carry out `order`; under a budget or a ceiling, first `allowanceWatts`, and tell `bound` how that went.
 */
export class HostController {
  /** While it is set, the host sets caps whatever its mode, and these windows replace the leader's. */
  trial: WindowDraw | null = null;
  lastChange: Cause = { kind: 'lift', reason: 'starting' };

  #settings: HostSettings;
  readonly #lease: Lease;
  readonly #planner: Planner;
  readonly #share: HostShare;
  #paused = false;
  #pausedByName = false;
  #grant: Grant | null = null;
  #state: SharedState | null = null;
  #readings: Readings | null = null;
  #lastJobs: readonly JobInput[] = [];
  #proposal: Proposal = { capWatts: null, reason: 'starting' };
  #trialWindow: Window | null = null;
  #capWatts: number | null = null;
  #reason = 'starting';

  constructor(settings: HostSettings) {
    this.#settings = settings;
    this.#lease = new Lease(settings.control.lease, settings.firstSerial);
    this.#share = new HostShare(settings.control.budgetWatts ?? null, settings.allowanceWatts ?? null);
    this.#planner = new Planner(settings, this.#share);
  }

  get allowanceWatts(): number | null {
    return this.#share.allowanceWatts;
  }

  get floorWatts(): number | null {
    return this.#planner.floorWatts;
  }

  /** Of its jobs, as a leader last judged it. */
  get health(): Health | null {
    return this.#grant?.health ?? null;
  }

  /** Null for time that is no part of a comparison. */
  window(nowMs: number): Window | null {
    if (this.#ownBar() !== null || nowMs >= this.#lease.renewalUntilMs) return null;
    return this.trial ? this.#trialWindow : (this.#grant?.window ?? null);
  }

  /** Keeps the cap, the lease and all that has been learned, unless the new settings forbid them. */
  reconfigure(changes: Pick<HostSettings, 'control' | 'strategy' | 'floorWatts'>): void {
    this.#settings = { ...this.#settings, ...changes };
    this.#lease.durationMs = changes.control.lease;
    this.#share.fileWatts = changes.control.budgetWatts ?? null;
    this.#planner.reconfigure(this.#settings);
  }

  /** Takes up how the gate stands to the allowance and the ceilings. */
  bound(nowMs: number, standing: Standing): void {
    const moved = standing.boundWatts !== this.#share.standing.boundWatts;
    this.#share.standing = standing;
    if (moved) this.#planner.history.capChanged(nowMs, lowest(this.#capWatts, standing.boundWatts));
  }

  /** Takes up what Raft knows. */
  follow(term: number, state: SharedState): void {
    this.#lease.fence(term);
    this.#paused = state.paused;
    this.#pausedByName = isHostPaused(state, this.#settings.host);
    this.#share.budgeted = (state.budget.live?.watts ?? state.budget.watts) !== null;
    // A host that has just joined planned without the cache so far.
    if (this.#planner.cache.length === 0 && state.cache.length > 0 && !this.#grant) this.#planner.restart();
    if (this.#state && mustStartOver(this.#state, state, this.#settings.host)) this.#planner.forget();
    this.#planner.cache = state.cache;
    this.#state = state;
  }

  /** Called once an interval. Send a `report` next. */
  observe(nowMs: number, readings: Readings): void {
    const { power, sources } = readings;
    this.#readings = readings;
    this.#planner.meter(nowMs, power);
    this.#trialWindow = this.trial?.at(nowMs) ?? null;
    this.#enforceLease(nowMs);
    // The guardian has restored the limits, or the cap was above them.
    if (power.capWatts === null) this.#set(nowMs, null, { kind: 'fault', reason: this.#reason });

    if (sources.kind === 'unknown') {
      const saturated = (power.cpuBusy ?? 0) >= SATURATED_CPU_BUSY;
      const capWatts = this.#planner.planUnseen(nowMs, this.#capWatts);
      this.#proposal = { capWatts: saturated ? null : capWatts, reason: `metrics are unknown: ${sources.reason}` };
    } else {
      this.#lease.read(nowMs);
      this.#lastJobs = sources.jobs;
      const grant = nowMs < this.#lease.renewalUntilMs ? this.#grant : null;
      this.#proposal = this.#planner.plan(sources.jobs, {
        nowMs,
        capWatts: this.#capWatts,
        cpuBusy: power.cpuBusy,
        health: grant?.health ?? 'healthy',
        directive: grant?.directive ?? null,
        liftTest: grant?.liftTest ?? false,
        alone: this.#alone(nowMs),
      });
    }
    if (!this.#wantsLower() || (this.#alone(nowMs) && this.#bar(nowMs) === null)) this.#adopt(nowMs, false);
    else if (this.#capWatts === null) this.#reason = 'waiting for a token';
  }

  /** For the leader: each interval, and again at once when there is a new one. */
  report(nowMs: number): Report {
    const { capWatts, cost = 1 } = this.#proposal;
    const asks = capWatts !== null && this.#wantsLower() && this.#ownBar() === null && !this.#lifted(nowMs);
    const gain = asks ? Math.max(0, (this.#capWatts ?? this.#readings?.power.watts ?? capWatts) - capWatts) : 0;
    return {
      serial: this.#lease.request(nowMs),
      sample: this.sample(nowMs),
      lower: asks ? { capWatts, gain, cost } : null,
    };
  }

  receive(nowMs: number, grant: Grant): void {
    // A lease that has ended is not renewed: its cap needs a token again.
    this.#enforceLease(nowMs);
    const answers = this.#lease.renew(grant);
    if (answers !== 'refused') this.#share.receive(grant);
    if (answers !== 'latest') return;
    this.#grant = grant;
    if (grant.token && this.#wantsLower() && this.#bar(nowMs) === null) this.#adopt(nowMs, true);
  }

  order(nowMs: number): CapOrder {
    this.#enforceLease(nowMs);
    if (this.#capWatts === null) return { kind: 'release' };
    return { kind: 'hold', capWatts: this.#capWatts, floorWatts: this.#planner.floorWatts, untilMs: this.#untilMs };
  }

  sample(nowMs: number): Sample {
    const sources = this.#readings?.sources;
    const sample: Sample = {
      mode: this.#settings.control.mode,
      watts: this.#readings?.power.watts ?? null,
      wattsOrigin: this.#settings.wattsOrigin,
      capWatts: this.#capWatts,
      proposedWatts: this.#proposal.capWatts,
      reason: (sources?.kind === 'unknown' ? this.#proposal.reason : (this.#bar(nowMs)?.reason ?? this.#reason)).slice(
        0,
        MAX_REASON_LENGTH,
      ),
      stalled: this.#proposal.stalled ?? false,
      jobs: sources?.kind === 'good' ? sources.jobs.map(jobSampleOf) : [],
    };
    for (const job of sample.jobs) if (this.#proposal.overdueJobs?.includes(job.name)) job.partial = true;
    if (this.trial) sample.trial = true;
    if (this.#lifted(nowMs)) sample.lifted = true;
    if (this.#proposal.liftTest) sample.liftTest = true;
    if (this.#proposal.caveat) sample.caveat = this.#proposal.caveat.slice(0, MAX_REASON_LENGTH);
    if (sources?.kind === 'unknown') {
      const names = new Set([...this.#lastJobs.map(({ reading }) => reading.job), ...(sources.jobs ?? [])]);
      sample.unknownJobs = [...names].slice(0, MAX_JOBS);
    }
    return this.#share.annotate(sample, this.#planner, sources?.kind === 'good');
  }

  /** Called once an interval: an entry to propose to Raft, if one is due. `hosts` is the size of the cluster. */
  entryToWrite(hosts: number): CacheEntry | null {
    return this.#planner.entryToWrite((this.#capWatts ?? this.#share.standing.boundWatts) !== null, hosts);
  }

  get #untilMs(): number {
    return this.#settings.control.withoutLeader === 'regulate' ? this.#lease.readingUntilMs : this.#lease.untilMs;
  }

  #alone(nowMs: number): boolean {
    return this.#settings.control.withoutLeader === 'regulate' && nowMs >= this.#lease.renewalUntilMs;
  }

  #wantsLower(): boolean {
    return (this.#proposal.capWatts ?? Infinity) < (this.#capWatts ?? Infinity);
  }

  #lifted(nowMs: number): boolean {
    return (this.window(nowMs)?.lift ?? null) !== null;
  }

  /** Why caps are lifted for a while. A host that asks for a test says why itself. */
  #suspension(nowMs: number): Cause | null {
    if (this.#lifted(nowMs)) return LIFTED;
    return this.#grant?.liftTest && !this.#proposal.liftTest && nowMs < this.#lease.renewalUntilMs ? TESTED : null;
  }

  /** Why no cap may be held, whatever a leader says. */
  #ownBar(): Cause | null {
    if (this.#settings.control.mode === 'observe' && !this.trial)
      return { kind: 'mode', reason: 'control.mode is observe' };
    if (this.#pausedByName || this.#grant?.pausedByName) return { kind: 'pause', reason: 'this host is paused' };
    if (this.#paused || this.#grant?.paused) return { kind: 'pause', reason: 'the cluster is paused' };
    const obstacle = this.#readings?.obstacle;
    return obstacle ? { kind: 'fault', reason: obstacle } : null;
  }

  /** Why no cap may be held now. */
  #bar(nowMs: number): Cause | null {
    const own = this.#ownBar() ?? this.#suspension(nowMs);
    if (own !== null || nowMs < this.#untilMs) return own;
    return nowMs >= this.#lease.readingUntilMs ? { kind: 'metrics', reason: this.#proposal.reason } : UNRENEWED;
  }

  #enforceLease(nowMs: number): void {
    const bar = this.#bar(nowMs);
    if (bar !== null) this.#set(nowMs, null, bar);
  }

  #adopt(nowMs: number, tokenSpent: boolean): void {
    const { capWatts, reason } = this.#proposal;
    const lift = this.#readings?.sources.kind === 'unknown' ? 'metrics' : 'lift';
    const move = this.#capWatts === null ? 'cap' : this.#wantsLower() ? 'lower' : 'raise';
    this.#set(nowMs, capWatts, { kind: capWatts === null ? lift : move, reason, tokenSpent });
  }

  #set(nowMs: number, capWatts: number | null, cause: Cause): void {
    if (capWatts !== this.#capWatts) {
      this.#planner.history.capChanged(nowMs, lowest(capWatts, this.#share.standing.boundWatts));
      this.lastChange = cause;
    }
    this.#capWatts = capWatts;
    this.#reason = cause.reason;
  }
}
