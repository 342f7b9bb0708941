import { nearestToObjective } from '../../control/health.ts';
import type { HostController } from '../../control/host-controller.ts';
import type { EventInputs } from '../../api/events-answer.ts';
import { highest, total } from '../../model/figures.ts';
import { lowest, type Standing } from '../../model/bounds.ts';
import type { Cause } from '../../model/event-kinds.ts';
import { MAX_REASON_LENGTH } from '../../model/limits.ts';
import type { Leadership } from '../../consensus/replica.ts';
import type { EventStore } from './event-store.ts';

/** An agent that has not acted for this many intervals was frozen. */
const STILL_INTERVALS = 2.5;

/** Where the gate stands after an order. */
export interface Outcome extends Pick<Standing, 'boundWatts' | 'ceilingWatts'> {
  readonly nowMs: number;
  /** As read back, and when its lease ends. */
  readonly capWatts: number | null;
  readonly untilMs: number;
  /** Why the gate did not do as the controller asked. */
  readonly overruled: Cause | null;
}

interface RecorderParts {
  readonly config: { readonly name: string; readonly control: { readonly interval: number } };
  readonly replica: { readonly leadership: Leadership };
  readonly events: Pick<EventStore, 'last' | 'add'>;
  readonly controller: Pick<HostController, 'lastChange' | 'sample' | 'health' | 'floorWatts' | 'allowanceWatts'>;
}

const restored = (what: string): Cause => ({ kind: 'restore', reason: `the limits were put back after ${what}` });

/** Records each change of the limit that is really in force, whoever made it. */
export class Recorder {
  readonly #parts: RecorderParts;
  #before: (Outcome & { readonly wish: Cause }) | null = null;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
  }

  note(outcome: Outcome): void {
    const { config, replica, events, controller } = this.#parts;
    const [oldWatts, newWatts] = [events.last?.newWatts ?? null, total(lowest(outcome.capWatts, outcome.boundWatts))];
    if (oldWatts !== newWatts) {
      const { kind, reason, tokenSpent = false } = this.#cause(outcome);
      const { leader, term } = replica.leadership;
      events.add({
        host: config.name,
        kind,
        oldWatts,
        newWatts,
        reason: reason.slice(0, MAX_REASON_LENGTH),
        leader: leader?.name ?? null,
        term,
        learnedLater: kind === 'restore',
        inputs: this.#inputs(outcome, tokenSpent),
      });
    }
    this.#before = { ...outcome, wish: controller.lastChange };
  }

  #cause({ nowMs, capWatts, boundWatts, ceilingWatts, overruled }: Outcome): Cause {
    const { config, events, controller } = this.#parts;
    const before = this.#before;
    if (!before && events.last?.newWatts) return restored('the agent or its host went down');
    if (before?.capWatts && nowMs >= before.untilMs && nowMs - before.nowMs > config.control.interval * STILL_INTERVALS)
      return restored('the agent stood still');
    if (overruled) return overruled;

    const wished = controller.lastChange !== before?.wish && capWatts !== (before?.capWatts ?? null);
    const boundMoved = boundWatts !== (before?.boundWatts ?? null);
    if (wished && !(boundMoved && (boundWatts ?? Infinity) <= (capWatts ?? 0))) return controller.lastChange;
    if (!boundMoved) return { kind: 'fault', reason: 'the floor, the hardware or another program moved the limit' };
    return ceilingWatts === (before?.ceilingWatts ?? null)
      ? { kind: 'allowance', reason: "the host's share of the budget changed" }
      : { kind: 'ceiling', reason: ceilingWatts === null ? 'the ceiling was lifted' : 'a ceiling was set' };
  }

  #inputs({ nowMs, ceilingWatts }: Outcome, tokenSpent: boolean): EventInputs {
    const { controller } = this.#parts;
    const { watts, wattsOrigin, jobs } = controller.sample(nowMs);
    const pressed = nearestToObjective(jobs);
    return {
      watts: total(watts),
      wattsOrigin,
      throughput: total(...jobs.map((job) => job.throughput)),
      delaySeconds: total(pressed?.delaySeconds),
      maxDelaySeconds: pressed?.maxDelaySeconds ?? null,
      backlog: total(...jobs.map((job) => job.backlog)),
      busy: highest(...jobs.map((job) => job.busy)),
      health: controller.health,
      floorWatts: total(controller.floorWatts),
      allowanceWatts: controller.allowanceWatts,
      ceilingWatts,
      tokenSpent,
    };
  }
}
