import { sum } from '../../model/numbers.ts';
import type { Allocation } from './allocation.ts';
import { FilledHost, Slot, tooFewSlots, type SlotHost, type SlotPlacement } from './slots.ts';

/**
 * Takes the allocation's slots from the hosts in turn and deals threads to them in turn, blind to what they use, as
 * Storm's default scheduler does. Bundles that need a slot to themselves get theirs first.
 */
export function placeRoundRobin({ operators, slots: needed }: Allocation, hosts: readonly SlotHost[]): SlotPlacement {
  const bundles = operators.flatMap((operator) => operator.bundles);
  const whole = bundles.filter(({ wholeSlot }) => wholeSlot);
  const shared = bundles.filter(({ wholeSlot }) => !wholeSlot);
  const count = Math.max(needed, whole.length + Math.min(1, shared.length));
  const offered = sum(hosts.map(({ slots }) => slots));
  if (offered < count) return tooFewSlots(`The job needs ${count} slots, and the hosts have ${offered}`);

  const filled = hosts.map((host) => new FilledHost(host));
  const turns: [FilledHost, Slot][] = [];
  for (let round = 0; turns.length < count; round++) {
    for (const each of filled) if (round < each.host.slots) turns.push([each, new Slot()]);
  }
  for (const [index, bundle] of [...whole, ...shared].entries()) {
    const turn = index < count ? index : whole.length + ((index - whole.length) % (count - whole.length));
    const [host, slot] = turns[turn] ?? [];
    if (slot) host?.add(slot, bundle);
  }
  return { kind: 'placed', hosts: filled };
}
