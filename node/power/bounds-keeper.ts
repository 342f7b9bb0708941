import type { PowerConfig } from '../config/power.ts';
import { lowest, type Standing } from '../model/bounds.ts';
import { messageOf } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { onBattery } from './battery.ts';
import { NO_BOUNDS, type BoundsFile } from './bounds-file.ts';
import type { Ledger } from './ledger.ts';
import type { Bounds } from './power.ts';
import type { Sysfs } from './ports.ts';

export interface KeeperParts {
  readonly config: Pick<PowerConfig, 'sysRoot' | 'batteryCeilingWatts'>;
  readonly files: Sysfs;
  /** Null where no limit may be written, so that nothing is saved either. */
  readonly file: BoundsFile | null;
  readonly log: Log;
}

const SOFT_DRIVER = 'its driver sets a speed, which holds the watts only on average and while the agent runs';

/** The gate's account of the bounds: what is asked, what is on the disk, and what the hardware is known to keep. */
export class BoundsKeeper {
  asked: Bounds;
  /** Why the last attempt to keep them failed. */
  fault: string | null = null;
  #parts: KeeperParts;
  #saved: Bounds;
  #unsaved: string | null = null;
  #batteryWatts: number | null = null;
  /** What the guardian would fall back to; null for the original limits. */
  #guardedWatts: number | null = null;

  /** `journalledWatts` is the bound that the journal shows, for when the file is damaged. */
  constructor(parts: KeeperParts, journalledWatts: number | null) {
    this.#parts = parts;
    const { saved, asked } = parts.file?.load(parts.log) ?? { saved: NO_BOUNDS, asked: NO_BOUNDS };
    this.#saved = saved;
    // As an allowance it holds until a leader has said what is due.
    this.asked = asked ?? { ...NO_BOUNDS, allowanceWatts: journalledWatts };
    if (!asked) parts.log.error({ journalledWatts }, 'The bounds are lost. Set the ceiling again, if there was one');
  }

  /** The bound that outlives the agent. */
  get lastingWatts(): number | null {
    return this.#parts.file && lowest(this.asked.allowanceWatts, this.asked.ceilingWatts);
  }

  /** The bound in force now. */
  get watts(): number | null {
    return this.#parts.file && lowest(this.lastingWatts, this.#batteryWatts);
  }

  /** Without a file it is as after a start in observe mode: the bounds are forgotten, on the disk too. */
  reconfigure({ config, file }: Pick<KeeperParts, 'config' | 'file'>): void {
    if (file !== this.#parts.file) {
      if (!file) this.#forget();
      [this.#saved, this.#unsaved, this.#guardedWatts, this.fault] = [NO_BOUNDS, null, null, null];
    }
    this.#parts = { ...this.#parts, config, file };
    if (config.batteryCeilingWatts === undefined) this.forgetBattery();
  }

  /** Returns whether they are new. */
  ask(bounds: Bounds): boolean {
    if (bounds.allowanceWatts === this.asked.allowanceWatts && bounds.ceilingWatts === this.asked.ceilingWatts)
      return false;
    this.asked = bounds;
    // From now on the guardian may be told the higher one.
    const [before, after] = [this.#guardedWatts, this.lastingWatts];
    this.#guardedWatts = before === null || after === null ? null : Math.max(before, after);
    return true;
  }

  /** The hardware and the guardian have both taken `lastingWatts`. */
  kept(): void {
    this.#guardedWatts = this.lastingWatts;
    this.fault = null;
  }

  /** Called after every change, and once an interval in case that failed or the data folder was emptied. */
  save(): void {
    if (this.lastingWatts !== null && this.#parts.file?.durable === false) this.#saved = NO_BOUNDS;
    if (this.#saved === this.asked) return;
    try {
      this.#parts.file?.save(this.asked);
      [this.#saved, this.#unsaved] = [this.asked, null];
    } catch (error) {
      this.#unsaved = `the allowance or ceiling cannot be saved (${messageOf(error)})`;
    }
  }

  /** Called once an interval. */
  watchBattery(floorWatts: number | null): void {
    const { config, files, log } = this.#parts;
    if (config.batteryCeilingWatts === undefined) return;
    const watts = onBattery(files, config.sysRoot) ? Math.max(config.batteryCeilingWatts, floorWatts ?? 0) : null;
    if ((watts === null) !== (this.#batteryWatts === null)) log.info(watts === null ? 'off battery' : 'on battery');
    this.#batteryWatts = watts;
  }

  /** Nobody would lift the battery's ceiling after the agent has gone. */
  forgetBattery(): void {
    this.#batteryWatts = null;
  }

  /** `obstacle` is why no cap can be set; `ineffective`, that the hardware has been seen to ignore its limits. */
  standing(ledger: Ledger | null, obstacle: string | null, ineffective: boolean): Omit<Standing, 'limitWatts'> {
    const { driver } = ledger ?? {};
    const originalWatts = (ledger && driver?.peakWatts?.((knob) => ledger.allowed(knob))) ?? null;
    const presentWatts = (ledger && driver?.peakWatts?.((knob) => ledger.present(knob))) ?? null;
    const savedWatts = this.#parts.file && lowest(this.#saved.allowanceWatts, this.#saved.ceilingWatts);
    const afterCrash = [this.#guardedWatts, savedWatts].map((watts) => lowest(watts, originalWatts) ?? Infinity);
    const mostWatts = ineffective ? Infinity : Math.max(presentWatts ?? Infinity, ...afterCrash);
    const soft = driver !== undefined && !driver.capsInWatts && obstacle === null;
    const keeps = mostWatts <= (lowest(this.asked.allowanceWatts, this.asked.ceilingWatts) ?? Number.MAX_VALUE);
    return {
      boundWatts: soft || (presentWatts !== null && !ineffective && this.fault === null) ? this.watts : null,
      ceilingWatts: lowest(this.asked.ceilingWatts, this.#batteryWatts),
      originalWatts,
      mostWatts: mostWatts === Infinity ? null : mostWatts,
      trouble: keeps ? null : (this.fault ?? this.#unsaved ?? (soft ? SOFT_DRIVER : obstacle)),
    };
  }

  #forget(): void {
    this.asked = NO_BOUNDS;
    try {
      this.#parts.file?.save(NO_BOUNDS);
    } catch (error) {
      this.#parts.log.warn({ reason: messageOf(error) }, 'The saved allowance or ceiling could not be removed');
    }
  }
}
