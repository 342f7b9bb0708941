import type { PowerReading } from '../model/readings.ts';

/** Long enough for any averaging window that we leave in place to have turned over several times. */
const PATIENCE_MS = 10_000;
const LEAST_READINGS = 5;

/** Notices a cap that reads back but that the hardware ignores, as under some firmware and hypervisors. */
export class CapEffectCheck {
  #uncappedWatts = 0;
  #over: { readonly sinceMs: number; readings: number } | null = null;

  /** Returns true once that is clear. */
  ignored({ watts, capWatts, cpuBusy }: PowerReading, nowMs: number): boolean {
    if (watts === null) return false;
    if (capWatts === null) this.#uncappedWatts = watts;
    // A cap below what the package can reach is exceeded too, but then the power has fallen, or the CPU is idle.
    const unmoved = watts > this.#uncappedWatts * 0.9 && (cpuBusy ?? 1) > 0.1;
    if (capWatts === null || watts <= capWatts * 1.1 + 2 || !unmoved) {
      this.#over = null;
      return false;
    }
    this.#over ??= { sinceMs: nowMs, readings: 0 };
    return ++this.#over.readings >= LEAST_READINGS && nowMs - this.#over.sinceMs >= PATIENCE_MS;
  }
}
