import { K } from './k.ts';
import type { Load } from '../load.ts';
import type { PowerWindow } from '../power-history.ts';

/** Tells how near a host is to its limit: from the engine's busy time, or without it from the kernel's. */
export class Saturation {
  /** How busy the kernel finds the CPU when the job is saturated. A job with few threads never gets it to 1. */
  #cpuCeiling: number | null = null;

  /** The kernel's figure on the engine's scale. */
  fromCpu(cpuBusy: number | null): number | null {
    return cpuBusy === null ? null : Math.min(1, cpuBusy / (this.#cpuCeiling ?? 1));
  }

  /** `suspect` says that the job fell behind while the cap bound. */
  busy(load: Load, { cpuBusy, capWatts }: PowerWindow, capBinds: boolean, suspect: boolean): number | null {
    const saturated = capBinds && (load.busy === null ? suspect : load.busy >= K.sat);
    if (cpuBusy && saturated) {
      const ceiling = this.#cpuCeiling ?? cpuBusy;
      this.#cpuCeiling = Math.max(cpuBusy, ceiling + (cpuBusy - ceiling) * (load.busy === null ? 0.002 : 0.1));
    } else if (capWatts === null && (this.fromCpu(cpuBusy) ?? 0) >= K.sat) {
      this.#cpuCeiling = null;
    }
    const busy = load.busy ?? this.fromCpu(cpuBusy) ?? (saturated ? 1 : null);
 return busy === null ? null : Math.max(busy, cpuBusy ?? 0);
  }
}
