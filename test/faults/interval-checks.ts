import type { Sample } from '../../node/model/sample.ts';
import type { Rig } from './rig.ts';
import { demand, type World } from './world.ts';

const FIRST_ENTRY_INTERVALS = 10;
const NOT_SOON_MS = 15_000;
/** After this long at one load, the strategy's estimate of it has settled. */
const STEADY_MS = 5000;

interface Interval {
  readonly watts: number;
  readonly fresh: boolean;
  readonly atMs: number;
  /** As of the interval before it, so that none has gone unnoticed if the count is still the same. */
  readonly foreignWrites: number;
}

/** What must be true of one agent's host at the end of each interval, by the registers and by what its source showed. */
export class IntervalChecks {
  readonly #rig: Rig;
  readonly #world: World;
  /** The limit that the one before ran under. */
  #last: Interval | null = null;
  #harm: { readonly watts: number; readonly atMs: number } | null = null;
  #uncachedIntervals = 0;
  #foreignWrites = 0;
  /** When the figures last left the input to be guessed. */
  #blurredMs = -Infinity;

  constructor(rig: Rig, world: World) {
    [this.#rig, this.#world] = [rig, world];
  }

  /** `interval` runs the agent's, and returns what it then says of itself. */
  around(interval: () => Sample): void {
    const { cpu, source, witness, control } = this.#rig;
    const [watts, leasedWatts] = [cpu.longTermWatts, witness.leasedWatts];
    witness.intervalBegins();
    const sample = interval();
    this.#checkAccount(sample);
    if (!witness.excused && leasedWatts !== null) {
      if (source.fresh && source.showsLate) this.#checkRaised(leasedWatts);
      if (control.strategy === 'curve') this.#checkHarm(leasedWatts);
    }
    this.#last = { watts, fresh: source.fresh, atMs: this.#world.nowMs, foreignWrites: this.#foreignWrites };
    this.#foreignWrites = cpu.foreignWrites;
    const { shown, fresh } = source;
    if (shown && (!fresh || shown.partial || shown.delaySeconds === null)) this.#blurredMs = this.#world.nowMs;
  }

  /** `cached`: the host has a committed entry, or has just proposed one, or has nobody to propose it to. */
  checkCached(cached: boolean): void {
    const { name, witness, source, control } = this.#rig;
    const capping = witness.leasedWatts !== null && !witness.excused && source.fresh && control.strategy === 'curve';
    this.#uncachedIntervals = cached || !capping ? 0 : this.#uncachedIntervals + 1;
    demand(this.#uncachedIntervals < FIRST_ENTRY_INTERVALS, () => `a first cache entry is due: ${name} has none`);
  }

  #checkAccount({ watts, wattsOrigin, capWatts, jobs }: Sample): void {
    const { name, cpu, source } = this.#rig;
    demand(watts !== 0 && wattsOrigin === 'modelled', () => `unknown is never zero: ${name} drew ${String(watts)} W`);
    const { shown } = source;
    const hidden = shown?.delaySeconds === null || shown?.partial === true;
    const honest = shown === null ? jobs.length === 0 : !hidden || jobs.every((job) => job.delaySeconds === null);
    demand(honest, () => `unknown is never zero: ${name} reports a delay that nothing shows`);
    if (capWatts === null || this.#rig.witness.excused) return;
    const agrees = this.#rig.witness.isInForce(capWatts);
    demand(agrees, () => `status shows the limit in force: ${name} says ${capWatts} W under ${cpu.longTermWatts} W`);
  }

  #checkRaised(beforeWatts: number): void {
    const { name, cpu, witness } = this.#rig;
    this.#world.count('jobs late under a cap');
    // An allowance that could not be set until now may lie lower.
    const raised = cpu.longTermWatts > beforeWatts || witness.leasedWatts === null;
    demand(raised, () => `raising needs nobody: ${name} keeps ${beforeWatts} W with its job past its objective`);
  }

  #checkHarm(stepWatts: number): void {
    const [{ name, cpu, source, job, witness }, { nowMs }] = [this.#rig, this.#world];
    const last = this.#last;
    if (source.shown === null && last?.fresh && last.watts > stepWatts && last.foreignWrites === cpu.foreignWrites) {
      this.#world.count('steps followed by silence');
      const undone = cpu.longTermWatts > stepWatts;
      demand(undone, () => `a harmful step is undone: ${name} keeps ${stepWatts} W, under which its job fell silent`);
      this.#harm = { watts: stepWatts, atMs: nowMs };
      return;
    }
    const harm = this.#harm;
    const steadyMs = Math.max(job.loadSinceMs, this.#blurredMs) + STEADY_MS;
    if (harm === null || nowMs - harm.atMs > NOT_SOON_MS || steadyMs > harm.atMs) return;
    const repeated = source.fault === null && (witness.leasedWatts ?? Infinity) <= harm.watts;
    demand(!repeated, () => `a harmful step is not soon repeated: ${name} is back at ${harm.watts} W`);
  }
}
