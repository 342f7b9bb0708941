// The JSON of `wattmesh plan`. Programs depend on it: add fields, and change none.
import type { WattsOrigin } from '../model/readings.ts';

export type AllocationMethod = 'linear' | 'model';
export type PlacementMethod = 'round-robin' | 'resource-aware' | 'least-power';

export interface UsageAnswer {
  readonly cpuPercent: number;
  readonly memoryPercent: number | null;
}

export interface SlotAnswer extends UsageAnswer {
  readonly threads: readonly { readonly operator: string; readonly count: number }[];
  readonly overfull: boolean;
}

export interface HostAnswer {
  readonly name: string;
  /** Those in use. */
  readonly slots: readonly SlotAnswer[];
  /** Records a second, counted as its curve counts them. */
  readonly throughput: number;
  /** While it is on. Null without a curve, and past the curve's end. */
  readonly watts: number | null;
  readonly wattsOrigin: WattsOrigin | null;
  readonly curveOrigin: WattsOrigin | null;
}

/** The sums behind going from one option to another with more hosts. */
export interface SpreadingAnswer {
  readonly fromHosts: number;
  readonly toHosts: number;
  readonly added: readonly string[];
  /** On the hosts that were on already. */
  readonly savedWatts: number;
  readonly staticWatts: number;
  /** What the moved work costs on the added hosts. */
  readonly movedWatts: number;
  readonly pays: boolean;
}

export interface PowerAnswer {
  /** Of the hosts in use. */
  readonly watts: number;
  readonly wattsOrigin: WattsOrigin;
  /** Hosts with a curve that get no work, and are not known to run another job. */
  readonly switchOff: readonly string[];
  readonly switchOffWatts: number;
  /** The least power found on each number of hosts. Like `spreading`, it is empty unless placing for least power. */
  readonly options: readonly { readonly hosts: readonly string[]; readonly watts: number }[];
  /** The step that leads to the plan, and the step beyond it. */
  readonly spreading: readonly SpreadingAnswer[];
}

export interface PlanAnswer extends UsageAnswer {
  readonly job: string | null;
  readonly rate: number;
  readonly allocation: AllocationMethod;
  readonly placement: PlacementMethod;
  readonly operators: readonly (UsageAnswer & { name: string; rate: number; threads: number })[];
  readonly threads: number;
  /** What the totals ask for. */
  readonly slots: number;
  /** What the placement took, which is more where threads do not pack. */
  readonly slotsUsed: number;
  readonly hosts: readonly HostAnswer[];
  /** Null unless the power of every host in use is known. */
  readonly power: PowerAnswer | null;
  readonly notes: readonly string[];
}
