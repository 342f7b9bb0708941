// Hosts and their slots, while a placement fills them.
import { claimOf, ROUNDING, SLOT_PERCENT, type Bundle, type PlanRefusal } from './allocation.ts';
import type { HostPower } from './host-power.ts';

export interface SlotHost {
  readonly name: string;
  readonly slots: number;
  readonly rack: string | null;
  readonly power: HostPower | null;
}

export class Slot {
  readonly bundles: Bundle[] = [];
  freeCpuPercent = SLOT_PERCENT;
  freeMemoryPercent = SLOT_PERCENT;

  get isOverfull(): boolean {
    return Math.min(this.freeCpuPercent, this.freeMemoryPercent) < -ROUNDING;
  }

  fits(bundle: Bundle): boolean {
    const { cpu, memory } = claimOf(bundle);
    return cpu <= this.freeCpuPercent + ROUNDING && memory <= this.freeMemoryPercent + ROUNDING;
  }

  add(bundle: Bundle): void {
    const { cpu, memory } = claimOf(bundle);
    this.bundles.push(bundle);
    this.freeCpuPercent -= cpu;
    this.freeMemoryPercent -= memory;
  }
}

export class FilledHost {
  readonly host: SlotHost;
  /** Those that hold something. */
  readonly slots: Slot[] = [];
  cpuPercent = 0;

  constructor(host: SlotHost) {
    this.host = host;
  }

  /** The slots in use and, if one is left, an empty one: all empty ones are alike. */
  candidates(): Slot[] {
    return this.slots.length < this.host.slots ? [...this.slots, new Slot()] : this.slots;
  }

  add(slot: Slot, bundle: Bundle): void {
    if (slot.bundles.length === 0) this.slots.push(slot);
    slot.add(bundle);
    this.cpuPercent += bundle.cpuPercent;
  }
}

export type SlotPlacement = { readonly kind: 'placed'; readonly hosts: readonly FilledHost[] } | PlanRefusal;

export function tooFewSlots(reason: string): PlanRefusal {
  return { kind: 'refused', reason, remedy: 'Add hosts or slots, or plan for a lower rate' };
}
