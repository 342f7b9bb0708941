// R-Storm's placement (Peng et al., 2015): the slot whose free resources are nearest the need, near the thread's inputs.
import { sum } from '../../model/numbers.ts';
import { claimOf, SLOT_PERCENT, type Allocation, type Bundle } from './allocation.ts';
import { FilledHost, tooFewSlots, type SlotHost, type SlotPlacement, type Slot } from './slots.ts';

export interface Weights {
  readonly cpu: number;
  readonly memory: number;
  readonly network: number;
}

const SAME_RACK = 0.5;

function networkDistance(a: SlotHost, b: SlotHost): number {
  if (a === b) return 0;
  return a.rack === b.rack ? SAME_RACK : 1;
}

function resourceDistance(slot: Slot, bundle: Bundle, weights: Weights): number {
  const { cpu, memory } = claimOf(bundle);
  return (
    weights.memory * ((slot.freeMemoryPercent - memory) / SLOT_PERCENT) ** 2 +
    weights.cpu * ((slot.freeCpuPercent - cpu) / SLOT_PERCENT) ** 2
  );
}

function nearestSlot(
  hosts: readonly FilledHost[],
  bundle: Bundle,
  neighbours: readonly SlotHost[],
  weights: Weights,
): { host: FilledHost; slot: Slot } | undefined {
  let best: { host: FilledHost; slot: Slot; distance: number } | undefined;
  for (const host of hosts) {
    const away = sum(neighbours.map((other) => networkDistance(host.host, other))) / Math.max(1, neighbours.length);
    for (const slot of host.candidates().filter((each) => each.fits(bundle))) {
      const distance = resourceDistance(slot, bundle, weights) + weights.network * away;
      if (distance < (best?.distance ?? Infinity)) best = { host, slot, distance };
    }
  }
  return best;
}

/** Each sweep of the graph places one bundle of every operator, so that neighbours land together. No slot is overfilled. */
export function placeResourceAware(
  { operators }: Allocation,
  hosts: readonly SlotHost[],
  weights: Weights,
): SlotPlacement {
  const filled = hosts.map((host) => new FilledHost(host));
  // Ties go to the first, and so the job starts on the largest host.
  const bySize = filled.toSorted((a, b) => b.host.slots - a.host.slots);
  const latest = new Map<string, SlotHost>();
  const sweeps = Math.max(...operators.map(({ bundles }) => bundles.length));
  for (let sweep = 0; sweep < sweeps; sweep++) {
    for (const { operator, bundles } of operators) {
      const bundle = bundles[sweep];
      if (!bundle) continue;
      const names = operator.inputs.length > 0 ? operator.inputs.map(({ from }) => from) : [operator.name];
      const neighbours = names.flatMap((name) => latest.get(name) ?? []);
      const nearest = nearestSlot(bySize, bundle, neighbours, weights);
      if (!nearest) return tooFewSlots(`No slot has room left for a thread of ${operator.name}`);
      nearest.host.add(nearest.slot, bundle);
      latest.set(operator.name, nearest.host.host);
    }
  }
  return { kind: 'placed', hosts: filled };
}
