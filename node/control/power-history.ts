import type { PowerReading } from '../model/readings.ts';

/** Averages over a stretch of time. */
export interface PowerWindow {
  readonly watts: number;
  /** Null if the original limits were in force for much of it. */
  readonly capWatts: number | null;
  readonly cpuBusy: number | null;
  readonly throttled: boolean;
}

interface Span {
  readonly fromMs: number;
  readonly toMs: number;
  readonly power: PowerReading;
  readonly cappedMs: number;
  readonly capWattMs: number;
}

/** Enough for an engine that refreshes its figures once a minute, at the shortest interval. */
const MAX_SPANS = 512;
/** A window is known if the history covers this share of it. */
const LEAST_COVER = 0.8;

/** The recent past of the meter and the cap, so that an engine's late figures meet the power that they were made at. */
export class PowerHistory {
  #spans: Span[] = [];
  #openedMs: number | null = null;
  #capWatts: number | null = null;
  #capSinceMs = 0;
  #cappedMs = 0;
  #capWattMs = 0;

  capChanged(nowMs: number, capWatts: number | null): void {
    if (this.#capWatts !== null) {
      this.#cappedMs += nowMs - this.#capSinceMs;
      this.#capWattMs += (nowMs - this.#capSinceMs) * this.#capWatts;
    }
    this.#capWatts = capWatts;
    this.#capSinceMs = nowMs;
  }

  /** `power` covers the time since the previous call. */
  record(nowMs: number, power: PowerReading): void {
    this.capChanged(nowMs, this.#capWatts);
    if (this.#openedMs !== null) {
      const [cappedMs, capWattMs] = [this.#cappedMs, this.#capWattMs];
      this.#spans.push({ fromMs: this.#openedMs, toMs: nowMs, power, cappedMs, capWattMs });
      if (this.#spans.length > MAX_SPANS) this.#spans = this.#spans.slice(MAX_SPANS / 2);
    }
    this.#openedMs = nowMs;
    this.#cappedMs = this.#capWattMs = 0;
  }

  over(fromMs: number, toMs: number): PowerWindow | null {
    let [knownMs, wattMs, cappedMs, capWattMs, busyKnownMs, busyMs, throttled] = [0, 0, 0, 0, 0, 0, false];
    for (let index = this.#spans.length - 1; index >= 0; index--) {
      const span = this.#spans[index];
      if (!span || span.toMs <= fromMs) break;
      const overlapMs = Math.min(toMs, span.toMs) - Math.max(fromMs, span.fromMs);
      if (overlapMs <= 0 || span.power.watts === null) continue;
      const share = overlapMs / (span.toMs - span.fromMs);
      knownMs += overlapMs;
      wattMs += span.power.watts * overlapMs;
      cappedMs += span.cappedMs * share;
      capWattMs += span.capWattMs * share;
      throttled ||= span.power.throttled;
      if (span.power.cpuBusy === null) continue;
      busyKnownMs += overlapMs;
      busyMs += span.power.cpuBusy * overlapMs;
    }
    if (knownMs === 0 || knownMs < (toMs - fromMs) * LEAST_COVER) return null;
    return {
      watts: wattMs / knownMs,
      capWatts: cappedMs >= knownMs * LEAST_COVER ? capWattMs / cappedMs : null,
      cpuBusy: busyKnownMs > 0 ? busyMs / busyKnownMs : null,
      throttled,
    };
  }
}
