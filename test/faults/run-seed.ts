import { MAX_VOTERS } from '../../node/consensus/core/members.ts';
import type { SharedCommand } from '../../node/control/shared-state.ts';
import { Fleet, type Layout } from './fleet.ts';
import { Nemesis } from './nemesis.ts';
import { demand, World } from './world.ts';

const SUFFERING_MS = 45_000;
/** Long enough for a host that lost both its disk and its address to get its name back. */
const HEALING_MS = 90_000;
/** How long an operator watches a leaderless cluster before `wattmesh recover`. */
const OPERATOR_MS = 10_000;

/** From barely above the floors to more than any host needs. */
function drawBudgetWatts(world: World, hosts: number): number {
  return hosts * Math.round(world.between(56, 80));
}

function drawLayout(world: World): Layout {
  const hosts = world.pick([1, 2, 3, 3, 3, 4, 4, 5, 5, 5, 6, 7]);
  const expect = Math.min(hosts, world.pick([1, 2, 3, 3, 3, 5, 7]));
  return {
    hosts,
    expect,
    seeds: world.pick([expect, hosts]),
    compactEntries: world.pick([4, 16, 512]),
    longestSyncMs: world.pick([2, 20, 300]),
    ballastBytes: world.chance(0.03) ? 600_000 : 0,
    budgetWatts: world.chance(0.4) ? drawBudgetWatts(world, hosts) : undefined,
    verification: world.chance(0.3) ? { share: 0.25, window: 6000 } : undefined,
  };
}

/** Mostly none: a mark alone fills the log. */
function drawCommand({ site: { world }, hosts }: Fleet): SharedCommand | null {
  if (world.chance(0.03)) return { type: 'pause', paused: world.chance(0.3) };
  if (world.chance(0.03)) return { type: 'pause-host', host: world.pick(hosts).self.name, paused: world.chance(0.5) };
  return null;
}

/** What still keeps the fleet from being one healthy cluster, or null. */
export function disorder(fleet: Fleet): string | null {
  const { leader, running } = fleet;
  if (leader === undefined || leader.participant.quorumAgeMs(leader.nowMs) === null) return 'no leader has a quorum';
  const { log } = leader.participant.raft;
  if (log.members.length !== running.length) return `there are ${log.members.length} members`;
  if (log.voters.length !== Math.min(MAX_VOTERS, running.length)) return `there are ${log.voters.length} voters`;
  for (const { self, participant } of running) {
    if (participant.leader?.id !== leader.self.id) return `${self.name} does not follow ${leader.self.name}`;
    if (participant.applier.index !== log.lastIndex) return `${self.name} is behind`;
    if (!log.members.some(({ id, address }) => id === participant.raft.id && address === self.address)) {
      return `${self.name} is not a member at its address`;
    }
  }
  return null;
}

/** What the hosts' limits still lack, or null. */
function looseness({ running, leader, site }: Fleet): string | null {
  if (site.budgetWatts === undefined) {
    const uncapped = running.find(({ capper }) => capper.capWatts === null);
    return uncapped ? `${uncapped.self.name} is not capped` : null;
  }
  const budgetWatts = leader?.participant.applier.state.shared.budget.live?.watts ?? site.budgetWatts;
  const limitsWatts = site.auditor.limitsWatts(running.map(({ self }) => self.name));
  return limitsWatts > budgetWatts ? `the limits add up to ${limitsWatts} W of ${budgetWatts} W` : null;
}

function converge(fleet: Fleet, nemesis: Nemesis, unmet: () => string | null): void {
  const { world } = fleet.site;
  for (let waitedMs = 0; unmet() !== null; waitedMs += 250) {
    demand(waitedMs < HEALING_MS, () => `convergence: ${String(unmet())}, ${HEALING_MS / 1000} s after healing`);
    world.runFor(250);
    if (waitedMs % OPERATOR_MS === OPERATOR_MS / 2) operate(fleet, nemesis);
  }
}

/** All that the manual asks of an operator: restart what was removed by mistake, and recover a quorum that is gone. */
function operate(fleet: Fleet, { expelled }: Nemesis): void {
  for (const { host, participant } of fleet.running) {
    if (!participant.standing.removed || !expelled.has(host)) continue;
    fleet.kill(host);
    fleet.start(host);
  }
  if (fleet.leader !== undefined || !fleet.quorumLost) return;
  const survivor = fleet.running.find(({ participant }) => participant.objectionToRecovery() === null);
  survivor?.act(() => survivor.participant.recover(survivor.nowMs));
  fleet.site.world.count('recoveries');
}

/** Safety while a fleet suffers, then liveness once it is healed. Throws a Violation, or returns what happened. */
export function runSeed(seed: number, trace?: (line: string) => void): ReadonlyMap<string, number> {
  const world = new World(seed, trace);
  const layout = drawLayout(world);
  world.tell(() => JSON.stringify(layout));
  const fleet = new Fleet(world, layout);
  const nemesis = new Nemesis(fleet);
  for (const host of fleet.hosts)
    world.after(world.anyScale(1, world.chance(0.15) ? 30_000 : 500), () => fleet.start(host));

  let suffering = true;
  world.every(world.anyScale(150, 2000), () => {
    if (suffering) fleet.processOn(world.pick(fleet.hosts))?.propose(drawCommand(fleet));
  });
  world.every(world.anyScale(5000, 60_000), () => {
    if (!suffering || layout.budgetWatts === undefined) return;
    const live = { watts: drawBudgetWatts(world, layout.hosts) };
    fleet.processOn(world.pick(fleet.hosts))?.propose({ type: 'budget', live });
  });
  nemesis.start();
  world.runFor(SUFFERING_MS);

  suffering = false;
  nemesis.heal();
  world.tell(() => 'HEALED');
  converge(fleet, nemesis, () => disorder(fleet));
  let [marks, proposedMs]: [number[], number] = [[], -Infinity];
  converge(fleet, nemesis, () => {
    const applied = fleet.running.map(({ participant }) => participant.applier.state);
    if (
      marks.length === 0 ||
      applied.some(
        ({ shared, marks: made }) => shared.paused || shared.pausedHosts || marks.some((mark) => !made.includes(mark)),
      )
    ) {
      if (world.nowMs - proposedMs < OPERATOR_MS) return 'not every host can resume the cluster';
      proposedMs = world.nowMs;
      marks = fleet.running.flatMap((process) => [
        process.propose({ type: 'pause', paused: false }),
        process.propose({ type: 'pause-host', host: process.self.name, paused: false }),
      ]);
      return 'no host has tried to resume the cluster';
    }
    return looseness(fleet) ?? disorder(fleet);
  });
  for (const { participant } of fleet.running) {
    if (participant.cluster) fleet.site.judge.checkNothingLost(participant.cluster, participant.applier.state);
  }
  return world.tally;
}
