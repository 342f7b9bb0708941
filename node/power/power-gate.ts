import type { PowerConfig } from '../config/power.ts';
import { lowest, type Standing } from '../model/bounds.ts';
import { messageOf } from '../model/errors.ts';
import { sum } from '../model/numbers.ts';
import type { CapLease, Enforcement, Order } from '../model/order.ts';
import type { PowerReading } from '../model/readings.ts';
import { CapEffectCheck } from './cap-effect-check.ts';
import type { BoundsFile } from './bounds-file.ts';
import { BoundsKeeper } from './bounds-keeper.ts';
import { CpuLoadReader } from './cpu-load.ts';
import { DriverChoice } from './driver-choice.ts';
import type { Sample } from './driver.ts';
import { checkHardware, estimateWatts, type Hardware } from './hardware.ts';
import type { JournalEntry } from './journal-format.ts';
import type { Journal } from './journal.ts';
import { Ledger } from './ledger.ts';
import type { Ports } from './ports.ts';
import type { Bounds, Gate, GateResult, PowerInfo } from './power.ts';

export interface GateParts extends Ports {
  readonly config: PowerConfig;
  readonly hardware: Hardware;
  readonly journal: Journal;
  /** What an earlier run left in force under a bound. It is taken over as it stands. */
  readonly inherited: readonly JournalEntry[];
  /** Why nothing may be written for as long as this gate is open, or null. */
  readonly stuck: string | null;
  readonly enforce: boolean;
  readonly boundsFile: BoundsFile;
}

/** A rival that rewrites a limit every few seconds must not fill the log. */
const REPORT_GAP_MS = 60_000;
/** How long the guardian leaves a bound that only a running agent keeps: two of the longest intervals. */
const UNLEASED_MS = 120_000;

export class PowerGate implements Gate {
  #parts: GateParts;
  readonly #keeper: BoundsKeeper;
  readonly #choice: DriverChoice;
  readonly #load: CpuLoadReader;
  readonly #bite = new CapEffectCheck();
  #ledger: Ledger | null = null;
  #lease: CapLease | null = null;
  #capWatts: number | null = null;
  /** Why the last restore is unfinished. It is tried again every interval. */
  #unrestored: string | null = null;
  #reportedAtMs = -Infinity;
  #closed = false;
  /** No lease is held, and the bounds have been written since. */
  #resting = false;
  #toothless = false;
  #floorWatts: number | null;

  constructor(parts: GateParts) {
    const { hardware, clock, log } = parts;
    this.#parts = parts;
    this.#keeper = new BoundsKeeper({
      ...parts,
      file: parts.enforce && parts.stuck === null ? parts.boundsFile : null,
    });
    this.#choice = new DriverChoice(hardware.drivers, hardware.whyNoDriver.cause, log);
    this.#load = new CpuLoadReader(parts.files, hardware.procRoot, hardware.topology);
    this.#floorWatts = parts.config.floorWatts ?? null;
    hardware.meter?.read(clock());
    if (parts.inherited.length > 0) this.#follow({ watts: null, load: null });
    this.release();
  }

  get holding(): boolean {
    return this.#ledger?.holding ?? false;
  }

  get bounds(): Bounds {
    return this.#keeper.asked;
  }

  get standing(): Standing {
    const ledger = this.#ledger?.driver === this.#choice.current ? this.#ledger : null;
    return this.#keeper.standing(ledger, this.obstacle, this.#toothless);
  }

  bound(bounds: Bounds): void {
    const { clock } = this.#parts;
    const keeper = this.#keeper;
    keeper.ask(bounds);
    this.#resting = false;
    try {
      if (this.#lease && clock() < this.#lease.untilMs) this.#enforce(this.#lease, this.#inspect());
      else this.release();
    } catch (error) {
      this.#fail(error);
    }
    keeper.save();
  }

  get info(): PowerInfo {
    const { origin, cpu, measuredBy } = this.#parts.hardware;
    return { driver: this.#choice.current?.name ?? measuredBy, origin, cpu };
  }

  get obstacle(): string | null {
    const { stuck, enforce, clock, guardian } = this.#parts;
    if (this.#closed) return 'the agent is stopping';
    const ban = stuck ?? (enforce ? null : 'control.mode is observe');
    const obstacle = ban ?? this.#unrestored ?? this.#choice.obstacle(clock());
    return obstacle ?? (guardian.running ? null : 'the guardian is not running');
  }

  read(): PowerReading {
    const { hardware, clock } = this.#parts;
    const keeper = this.#keeper;
    const nowMs = clock();
    keeper.watchBattery(this.#floorWatts);
    keeper.save();
    this.#resting = false;
    const metered = hardware.meter?.read(nowMs) ?? null;
    const load = this.#load.read();
    const watts = hardware.meter ? metered && sum(metered) : load && this.#estimate(load.busy);
    // After a freeze the guardian has restored the limits already, and this finds nothing to write.
    if (nowMs >= (this.#lease?.untilMs ?? 0) || this.obstacle !== null) this.release();
    const heldBack = this.#follow({ watts: metered, load });
    const throttled = hardware.heat.throttled() || heldBack;
    const reading = { watts, cpuBusy: load?.busy ?? null, throttled, capWatts: this.#capWatts };
    if (!this.#ledger?.driver.holdsWatts || !metered) return reading;
    const capWatts = this.#capWatts ?? (keeper.fault === null ? keeper.watts : null);
    const ignored = this.#bite.ignored({ ...reading, capWatts }, nowMs);
    this.#toothless = ignored || (this.#toothless && this.obstacle !== null);
    if (!ignored || this.obstacle !== null) return reading;

    const figures = `${sum(metered).toFixed(0)} W under a cap of ${(capWatts ?? 0).toFixed(0)} W`;
    this.release();
    this.#choice.toothless(`the cap reads back but does not bite: the packages draw ${figures}`, nowMs);
    return { ...reading, capWatts: null };
  }

  enforce({ allowanceWatts, lease }: Order): Enforcement {
    if (allowanceWatts !== this.bounds.allowanceWatts) this.bound({ ...this.bounds, allowanceWatts });
    const result = lease && this.hold(lease);
    if (!result) this.release();
    return {
      capWatts: result?.kind === 'held' ? result.capWatts : null,
      refusal: result?.kind === 'refused' ? result.reason : null,
      standing: this.standing,
    };
  }

  hold(asked: CapLease): GateResult {
    const nowMs = this.#parts.clock();
    const floorWatts = this.#parts.config.floorWatts ?? asked.floorWatts;
    const lease = { capWatts: Math.max(asked.capWatts, floorWatts ?? 0), floorWatts, untilMs: asked.untilMs };
    if (this.obstacle !== null) return this.#refuse(this.obstacle);
    if (!(lease.capWatts > 0)) return this.#refuse(`${lease.capWatts} W is not a cap`);
    if (!(lease.untilMs > nowMs && Number.isFinite(lease.untilMs))) return this.#refuse('the lease has ended');

    if (this.#lease && nowMs >= this.#lease.untilMs) this.release();
    const unchanged = this.#lease?.capWatts === lease.capWatts && this.#lease.floorWatts === floorWatts;
    [this.#lease, this.#floorWatts, this.#resting] = [lease, floorWatts, false];
    this.#parts.guardian.renew(lease.untilMs);
    try {
      if (!unchanged) this.#enforce(lease, this.#inspect());
      return { kind: 'held', capWatts: this.#capWatts };
    } catch (error) {
      return { kind: 'refused', reason: this.#fail(error) };
    }
  }

  release(): void {
    this.#lease = this.#capWatts = null;
    if (this.#rest() || !this.#ledger?.holding) return;
    try {
      this.#ledger.restore();
      this.#unrestored = null;
    } catch (error) {
      const reason = `restoring the original limits is unfinished (${messageOf(error)})`;
      if (this.#unrestored === null) this.#parts.log.error({ reason }, 'Trying again every interval');
      this.#unrestored = reason;
    }
  }

  /** A guardian that has been started stays, with nothing to watch while the mode is observe. */
  async arm(): Promise<void> {
    const { config, enforce, hardware, stuck, guardian, log } = this.#parts;
    if (this.#closed) return;
    if (!enforce) checkHardware(config, hardware, true, log);
    if (stuck !== null || hardware.drivers.length === 0) return;
    await guardian.start();
    // A bound that only a running agent keeps has waited for it.
    if (!this.#lease) this.release();
  }

  reconfigure(config: PowerConfig, enforce: boolean): void {
    const { boundsFile, stuck, config: before, enforce: enforced } = this.#parts;
    const keeper = this.#keeper;
    if (config.floorWatts !== before.floorWatts) this.#floorWatts = config.floorWatts ?? null;
    this.#parts = { ...this.#parts, enforce, config };
    keeper.reconfigure({ config, file: enforce && stuck === null ? boundsFile : null });
    if (enforce === enforced) return;
    this.#resting = false;
    this.release();
    keeper.save();
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    const { guardian, journal, stuck, log } = this.#parts;
    const keeper = this.#keeper;
    keeper.forgetBattery();
    this.#resting = false;
    this.release();
    // Limits that stay at a bound still need their way back.
    const stays = keeper.watts !== null && this.#choice.current?.holdsWatts;
    try {
      if (stuck === null && this.#unrestored === null && !stays) journal.remove();
    } catch (error) {
      log.warn({ reason: messageOf(error) }, 'The journal could not be removed');
    }
    await guardian.close();
  }

  /** Keeps to the bounds with no lease. Returns false if the original limits are due instead. */
  #rest(): boolean {
    const { log } = this.#parts;
    const keeper = this.#keeper;
    const holdsWatts = this.#choice.current?.holdsWatts ?? false;
    if (keeper.watts === null || (!holdsWatts && this.obstacle !== null)) return (this.#choice.pinned = false);
    if (this.#resting) return true;
    try {
      this.#enforce(null, this.#inspect());
      this.#unrestored = null;
    } catch (error) {
      if (keeper.fault === null)
        log.error({ reason: messageOf(error) }, 'A bound cannot be set; trying again every interval');
      keeper.fault = messageOf(error);
    }
    // After a failed write, what stands is nearer to the bound than the original limits are.
    return (this.#resting = true);
  }

  #estimate(busy: number): number | null {
    const { curve } = this.#parts.hardware;
    return curve && estimateWatts(curve, busy, this.#ledger?.driver.speed?.(this.#ledger) ?? 1);
  }

  /** Keeps up with other writers and with the load. Returns whether another's limit held the CPU back. */
  #follow(sample: Sample): boolean {
    if (this.#unrestored !== null || this.#choice.obstacle(this.#parts.clock()) !== null) return false;
    try {
      const ledger = this.#inspect();
      const heldBack = ledger.driver.observe(sample, this.#capWatts ?? this.#keeper.watts, ledger);
      if (this.#lease) this.#enforce(this.#lease, ledger);
      else this.release();
      return heldBack;
    } catch (error) {
      if (this.#lease) this.#fail(error);
      return false;
    }
  }

  #inspect(): Ledger {
    const { hardware, journal, guardian, inherited, clock, log } = this.#parts;
    const driver = this.#choice.current;
    if (!driver) throw new Error('no driver is left');
    if (this.#ledger?.driver !== driver) {
      this.#ledger = new Ledger(
        hardware.files,
        driver,
        {
          originals: (originals) => journal.saveOriginals(originals),
          live(entries, guarded) {
            guardian.watch(guarded);
            journal.saveLive(entries);
          },
        },
        this.#ledger ? [] : inherited,
      );
    }
    const changes = this.#ledger.inspect();
    if (changes.length > 0 && clock() - this.#reportedAtMs >= REPORT_GAP_MS) {
      this.#reportedAtMs = clock();
      log.warn({ changes: changes.slice(0, 4) }, 'Something else has changed a power limit');
    }
    return this.#ledger;
  }

  #enforce(lease: CapLease | null, ledger: Ledger): void {
    const { guardian, clock } = this.#parts;
    const keeper = this.#keeper;
    const { driver } = ledger;
    const bound =
      keeper.lastingWatts === null ? undefined : driver.bound?.(keeper.lastingWatts, this.#floorWatts, ledger);
    const capWatts = lowest(lease?.capWatts, bound && keeper.watts === keeper.lastingWatts ? null : keeper.watts);
    const plan = capWatts === null ? null : driver.plan(capWatts, this.#floorWatts, ledger);
    if (plan && !lease) guardian.renew(clock() + UNLEASED_MS);
    try {
      if (plan || bound) ledger.apply(plan?.values ?? new Map(), bound);
      else if (ledger.holding) ledger.restore();
    } finally {
      this.#choice.pinned = keeper.watts !== null && driver.holdsWatts && ledger.writing;
    }
    keeper.kept();
    this.#capWatts = (lease && plan?.capWatts()) ?? null;
    if (plan && lease) this.#choice.succeeded();
  }

  #refuse(reason: string): GateResult {
    this.release();
    return { kind: 'refused', reason };
  }

  #fail(error: unknown): string {
    this.release();
    return this.#choice.failed(error, this.#parts.clock());
  }
}
