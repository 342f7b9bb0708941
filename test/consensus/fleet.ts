// Whole participants on the fault simulation's virtual network, for stories that take minutes.
import { Fleet } from '../faults/fleet.ts';
import { disorder } from '../faults/liveness.ts';
import { World } from '../faults/world.ts';

export function newFleet(hosts, { seed = 1, expect = Math.min(3, hosts), seeds = expect } = {}) {
  const world = new World(seed);
  const fleet = new Fleet(world, { hosts, expect, seeds, compactEntries: 64, longestSyncMs: 5, ballastBytes: 0 });
  const { network } = fleet.site;

  /** The virtual milliseconds until `holds`. */
  function timeUntil(holds, limitMs = 60_000) {
    const startMs = world.nowMs;
    while (!holds()) {
      if (world.nowMs - startMs > limitMs) throw new Error(`never: ${holds} (${disorder(fleet)})`);
      world.runFor(10);
    }
    return world.nowMs - startMs;
  }

  return Object.assign(fleet, {
    world,
    timeUntil,
    settle: () => timeUntil(() => disorder(fleet) === null),
    startAll: () => fleet.hosts.forEach((host) => fleet.start(host)),
    on: (host) => fleet.processOn(host).participant,
    clusters: () => new Set(fleet.running.flatMap(({ participant }) => participant.cluster?.id ?? [])).size,
    agreed: (processes = fleet.running) =>
      processes.includes(fleet.leader) &&
      processes.every(({ participant }) => participant.leader?.id === fleet.leader.self.id),
    commit(process = fleet.leader) {
      const mark = process.propose(null);
      timeUntil(() => process.participant.applier.state.marks.includes(mark));
      return mark;
    },
    partition(side) {
      for (const a of side) {
        for (const b of fleet.hosts.filter((host) => !side.includes(host))) {
          network.cuts.add(`${a.self.name} ${b.self.name}`).add(`${b.self.name} ${a.self.name}`);
        }
      }
      return () => network.cuts.clear();
    },
  });
}

export function settledFleet(hosts, options) {
  const fleet = newFleet(hosts, options);
  fleet.startAll();
  fleet.settle();
  return fleet;
}
