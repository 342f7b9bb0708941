import { describe, expect, test } from 'vitest';
import { runUtility } from '../../bench/intents/utility.ts';
import { parseConfig } from '../../node/config/load.ts';
import { BudgetAllocator } from '../../node/control/budget/allocator.ts';
import { divide } from '../../node/control/budget/divide.ts';
import { entryOf, NO_BUDGET, withAllotment, withLiveBudget } from '../../node/control/budget/table.ts';
import { transfer } from '../../node/control/budget/transfer.ts';
import { wantsOf } from '../../node/control/budget/wants.ts';
import { Floor } from '../../node/control/floor.ts';
import { utilityOf } from '../../node/control/utility.ts';
import { plainIntent } from '../../node/model/intent.ts';
import { jobSample, sample, ScriptedHost } from './support.ts';

test.each([
  [{}, { delaySeconds: 1, juice: 0.5 }, 4],
  [{}, { delaySeconds: 3, juice: 0.5 }, 2],
  [{}, {}, null],
  [{ maxDelaySeconds: null, minJuice: 0.8 }, { delaySeconds: 99, juice: 0.4 }, 2],
  [{ maxDelaySeconds: null, maxLatencySeconds: 0.1 }, { latencySeconds: 0.4 }, 1],
  [{ maxDelaySeconds: null, maxLatencySeconds: 0.1, minJuice: 0.8 }, { latencySeconds: 0.2, juice: 1 }, 3],
])('priority 4 with %o and %o is worth %s', (objectives, service, utility) => {
  const unknown = { delaySeconds: null, latencySeconds: null, juice: null };
  expect(utilityOf({ ...plainIntent(2), priority: 4, ...objectives }, { ...unknown, ...service })).toBe(utility);
});

describe('dividing', () => {
  /** It needs 40 W for nothing and 80 W for its input. */
  function bidder(host, intents) {
    const appetite = {
      arrival: 100,
      points: [
        [1, 40.4],
        [200, 120],
      ],
      pinned: 'by-watts',
    };
    const jobs = Object.entries(intents).map(([name, more]) =>
      jobSample({ name, delaySeconds: 0, intent: { ...plainIntent(2), ...more } }),
    );
    return { host, sample: sample({ jobs }), claim: { floorWatts: 40, topWatts: 150, appetite }, presentWatts: 60 };
  }
  const parts = (watts, ...bidders) => [...divide(wantsOf(bidders, false), watts).values()].map(Math.round);
  const [gold, bronze] = [{ gold: { priority: 10 } }, { bronze: { priority: 1 } }];

  test('the low priority yields first, and gets all that is left', () => {
    expect(parts(140, bidder('a', gold), bidder('b', bronze))).toEqual([81, 59]);
    expect(parts(100, bidder('a', gold), bidder('b', bronze))).toEqual([60, 40]);
  });

  test('a shared host serves the most demanding of its jobs', () => {
    expect(parts(130, bidder('a', { ...gold, ...bronze }), bidder('b', bronze))).toEqual([81, 49]);
  });

  test('a job gets no more than its juice objective while another starves', () => {
    const half = { half: { priority: 10, maxDelaySeconds: null, minJuice: 0.5 } };
    expect(parts(110, bidder('a', half), bidder('b', bronze))).toEqual([60, 50]);
  });

  test('a latency objective that cannot be met takes no watts', () => {
    const prompt = { prompt: { priority: 10, maxDelaySeconds: null, maxLatencySeconds: 1 } };
    expect(parts(110, bidder('a', prompt), bidder('b', bronze))).toEqual([40, 70]);
  });

  test('hosts that cannot keep any allowance cause no endless writes', () => {
    const allocator = new BudgetAllocator(1);
    const members = ['a', 'b', 'c'];
    const entries = [120, 20, 20].map((watts, i) => ({ host: members[i], watts, reservedWatts: watts, since: 0 }));
    let table = { live: { watts: 213 }, watts: 213, version: 0, entries };
    for (let round = 0; round < 50; round++) {
      const reports = members.map((host) => {
        const { sample, claim } = bidder(host, gold);
        const keeps = host === 'c' ? { mostWatts: entryOf(table, host)?.watts ?? 0 } : { mostWatts: 180 };
        const heard = { term: 1, version: table.version, firm: true, floorGuessed: false, ...keeps };
        return [host, { sample: { ...sample, claim: { ...claim, ...heard } } }];
      });
      // The leader looks again after each commit, before any host has heard of it.
      for (const tick of [true, false]) {
        const allot = allocator.next({ table, members, reports: new Map(reports) }, tick);
        if (allot) table = withAllotment(table, allot);
      }
    }
    expect(table.version).toBeLessThan(10);
  });

  test('a host that could not keep a low allowance is raised with the budget', () => {
    const allocator = new BudgetAllocator(1);
    const members = ['a', 'b'];
    let table = NO_BUDGET;
    /** The limits of `a` can come to 70 W whatever it is told. */
    function allowancesUnder(watts) {
      table = withLiveBudget(table, { watts });
      for (let interval = 0; interval < 20; interval++) {
        const reports = members.map((host) => {
          const { sample, claim } = bidder(host, gold);
          const mostWatts = Math.max(entryOf(table, host)?.watts ?? 0, host === 'a' ? 70 : 0);
          const heard = { term: 1, version: table.version, mostWatts, firm: true, floorGuessed: false };
          return [host, { sample: { ...sample, claim: { ...claim, ...heard } } }];
        });
        const allot = allocator.next({ table, members, reports: new Map(reports) }, true);
        if (allot) table = withAllotment(table, allot);
      }
      return members.map((host) => Math.round(entryOf(table, host).watts));
    }
    expect(allowancesUnder(120)).toEqual([60, 50]);
    expect(allowancesUnder(134)).toEqual([67, 64]);
    expect(allowancesUnder(280)).toEqual([140, 140]);
  });

  test('what nobody needs is spread, up to the original limits', () => {
    expect(parts(1000, bidder('a', gold), bidder('b', bronze))).toEqual([150, 150]);
  });
});

describe('moving watts', () => {
  const entry = (host) => ({ host, watts: 100, reservedWatts: 100, since: 1, firm: true });
  const start = { ...NO_BUDGET, watts: 200, version: 1, entries: [entry('a'), entry('b')] };
  const targets = new Map(Object.entries({ a: 60, b: 140 }));
  const next = (table, claim, members = ['a', 'b']) =>
    transfer(
      { table, term: 1, members, claims: new Map(claim ? [['a', { term: 1, firm: true, ...claim }]] : []) },
      200,
      targets,
    );
  const lowered = withAllotment(start, next(start));

  test('lowers first, and raises only after the acknowledgement', () => {
    expect(lowered.entries).toMatchObject([
      { host: 'b', watts: 100 },
      { host: 'a', watts: 60, reservedWatts: 100 },
    ]);
    expect(next(lowered, { version: 1, mostWatts: 100 })).toBeNull();
    expect(next(lowered, { version: 2, mostWatts: 60 }).changed).toMatchObject([{ reservedWatts: 60 }, { watts: 140 }]);
  });

  test('frees only what the host has really given up', () => {
    expect(next(lowered, { version: 2, mostWatts: 90 }).changed).toMatchObject([{ reservedWatts: 90 }, { watts: 110 }]);
  });

  test("frees a silent host's watts when it is removed, and not before", () => {
    const raise = (members) =>
      transfer({ table: start, term: 1, members, claims: new Map() }, 200, new Map([['b', 140]]));
    expect(raise(['a', 'b'])).toBeNull();
    expect(raise(['b'])).toMatchObject({ dropped: ['a'], changed: [{ watts: 140 }] });
  });

  test('raises no host within its own reserve while more is reserved than there is', () => {
    const table = { ...start, entries: [{ ...entry('a'), watts: 20, reservedWatts: 150 }, entry('b')] };
    const claims = new Map([['a', { term: 1, version: 1, firm: true, mostWatts: 150 }]]);
    const raise = transfer({ table, term: 1, members: ['a', 'b'], claims }, 200, new Map([['a', 150]]));
    expect(raise.changed).toMatchObject([{ host: 'a', watts: 100 }]);
  });

  test('a restarted host acknowledges nothing before it knows what it may draw', () => {
    const host = new ScriptedHost({ mode: 'observe', budgetWatts: 200 });
    host.standing = { boundWatts: null, limitWatts: null };
    host.answer(host.effects.report.at(-1).report, { allowance: { version: 3, watts: 50 } });
    expect(host.sample.claim).toMatchObject({ term: 0, version: 0 });
    expect(host.tick().sample.claim).toMatchObject({ term: 1, version: 3, mostWatts: 80 });
  });

  test('a command that commits late does nothing', () => {
    expect(withAllotment(lowered, next(start))).toBe(lowered);
  });
});

test('on modelled hosts, a budget holds from the first interval and beats an even split', () => {
  const { reached, optimum, even, highestWatts, budgetWatts } = runUtility('xeon_4316', 0.9);
  expect(highestWatts).toBeLessThanOrEqual(budgetWatts);
  expect(reached).toBeGreaterThan(Math.max(even, optimum * 0.95));
});

test('deep sleep on a quiet night does not sink the floor', () => {
  const floor = new Floor();
  for (const point of [
    { throughput: 100, watts: 60 },
    { throughput: 200, watts: 80 },
  ]) {
    floor.meter({ watts: point.watts, cpuBusy: 1 });
    floor.saturatedAt(point);
  }
  floor.meter({ watts: 12, cpuBusy: 0.01 });
  expect(floor.watts).toBeCloseTo(40.4);
});

test('a file whose budget is below its floors is refused with the least that would do', () => {
  const text = 'power: { floorWatts: 50 }\ncontrol: { budgetWatts: 40 }';
  expect(() => parseConfig(text, 'w.yaml')).toThrow(/control.budgetWatts.*at least 50/);
});
