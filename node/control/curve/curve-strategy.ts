import type { Decision } from '../../model/decision.ts';
import type { Point } from '../cache.ts';
import { capBinds } from '../cap-yield.ts';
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
import type { Tuning } from '../tuning.ts';
import { Demand } from './demand.ts';
import { Explorer } from './explorer.ts';
import { Leveller } from './leveller.ts';
import { PowerModel } from './power-model.ts';
import { Rhythm } from './rhythm.ts';
import { Saturation, type Evidence } from './saturation.ts';
import { SavingWatch } from './saving-watch.ts';
import { UnseenBacklog } from './unseen-backlog.ts';

type Choice = Pick<Proposal, 'capWatts' | 'decision' | 'cost'>;

function isLate({ load, health }: Observation): boolean {
  return load.lateness >= LATE_LATENESS || health === 'late';
}

/** Figures are stale if more than one interval has passed since, or if they blur several. */
function isStale({ nowMs, load }: Observation, intervalMs: number): boolean {
  return nowMs - load.toMs > intervalMs * 1.5 || load.toMs - load.fromMs > intervalMs * PROMPT_INTERVALS;
}

/**
 * The default strategy. It learns the least cap under which the host sustains each throughput, and each interval sets
 * the cap for the arrival rate plus what clears the backlog in time. While the job is calm it tries a little lower.
 */
export class CurveStrategy implements Strategy {
  readonly #intervalMs: number;
  readonly #tuning: Tuning;
  readonly #model: PowerModel;
  readonly #explorer: Explorer;
  readonly #leveller: Leveller;
  readonly #demand: Demand;
  readonly #saturation: Saturation;
  readonly #debt: UnseenBacklog;
  readonly #rhythm: Rhythm;
  readonly #saving = new SavingWatch();
  readonly #guard: Guard;
  readonly #harm = new HarmWatch((capWatts, arrival) => {
    this.#model.refute(arrival, capWatts);
    this.#explorer.forget();
  });
  /** The cap that the last reading needed. */
  #neededWatts = 0;
  /** The demand when the job last had no debt to work off. */
  #calmRate = Infinity;

  constructor(intervalMs: number, { own, peers }: Memory, tuning: Tuning) {
    [this.#intervalMs, this.#tuning] = [intervalMs, tuning];
    this.#model = new PowerModel(own, tuning);
    this.#explorer = new Explorer(this.#model, intervalMs, peers, tuning);
    this.#leveller = new Leveller(intervalMs, tuning);
    this.#demand = new Demand(tuning);
    this.#saturation = new Saturation(tuning);
    this.#debt = new UnseenBacklog(tuning);
    this.#rhythm = new Rhythm(tuning);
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

    this.#watch(observation);
    const evidence = this.#rhythm.inBurst ? null : this.#absorb(observation, liftTest);
    const [{ rate }, { stalled }, drawnWatts] = [this.#demand, this.#debt, this.#neededWatts];
    this.#harm.see({ nowMs, capWatts: seen.capWatts, drawnWatts, rate, arrival, feedbackMs, safeUntilMs });
    if (clearance.testFailed) this.#explorer.metLimit(nowMs, rate, true);
    // A burst that makes the job late gets more power next time. The cap between bursts is not to blame.
    const isHarmed = isLate(observation) && seen.capWatts !== null && !this.#rhythm.inBurst;
    if (clearance.testFailed || isHarmed) this.#harm.blame(nowMs, load.arrival);
    this.#harm.backoff.trust(nowMs, feedbackMs, lateness <= this.#tuning.trialLateness && !stalled);

    const { capWatts, decision, cost } = this.#bounded(seen, this.#choose(observation, evidence, clearance));
    return { capWatts, decision, cost, stalled, saturated: evidence?.saturated ?? false, liftTest, caveat };
  }

  planUnseen(nowMs: number, capWatts: number | null): number | null {
    return this.#harm.unseen(nowMs, capWatts);
  }

  /** What every new reading counts for, whether or not it says anything about the cap. */
  #watch({ nowMs, load, window }: Observation): void {
    if (!window) return;
    const rate = this.#demand.rate || load.arrival;
    this.#rhythm.update(load, rate);
    const workShare = this.#model.workWatts({ throughput: rate, watts: 1 });
    const drawn = { throughput: load.throughput, watts: window.watts };
    this.#saving.update({ nowMs, drawn, capped: window.capWatts !== null, rate, workShare });
  }

  #absorb(observation: Observation, testing: boolean): Evidence | null {
    const { nowMs, load, window, cpuBusy, health } = observation;
    const expectedRate = this.#demand.rate;
    const fell = this.#explorer.trying && this.#isHeldBack(observation);
    const evidence = window && this.#saturation.weigh(load, window, fell, testing);
    const burst = load.throughput > this.#calmRate * (1 + this.#tuning.notable);
    // Under heat, while the job restores, or across a silence, a reading says nothing about what a cap allows.
    if (evidence && !window.throttled && !load.hold && load.fromMs >= this.#harm.silentMs)
      this.#model.learn(evidence, window.capWatts === null, burst);

    const stale = isStale(observation, this.#intervalMs);
    const pinned = stale ? this.#saturation.cpuPinned(cpuBusy) : (evidence?.pinned ?? null);
    const capped = observation.capWatts !== null && (!window || capBinds(window.neededWatts, observation.capWatts));
    this.#debt.update({ load, pinned, stale, jobStalled: health === 'stalled', capped, expectedRate });
    if (evidence) {
      this.#demand.update(this.#debt.arrival(load.arrival, expectedRate));
      if (this.#debt.boost === 0 && !testing) this.#calmRate = this.#demand.rate;
      this.#leveller.update(load);
      this.#neededWatts = evidence.watts;
    }
    if (pinned || evidence?.saturated) this.#explorer.metLimit(nowMs, this.#demand.rate, this.#debt.blind);
    return evidence;
  }

  /** Some host lets less through than has been arriving. */
  #isHeldBack({ load }: Observation, share = this.#tuning.notable): boolean {
    return load.throughput < this.#demand.rate * (1 - share);
  }

  #bounded({ nowMs, leastWatts }: Observation, choice: Choice): Choice {
    if (choice.capWatts === null) return choice;
    const boundWatts = this.#harm.backoff.boundWatts(nowMs, this.#demand.rate);
    if (choice.capWatts < Math.max(boundWatts, leastWatts)) this.#explorer.blocked(Math.max(boundWatts, leastWatts));
    return choice.capWatts >= boundWatts ? choice : { capWatts: boundWatts, decision: { kind: 'backing-off' } };
  }

  #choose(observation: Observation, evidence: Evidence | null, { refusal, stepShare }: Clearance): Choice {
    const { nowMs, load, alone } = observation;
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
    if (this.#saving.verdict) return lift({ kind: this.#saving.verdict });

    const burst = this.#rhythm.boost(nowMs + this.#intervalMs);
    const throughput = this.#aimedThroughput(observation) * burst;
    const watts = alone
      ? this.#model.provenWatts(throughput)
      : this.#model.likelyWatts(throughput, this.#explorer.trial);
    if (burst > 1) return { capWatts: watts, decision: { kind: 'burst-due' } };
    if (watts === null) return lift({ kind: 'new-load' });
    if (alone) return { capWatts: watts, decision: { kind: 'following-alone' } };
    if (this.#debt.boost > 0) return { capWatts: watts, decision: { kind: 'saturated' } };
    return this.#approach(observation, evidence, { throughput, watts }, stepShare);
  }

  #aimedThroughput({ nowMs, load }: Observation): number {
    const { blindHeadroom, unmeasuredHeadroom, catchUpLinear, catchUpCubic } = this.#tuning;
    const { boost, blind } = this.#debt;
    // A backlog that shows absorbs noise for free. Where nothing would ever show one, a rise in the input shows only
    // as far as the headroom lets the throughput follow.
    const hidden = load.delaySeconds === null && load.busy === null ? unmeasuredHeadroom : blindHeadroom;
    // Gentle while the delay is small, since catching up fast costs energy, and steep as the objective nears.
    const lateness = this.#rhythm.unexpectedLateness(load);
    const catchUp = lateness * catchUpLinear + lateness ** 3 * catchUpCubic + this.#rhythm.catchUp(nowMs, load);
    const rate = blind ? this.#demand.rate : this.#leveller.rate(this.#demand.rate, load);
    return Math.max(rate, boost > 0 ? load.throughput : 0) * (1 + (blind ? hidden : 0) + boost + catchUp);
  }

  /** Moves to `aim`, or past it on trial. */
  #approach(observation: Observation, evidence: Evidence | null, aim: Point, stepShare: number): Choice {
    const { nowMs, load, window, capWatts, health } = observation;
    const { trialLateness, landingFrom, softLanding, notable, noise } = this.#tuning;
    const workWatts = this.#model.workWatts(aim);
    const decision: Decision = { kind: load.lateness > trialLateness ? 'catching-up' : 'following' };
    // RAPL holds an average, so it answers a sudden drop by going lower still. A part of the drop waits an interval.
    const excessWatts = isStale(observation, this.#intervalMs) ? 0 : this.#neededWatts - aim.watts;
    if (excessWatts > Math.max(workWatts * landingFrom, 2 * CAP_STEP_WATTS))
      return { capWatts: aim.watts + excessWatts * softLanding, decision };

    const near = capWatts !== null && Math.abs(aim.watts - capWatts) < (workWatts * noise) / 2;
    const follow = { capWatts: near ? capWatts : aim.watts, decision };
    if (!evidence || !window || this.#explorer.awaits(load)) return follow;
    const room = stepShare * (1 - this.#rhythm.unexpectedLateness(load) / trialLateness);
    // With no backlog to tell them apart, a fall in the input looks like hosts that take turns to hold the job back.
    const isSliding = this.#isHeldBack(observation, this.#debt.blind ? 2 * noise : notable);
    // A trial must be safe, and must show something.
    if (room <= 0 || health !== 'healthy' || evidence.pinned || window.throttled || isSliding) {
      this.#explorer.pause();
      return follow;
    }
    const uncappedWatts = window.capWatts === null ? window.watts : null;
    const watts = this.#explorer.next({ nowMs, evidence, uncappedWatts, aim, rate: this.#demand.rate, room });
    if (watts === null) return follow;
    return { capWatts: watts, decision: { kind: 'trying' }, cost: 1 + (aim.watts - watts) / (workWatts * notable) };
  }
}
