import { describe, expect, test, vi } from 'vitest';
import { recovered } from '../../node/consensus/core/recovery.ts';
import { runSeed } from '../faults/run-seed.ts';
import { newFleet, settledFleet } from './fleet.ts';
import { member } from './script.ts';

const SEEDS = [1, 2, 3, 4, 5];

function wipe(fleet, host) {
  fleet.kill(host);
  host.loseStore(true);
  fleet.start(host);
}

describe('founding', () => {
  test('waits for every founder, and says so', () => {
    const fleet = newFleet(4);
    const [a, b, c, d] = fleet.hosts;
    for (const host of [a, b, d]) fleet.start(host);
    fleet.world.runFor(30_000);
    expect([fleet.clusters(), fleet.on(d).standing.obstacle]).toEqual([0, expect.stringContaining('founders')]);
    fleet.start(c);
    fleet.settle();
    expect(fleet.on(d).standing.obstacle).toBeNull();
  });

  test('forty agents that start at once are one cluster with five voters in seconds', () => {
    const fleet = newFleet(40);
    fleet.startAll();
    expect(fleet.settle()).toBeLessThan(6000);
    expect(fleet.leader.participant.raft.log.lastIndex).toBeLessThan(15);
  });

  test('two wiped founders of three, cut off together, found nothing', () => {
    const fleet = settledFleet(7);
    const [a, b] = fleet.hosts;
    const heal = fleet.partition([a, b]);
    for (const host of [a, b]) wipe(fleet, host);
    fleet.world.runFor(60_000);
    expect([fleet.on(a).cluster, fleet.on(b).cluster]).toEqual([null, null]);
    heal();
    fleet.settle();
  });

  test('a wiped sole founder is found by its cluster before it founds another', () => {
    const fleet = settledFleet(3, { expect: 1 });
    const mark = fleet.commit();
    wipe(fleet, fleet.hosts[0]);
    fleet.settle();
    expect(fleet.on(fleet.hosts[0]).applier.state.marks).toContain(mark);
  });

  test('one that was also cut off gives its own cluster up when it meets the older', () => {
    const fleet = settledFleet(3, { expect: 1 });
    vi.spyOn(fleet.site.judge, 'inspect').mockReturnValue(null);
    const mark = fleet.commit();
    const [founder] = fleet.hosts;
    const heal = fleet.partition([founder]);
    wipe(fleet, founder);
    fleet.world.runFor(120_000);
    expect(fleet.clusters()).toBe(2);
    heal();
    fleet.settle();
    expect(fleet.on(founder).applier.state.marks).toContain(mark);
  });
});

describe('failover', () => {
  test.each(SEEDS)('seven agents survive five leaders, each replaced in one term (seed %d)', (seed) => {
    const fleet = settledFleet(7, { seed });
    const voterCounts = [];
    for (let kills = 0; kills < 5; kills++) {
      const { term } = fleet.leader.participant.raft;
      fleet.kill(fleet.leader.host);
      expect(fleet.timeUntil(() => fleet.agreed())).toBeLessThan(150);
      expect(fleet.leader.participant.raft.term).toBe(term + 1);
      fleet.commit();
      fleet.world.runFor(8000);
      voterCounts.push(fleet.leader.participant.raft.log.voters.length);
    }
    expect(voterCounts).toEqual([5, 5, 4, 3, 3]);
    expect(fleet.leader.participant.members).toHaveLength(7);
  });

  test.each(SEEDS)('a frozen leader is replaced, as learners too know, within 2.3 s (seed %d)', (seed) => {
    const fleet = settledFleet(7, { seed });
    const frozen = fleet.leader;
    frozen.freeze();
    expect(fleet.timeUntil(() => fleet.agreed(fleet.running.filter((each) => each !== frozen)))).toBeLessThan(2300);
    frozen.wake();
    fleet.settle();
  });

  test('ten minutes of delays up to 400 ms and 5% loss cause no election', () => {
    const fleet = settledFleet(5);
    const { term } = fleet.leader.participant.raft;
    fleet.site.network.weather = { lossShare: 0.05, duplicateShare: 0, longestDelayMs: 400 };
    fleet.world.runFor(600_000);
    expect(fleet.leader.participant.raft.term).toBe(term);
  });
});

describe('hosts that change', () => {
  test('every host may come back at a new address, if the names in join follow', () => {
    const fleet = settledFleet(7, { expect: 1 });
    for (const host of fleet.hosts) fleet.kill(host);
    for (const host of fleet.hosts) host.move();
    fleet.startAll();
    expect(fleet.settle()).toBeLessThan(10_000);
  });

  test('voters that have all moved find each other through a seed that has lost its log', () => {
    const fleet = settledFleet(3, { expect: 1 });
    const [seed, ...voters] = fleet.hosts;
    const mark = fleet.commit();
    for (const host of fleet.hosts) fleet.kill(host);
    for (const host of voters) host.move();
    seed.loseStore(false);
    fleet.startAll();
    expect(fleet.settle()).toBeLessThan(10_000);
    expect(fleet.on(seed).applier.state.marks).toContain(mark);
  });

  test('a wiped host gets its name back at once at its old address, and after half a minute at a new one', () => {
    const fleet = settledFleet(5);
    const host = fleet.hosts.findLast((each) => each !== fleet.leader.host);
    wipe(fleet, host);
    expect(fleet.settle()).toBeLessThan(4000);
    fleet.kill(host);
    host.move();
    wipe(fleet, host);
    fleet.world.runFor(25_000);
    expect(fleet.on(host).standing.obstacle).toMatch(/the name . belongs to the member at/);
    expect(fleet.settle()).toBeLessThan(10_000);
  });

  test('a removed agent stays out while it runs, and joins when it is restarted', () => {
    const fleet = settledFleet(4);
    const { host, self } = fleet.running.find((each) => each !== fleet.leader);
    fleet.leader.act(() => fleet.leader.participant.order({ kind: 'remove', id: self.id }, fleet.leader.nowMs));
    fleet.world.runFor(90_000);
    expect([fleet.leader.participant.members.length, fleet.on(host).members, fleet.on(host).leader]).toEqual([
      3,
      [],
      null,
    ]);
    fleet.kill(host);
    fleet.start(host);
    fleet.settle();
  });

  test('a frozen host that was removed is not admitted again by the next leader', () => {
    const fleet = newFleet(4);
    for (const host of fleet.hosts.slice(0, 3)) fleet.start(host);
    fleet.timeUntil(() => fleet.agreed());
    fleet.start(fleet.hosts[3]);
    fleet.settle();
    const { leader } = fleet;
    const frozen = fleet.processOn(fleet.hosts[3]);
    frozen.freeze();
    leader.act(() => leader.participant.order({ kind: 'remove', id: frozen.self.id }, leader.nowMs));
    fleet.timeUntil(() => leader.participant.members.length === 3);
    fleet.kill(leader.host);
    fleet.world.runFor(3000);
    expect(fleet.leader.participant.members.map(({ name }) => name)).not.toContain(frozen.self.name);
  });

  test('a voter is not removed if those that answer would be no quorum', () => {
    const fleet = settledFleet(3);
    const { leader } = fleet;
    const [dead, alive] = fleet.running.filter((each) => each !== leader);
    fleet.kill(dead.host);
    fleet.world.runFor(2000);
    leader.act(() => leader.participant.order({ kind: 'remove', id: alive.self.id }, leader.nowMs));
    expect(leader.participant.raft.log.voters).toHaveLength(3);
  });
});

describe('recovery', () => {
  test('by an agent whose log still lists its former self leaves one member of that name', () => {
    const members = [member('b/1'), { ...member('a/1'), name: 'a' }];
    const self = { id: 'a/2', name: 'a', address: 'a:1' };
    const { snapshot } = recovered(self, { id: 'c', epoch: 0, by: '' }, 1, { index: 1, term: 1, members });
    expect(snapshot.members.map(({ id, role }) => `${id} ${role}`)).toEqual(['b/1 learner', 'a/2 voter']);
  });

  test('is refused while there is a leader, and where another survivor knows more', () => {
    const fleet = settledFleet(5);
    const [behind, ahead, ...lost] = fleet.running.filter((each) => each !== fleet.leader);
    expect(behind.participant.objectionToRecovery()).toMatch(/has a leader/);
    const heal = fleet.partition([behind.host]);
    fleet.commit(ahead);
    for (const { host } of [fleet.leader, ...lost]) fleet.kill(host);
    heal();
    // With no majority left, pre-votes change nothing.
    fleet.world.runFor(5000);
    expect(behind.participant.objectionToRecovery()).toContain(`${ahead.self.name} holds more`);
    expect(ahead.participant.objectionToRecovery()).toBeNull();
  });

  test('keeps the log and raises the term, and lost voters that return together give way', () => {
    const fleet = settledFleet(5);
    const mark = fleet.commit();
    fleet.world.runFor(1000);
    const [survivor, , ...lost] = fleet.running;
    for (const { host } of lost) fleet.kill(host);
    fleet.world.runFor(5000);
    survivor.act(() => survivor.participant.recover(survivor.nowMs));
    const later = fleet.commit(survivor);

    const heal = fleet.partition(lost.map(({ host }) => host));
    fleet.startAll();
    fleet.world.runFor(20_000);
    heal();
    fleet.settle();
    for (const { participant } of fleet.running) {
      expect(participant.applier.state.marks).toEqual(expect.arrayContaining([mark, later]));
      expect(participant.raft.term).toBeGreaterThan(1000);
    }
  });
});

test('a seed tells the same story each time', () => {
  const story = () => {
    const lines = [];
    runSeed(7, { trace: (line) => lines.push(line) });
    return lines;
  };
  expect(story().length).toBeGreaterThan(20);
  expect(story()).toEqual(story());
});
