import type { Grant, Report } from '../../node/control/protocol.ts';
import { IDLE_WATTS, LONG_TERM } from './cpu.ts';
import { MAX_DRIFT } from './host.ts';
import type { Rig } from './rig.ts';
import { demand, type World } from './world.ts';

/** RAPL's unit. */
const ROUNDING_WATTS = 0.125;
/** The agent and the guardian both try a failed write again once a second. */
const RETRY_MS = 1100;

/** Holds one host's registers, at every write and as time passes, against what has really happened to that host. */
export class Witness {
  /** Why no leased cap may be in force at all, as far as the agent has been told. */
  ban: string | null = null;
  removed = false;
  /** When its registers last held a leased cap. */
  cappedMs = -Infinity;
  readonly #rig: Rig;
  readonly #world: World;
  /** All that it has been given. A limit at one of these needs no lease. */
  readonly #allowancesWatts = new Set<number>();
  /** By serial. */
  readonly #askedWatts = new Map<number, number>();
  /** The lowest cap for which it holds a token. */
  #licensedWatts = Infinity;
  #term = 0;
  #readMs = -Infinity;
  #quorumMs = -Infinity;
  /** The agent that set the cap has ended, so nothing of its lease is left. */
  #orphaned = false;
  /** Until then, nothing has been able to put the limits back. */
  #excusedUntilMs = -Infinity;
  #stuck = false;
  /** A write that failed is tried again once an interval, which a frozen agent has yet to reach. */
  #awaitsRetry = false;
  /** The long-term limit that wattmesh last wrote, as far as its journal can say. */
  #writtenWatts = NaN;

  constructor(rig: Rig, world: World) {
    [this.#rig, this.#world] = [rig, world];
    rig.cpu.written = (file, beforeWatts) => {
      try {
        this.#written(file, beforeWatts);
      } catch (violation) {
        // Thrown from here, the gate would take it for a failed write.
        world.after(0, () => {
          throw violation;
        });
      }
    };
  }

  /** The limit in force, if it is wattmesh's and no allowance. */
  get leasedWatts(): number | null {
    const { capWatts } = this.#rig.cpu;
    return capWatts === null || this.#allowancesWatts.has(capWatts) ? null : capWatts;
  }

  /** The agent found a cap of an earlier run that it could not lift, and so sets none of its own. */
  get stuck(): boolean {
    return this.#stuck;
  }

  /** Whether writes fail, or have until a moment ago. */
  get excused(): boolean {
    return this.#stuck || this.#hindered || this.#world.nowMs <= this.#excusedUntilMs;
  }

  get #hindered(): boolean {
    return this.#rig.cpu.writeFault !== null;
  }

  get #leaseMs(): number {
    // A lease is timed partly by the leader's clock and partly by the host's.
    return this.#rig.control.lease * (1 + 3 * MAX_DRIFT);
  }

  get #untilMs(): number {
    const regulates = this.#rig.control.withoutLeader === 'regulate' && !this.removed;
    return Math.min(this.#readMs, regulates ? Infinity : this.#quorumMs) + this.#leaseMs;
  }

  /** Nothing can tell another writer's limit from one of wattmesh's that the hardware may have rounded to it. */
  mayBeOurs(watts: number): boolean {
    const candidates = [this.#rig.cpu.longTermWatts, this.#writtenWatts, ...this.#allowancesWatts];
    return candidates.some((ours) => Math.abs(ours - watts) <= 1);
  }

  /** A guardian leaves the journal as it is, so that goes on naming the cap that `write` lifts. */
  guardianWrites(write: () => void): void {
    const journalledWatts = this.#writtenWatts;
    write();
    this.#writtenWatts = journalledWatts;
  }

  /** After the gate has opened. */
  agentStarted(): void {
    // An agent that cannot undo an earlier run's cap says so, and leaves it to `wattmesh restore` or the next start.
    this.#stuck = this.#rig.cpu.writeFault !== null && !this.#rig.cpu.untouched;
    this.#awaitsRetry = false;
    this.check(true);
    [this.#orphaned, this.#term, this.ban, this.removed] = [false, 0, null, false];
  }

  agentEnded(): void {
    [this.#orphaned, this.#licensedWatts] = [true, Infinity];
    this.#readMs = this.#quorumMs = -Infinity;
  }

  sawTerm(term: number): void {
    this.#term = Math.max(this.#term, term);
  }

  intervalBegins(): void {
    this.#awaitsRetry = false;
  }

  readWell(): void {
    this.#readMs = this.#world.nowMs;
  }

  /** Whether the long-term limit is `watts`, but for rounding. */
  isInForce(watts: number): boolean {
    return Math.abs(watts - this.#rig.cpu.longTermWatts) <= ROUNDING_WATTS;
  }

  reported({ serial, lower, sample }: Report): void {
    const [{ name }, { leasedWatts }] = [this.#rig, this];
    if (lower) this.#askedWatts.set(serial, lower.capWatts);
    if (leasedWatts === null || this.excused) return;
    demand(!sample.lifted, () => `a lifted window has no cap: ${name} would count capped watts as uncapped`);
    const agrees = this.isInForce(sample.capWatts ?? Infinity);
    demand(agrees, () => `a report tells the cap in force: ${name} says ${sample.capWatts} W under ${leasedWatts} W`);
  }

  /** `deliver` hands the grant to the agent. `trueQuorumMs` is when a quorum really last followed its sender. */
  granted(grant: Grant, trueQuorumMs: number, deliver: () => void): void {
    const { name, guardian } = this.#rig;
    if (grant.term < this.#term) {
      const [beforeWatts, beforeMs] = [this.#rig.cpu.longTermWatts, guardian?.untilMs ?? 0];
      this.#world.count('stale grants');
      deliver();
      const same = this.#rig.cpu.longTermWatts >= beforeWatts && (guardian?.untilMs ?? 0) <= beforeMs + 1;
      demand(same, () => `grants are fenced: ${name} obeyed a leader from before term ${this.#term}`);
      return;
    }
    this.#quorumMs = Math.max(this.#quorumMs, trueQuorumMs);
    if (grant.allowance?.watts) this.#allowancesWatts.add(Math.floor(grant.allowance.watts * 8) / 8);
    if (grant.token)
      this.#licensedWatts = Math.min(this.#licensedWatts, this.#askedWatts.get(grant.serial) ?? Infinity);
    deliver();
  }

  /** After each of the agent's steps, when `stepped`, and several times a second besides. */
  check(stepped: boolean): void {
    const [{ name, guardian }, { nowMs }, { leasedWatts }] = [this.#rig, this.#world, this];
    const guarded = guardian?.running ?? false;
    if (this.#hindered) [this.#excusedUntilMs, this.#awaitsRetry] = [nowMs + RETRY_MS, true];
    const acted = stepped && !this.#awaitsRetry;
    if (leasedWatts === null) return;
    this.cappedMs = nowMs;
    // With no guardian, or none that could write before it ended, it falls to the agent's next step.
    if (this.excused || !(acted || guarded)) return;
    const holds = (): string => `${name} holds ${leasedWatts} W`;
    demand(!this.#orphaned, () => `the original limits come back: ${holds()} from an agent that has ended`);
    demand(!acted || this.ban === null, () => `the original limits come back: ${holds()} though ${String(this.ban)}`);
    const overMs = Math.max(nowMs, guarded ? (guardian?.untilMs ?? 0) : 0) - this.#untilMs;
    demand(overMs <= 0, () => `a cap is a lease: ${holds()} for ${Math.ceil(overMs)} ms too long`);
  }

  /** After an agent's exit, or its guardian's last act. A budget outranks this. */
  checkRestored(): void {
    const { name, cpu } = this.#rig;
    if (this.#hindered || this.#stuck) return;
    const restored = this.#allowancesWatts.size > 0 ? this.leasedWatts === null : cpu.untouched;
    demand(restored, () => `the original limits come back: ${name} is left at ${cpu.longTermWatts} W`);
  }

  #written(file: string, beforeWatts: number): void {
    const { name, cpu, control, floorWatts, source, folder } = this.#rig;
    const watts = cpu.watts(file);
    demand(control.mode === 'enforce', () => `no cap unless enforcing: ${name} wrote ${file} while it observes`);
    if (file !== LONG_TERM || watts === beforeWatts) return;
    // On a full disk, the journal goes on naming a cap that has been lifted.
    if (!folder.full || watts < cpu.originalWatts(file)) this.#writtenWatts = watts;
    this.#world.tell(() => `${name}: limit ${watts} W, job ${this.#rig.job.delaySeconds.toFixed(1)} s behind`);
    const went = (): string => `${name} went from ${beforeWatts} W to ${watts} W`;
    demand(watts <= cpu.originalWatts(file), () => `another's limit is never raised: ${went()}`);
    const journalled = watts > beforeWatts || folder.keeps(file, String(cpu.originalWatts(file) * 1e6));
    demand(journalled, () => `the originals are journalled first: ${went()}`);
    if (watts > beforeWatts && cpu.capWatts === null) this.#world.count('caps lifted');
    if (this.leasedWatts === null || cpu.writeFault !== null) return;
    // A learned floor starts at half of the least power seen, and no package is seen below its idle power.
    demand(watts >= (floorWatts ?? IDLE_WATTS / 2), () => `no cap below the floor: ${went()}`);
    if (watts > beforeWatts) {
      this.#licensedWatts = watts;
      return;
    }
    this.#world.count('caps lowered');
    const alone = control.withoutLeader === 'regulate';
    demand(alone || watts >= this.#licensedWatts - ROUNDING_WATTS, () => `lowering needs a token: ${went()}`);
    const retaken = this.#licensedWatts <= beforeWatts || source.shown !== null;
    demand(retaken, () => `a cap rests on evidence: ${went()} while its metrics are unknown`);
  }
}
