import type { Decision } from '../../model/decision.ts';
import type { Point } from '../cache.ts';
import { PROMPT_INTERVALS } from '../feedback.ts';
import { Guard, type Clearance } from '../guard/guard.ts';
import { HarmWatch } from '../guard/harm-watch.ts';
import { LATE_LATENESS } from '../health.ts';
import {
  CAP_STEP_WATTS,
  type Learned,
  type Memory,
  type Observation,
  type Proposal,
  type Strategy,
} from '../strategy.ts';
import { Demand } from './demand.ts';
import { Explorer } from './explorer.ts';
import { UnseenBacklog } from './unseen-backlog.ts';
import { Leveller } from './leveller.ts';
import { PowerModel } from './power-model.ts';
import { Saturation, type Evidence } from './saturation.ts';

type Choice = Pick<Proposal, 'capWatts' | 'decision' | 'cost'>;

/**
 * Capacity beyond demand, as a share of it. A backlog that shows absorbs noise for free; one that is hidden cannot.
 * Where nothing would ever show it, a rise in the input shows only as far as the headroom lets the throughput follow.
 */
const HEADROOM = { sighted: 0.005, blind: 0.03, unmeasured: 0.1, perStaleSecond: 0.003 };
/** Gentle while the delay is small, since catching up fast costs energy, and steep as the objective nears. */
const CATCH_UP = { linear: 0.1, cubic: 2 };
/** Trials stop at this lateness, and shorten by this share on the way there. */
const TRIAL_LATENESS = 0.12;
const TRIAL_SHORTENING = 0.66;
/** Throughput below this share of demand is being held back by some host. */
const HELD_BACK = 0.94;
/** A change of less than this share of the work's watts is not made. */
const DEAD_BAND = 0.01;
/** A drop of more than `from` of the work's watts keeps the share `kept` of itself for the next interval. */
const SOFT_LANDING = { from: 0.1, kept: 0.35, keptBlind: 0.6, averageCounts: 0.9 };
/** How much riskier than a proven cap a trial is, for each share of the cap that it takes away. */
const COST_PER_SHARE = 20;

/** Throughput this far above the rate of calm times is a burst until it has lasted. */
const BURST = 1.1;

const RELAPSE_INTERVALS = 15;
const RELAPSE_SHARE = 0.75;
/** An interval's weight in RAPL's running average, whose window is about as long. */
const AVERAGE_WEIGHT = 0.6;

function isLate({ load, health }: Observation): boolean {
  return load.lateness >= LATE_LATENESS || health === 'late';
}

/** Figures are stale if more than one interval has passed since, or if they blur several. */
function isStale({ nowMs, load }: Observation, intervalMs: number): boolean {
  return nowMs - load.toMs > intervalMs * 1.5 || load.toMs - load.fromMs > intervalMs * PROMPT_INTERVALS;
}

/**
 * The default strategy. It learns the least power at which the host sustains each throughput, and each interval sets
 * the cap for the arrival rate plus what clears the backlog in time. While the job is calm it tries a little lower.
 */
export class CurveStrategy implements Strategy {
  readonly #intervalMs: number;
  readonly #model: PowerModel;
  readonly #explorer: Explorer;
  readonly #leveller: Leveller;
  readonly #demand = new Demand();
  readonly #saturation = new Saturation();
  readonly #debt = new UnseenBacklog();
  readonly #guard: Guard;
  readonly #harm = new HarmWatch((capWatts, arrival) => {
    this.#model.refute(arrival, capWatts);
    this.#explorer.forget();
  });
  #averageWatts = 0;
  #lateMs = -Infinity;
  /** The demand when the job last had no debt to work off. */
  #calmRate = Infinity;

  constructor(intervalMs: number, { own, peers }: Memory) {
    this.#intervalMs = intervalMs;
    this.#leveller = new Leveller(intervalMs);
    this.#model = new PowerModel(own);
    this.#explorer = new Explorer(this.#model, intervalMs, peers);
    this.#guard = new Guard(intervalMs);
  }

  get dropped(): number {
    return this.#model.dropped;
  }

  learned(): Learned | null {
    return this.#model.learned;
  }

  plan(seen: Observation): Proposal {
    const clearance = this.#guard.assess(seen);
    const { arrival, lateness, feedbackMs, safeUntilMs, caveat, testing: liftTest } = clearance;
    const { nowMs, load } = seen;
    if (seen.jobs.some(({ overdue }) => overdue)) {
      // What the other jobs show still counts.
      const isBarred = isLate(seen) || load.hold !== null || clearance.refusal !== null;
      const capWatts = this.planUnseen(nowMs, seen.capWatts);
      return { capWatts: isBarred ? null : capWatts, decision: { kind: 'overdue' }, caveat };
    }
    const observation = load.delaySeconds === null ? { ...seen, load: { ...load, arrival, lateness } } : seen;

    const evidence = this.#absorb(observation, liftTest);
    const [{ rate }, { stalled }] = [this.#demand, this.#debt];
    const drawnWatts = evidence?.watts ?? this.#averageWatts;
    this.#harm.see({ nowMs, capWatts: seen.capWatts, drawnWatts, rate, arrival, feedbackMs, safeUntilMs });
    if (clearance.testFailed) this.#explorer.metLimit(nowMs, rate, true);
    if (clearance.testFailed || (isLate(observation) && seen.capWatts !== null)) this.#harm.blame(nowMs, load.arrival);
    this.#harm.backoff.trust(nowMs, feedbackMs, lateness <= TRIAL_LATENESS && !stalled);

    const { capWatts, decision, cost } = this.#bounded(nowMs, this.#choose(observation, evidence, clearance));
    return { capWatts, decision, cost, stalled, saturated: evidence?.saturated ?? false, liftTest, caveat };
  }

  planUnseen(nowMs: number, capWatts: number | null): number | null {
    return this.#harm.unseen(nowMs, capWatts);
  }

  #absorb(observation: Observation, testing: boolean): Evidence | null {
    const { nowMs, load, window, cpuBusy, health } = observation;
    const expectedRate = this.#demand.rate;
    const fell = this.#explorer.trying && load.throughput < expectedRate * HELD_BACK;
    const evidence = window && this.#saturation.weigh(load, window, fell, testing);
    // Under heat, while the job restores, or across a silence, a reading says nothing about what a cap allows.
    if (evidence && !window.throttled && !load.hold && load.fromMs >= this.#harm.silentMs)
      this.#model.learn(evidence, window.capWatts === null, load.throughput > this.#calmRate * BURST);

    const stale = isStale(observation, this.#intervalMs);
    const pinned = stale ? this.#saturation.cpuPinned(cpuBusy) : (evidence?.pinned ?? null);
    this.#debt.update({
      load,
      pinned,
      flatOut: evidence?.flatOut ?? false,
      stale,
      jobStalled: health === 'stalled',
      expectedRate,
    });
    if (evidence) this.#demand.update(this.#debt.arrival(load.arrival, expectedRate));
    if (evidence && this.#debt.boost === 0 && !testing) this.#calmRate = this.#demand.rate;
    if (evidence) this.#leveller.update(load);
    if (pinned || evidence?.saturated) this.#explorer.metLimit(nowMs, this.#demand.rate, this.#debt.blind);
    if (evidence) this.#averageWatts += (evidence.watts - this.#averageWatts) * AVERAGE_WEIGHT;
    if (isLate(observation) && observation.capWatts !== null) this.#fellBehind(nowMs);
    return evidence;
  }

  /** A job that is late again soon after its caps came back shows that the model is wrong, even if no reading does. */
  #fellBehind(nowMs: number): void {
    if (nowMs - this.#lateMs < RELAPSE_INTERVALS * this.#intervalMs) this.#model.distrust(RELAPSE_SHARE);
    this.#lateMs = nowMs;
  }

  #bounded(nowMs: number, choice: Choice): Choice {
    if (choice.capWatts === null) return choice;
    const boundWatts = this.#harm.backoff.boundWatts(nowMs, this.#demand.rate);
    if (choice.capWatts >= boundWatts) return choice;
    this.#explorer.blocked();
    return { capWatts: boundWatts, decision: { kind: 'backing-off' } };
  }

  #choose(observation: Observation, evidence: Evidence | null, { refusal, stepShare }: Clearance): Choice {
    const { load, alone } = observation;
    const lift = (decision: Decision): Choice => ({ capWatts: null, decision });
    if (load.hold) return lift({ kind: 'held', cause: load.hold });
    if (refusal !== null) {
      this.#explorer.forget();
      return lift(refusal);
    }
    if (isLate(observation)) return lift({ kind: 'late' });
    if (this.#debt.boost === Infinity) return lift({ kind: 'still-saturated' });
    // An idle CPU has nothing to save, and a cap would only meet the input when it returns.
    if (this.#demand.rate === 0) return lift({ kind: load.arrival > 0 ? 'awaiting-meter' : 'no-input' });

    const throughput = this.#aimedThroughput(observation);
    const watts = alone
      ? this.#model.provenWatts(throughput)
      : this.#model.likelyWatts(throughput, this.#explorer.trial);
    if (watts === null) {
      this.#explorer.startOver();
      return lift({ kind: 'new-load' });
    }
    if (alone) return { capWatts: watts, decision: { kind: 'following-alone' } };
    if (this.#debt.boost > 0) return { capWatts: watts, decision: { kind: 'saturated' } };
    return this.#approach(observation, evidence, { throughput, watts }, stepShare);
  }

  #aimedThroughput({ nowMs, load }: Observation): number {
    const ageSeconds = (nowMs - load.toMs) / 1000;
    const hidden = load.delaySeconds === null && load.busy === null ? HEADROOM.unmeasured : HEADROOM.blind;
    const headroom =
      (this.#debt.blind ? hidden : HEADROOM.sighted) + ageSeconds * HEADROOM.perStaleSecond + this.#model.doubt;
    const catchUp = load.lateness * CATCH_UP.linear + load.lateness ** 3 * CATCH_UP.cubic;
    const { boost, blind } = this.#debt;
    const rate = blind ? this.#demand.rate : this.#leveller.rate(this.#demand.rate, load);
    return Math.max(rate, boost > 0 && blind ? load.throughput : 0) * (1 + headroom + boost + catchUp);
  }

  /** Moves to `aim`, or past it on trial. */
  #approach(observation: Observation, evidence: Evidence | null, aim: Point, stepShare: number): Choice {
    const { nowMs, load, capWatts } = observation;
    const workWatts = this.#model.leastWorkWatts(aim);
    const excessWatts =
      evidence && !isStale(observation, this.#intervalMs)
        ? Math.max(evidence.watts, this.#averageWatts * SOFT_LANDING.averageCounts) - aim.watts
        : 0;
    const decision: Decision = { kind: load.lateness > TRIAL_LATENESS ? 'catching-up' : 'following' };
    // RAPL holds an average, so it answers a sudden drop by going lower still. A part of the drop waits an interval.
    if (excessWatts > Math.max(workWatts * SOFT_LANDING.from, 2 * CAP_STEP_WATTS))
      return {
        capWatts: aim.watts + excessWatts * (load.delaySeconds === null ? SOFT_LANDING.keptBlind : SOFT_LANDING.kept),
        decision,
      };

    const near = capWatts !== null && Math.abs(aim.watts - capWatts) < workWatts * DEAD_BAND;
    const follow = { capWatts: near ? capWatts : aim.watts, decision };
    if (!evidence || this.#explorer.awaits(load)) return follow;
    if (!this.#calm(observation, evidence)) {
      this.#explorer.pause();
      return follow;
    }
    const room = stepShare * (1 - (TRIAL_SHORTENING * load.lateness) / TRIAL_LATENESS);
    const watts = this.#explorer.next({ nowMs, evidence, aim, rate: this.#demand.rate, room });
    if (watts === null) return follow;
    return { capWatts: watts, decision: { kind: 'trying' }, cost: 1 + (1 - watts / aim.watts) * COST_PER_SHARE };
  }

  /** Whether a trial now would be safe, and would show something. */
  #calm({ load, window, health }: Observation, { pinned }: Evidence): boolean {
    const heldBack = load.throughput < this.#demand.rate * HELD_BACK;
    return (
      health === 'healthy' &&
      load.lateness <= TRIAL_LATENESS &&
      !pinned &&
      !heldBack &&
      !this.#model.wavering &&
      !window?.throttled
    );
  }
}
