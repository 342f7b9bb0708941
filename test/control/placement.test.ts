import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planFileSchema } from '../../node/config/plan-file.ts';
import { sum } from '../../node/model/numbers.ts';
import { hostsOf } from '../../node/tools/plan/hosts.ts';
import { makePlan } from '../../node/tools/plan/make-plan.ts';

function plan(input, choices = {}) {
  const file = planFileSchema.parse(input);
  return makePlan({
    ...file,
    job: null,
    utilisation: 1,
    allocation: 'linear',
    placement: 'resource-aware',
    weights: { cpu: 1, memory: 1, network: 1 },
    hosts: hostsOf(file, [], 4),
    slotsPerHost: 4,
    keepOn: new Set(),
    ...choices,
  });
}

const operator = (name, rate, cpuPercent, memoryPercent?, more = {}) => ({
  name,
  profile: [{ rate, cpuPercent, memoryPercent }],
  ...more,
});
const curve = (idleWatts, ...points) => ({
  idleWatts,
  points: points.map(([throughput, watts]) => ({ throughput, watts })),
});
const slotsOf = ({ hosts }) => hosts.flatMap(({ slots }) => slots);
const threadsIn = (slot) => sum(slot.threads.map(({ count }) => count));
const used = ({ hosts }) => hosts.filter(({ slots }) => slots.length > 0).map(({ name }) => name);

const PUBLISHED = { rate: 105, operators: [operator('blob', 2, 6.73, 23.92)] };

describe('allocation', () => {
  test("Shukla and Simmhan's example takes 53 threads and 13 slots", () => {
    const answer = plan(PUBLISHED);
    expect(answer).toMatchObject({ threads: 53, slots: 13 });
    expect([answer.cpuPercent, answer.memoryPercent].map(Math.round)).toEqual([353, 1256]);
  });

  test('rates follow weights, selectivity and shares, whatever the order in the file', () => {
    const operators = [
      operator('join', 1000, 1, 1, { inputs: ['split', { from: 'b', share: 0.5 }] }),
      operator('split', 1000, 1, 1, { inputs: ['a'], selectivity: 10 }),
      operator('a', 1000, 1, 1, { weight: 3 }),
      operator('b', 1000, 1, 1),
    ];
    const rates = plan({ rate: 100, operators }).operators.map(({ name, rate }) => `${name} ${rate}`);
    expect(rates).toEqual(['a 75', 'b 25', 'split 75', 'join 762.5']);
  });

  test('an exact multiple needs no extra thread, an idle operator gets one, and unknown memory stays unknown', () => {
    const operators = [
      operator('a', 0.1, 10, undefined, { selectivity: 0 }),
      operator('b', 1, 10, 5, { inputs: ['a'] }),
    ];
    expect(plan({ rate: 0.1 + 0.2, operators }).operators).toMatchObject([
      { threads: 3, memoryPercent: null },
      { threads: 1 },
    ]);
  });

  test('a lower utilisation takes more threads', () => {
    expect(plan(PUBLISHED, { utilisation: 0.5 }).threads).toBe(105);
  });

  test('by model, whole slots get the best thread count, and the rest the fewest threads that cover it', () => {
    const rows = [
      [50, 28, 99, 90],
      [1, 2, 7, 24],
      [10, 16, 40, 30],
      [20, 24, 60, 40],
      [30, 30, 80, 50],
    ];
    const profile = rows.map(([threads, rate, cpuPercent, memoryPercent]) => ({
      threads,
      rate,
      cpuPercent,
      memoryPercent,
    }));
    for (const placement of ['round-robin', 'resource-aware']) {
      const answer = plan({ rate: 105, operators: [{ name: 'blob', profile }] }, { allocation: 'model', placement });
      expect(answer).toMatchObject({ threads: 100, slots: 4, cpuPercent: 280 });
      expect(slotsOf(answer).map(threadsIn)).toEqual([30, 30, 30, 10]);
    }
  });

  test('an absurd rate is refused at once', () => {
    expect(() => plan({ ...PUBLISHED, rate: 1e12 })).toThrow(/more than 5000 threads/);
  });
});

describe('round robin and resource-aware', () => {
  test('round robin keeps to the 13 slots and overfills one; resource-aware takes a 14th', () => {
    const dealt = plan(PUBLISHED, { placement: 'round-robin' });
    expect(slotsOf(dealt).map(threadsIn)).toEqual([5, ...Array(12).fill(4)]);
    expect(dealt.notes).toEqual(['Round robin overfills slots on: host-1.']);
    expect(plan(PUBLISHED)).toMatchObject({ slotsUsed: 14, notes: [] });
  });

  test('resource-aware keeps neighbours together, and overflows within the rack unless the network has no weight', () => {
    const operators = [operator('a', 1, 50, 10), operator('b', 1, 50, 10, { inputs: ['a'] })];
    const hosts = ['x', 'y', 'x'].map((rack, index) => ({ name: `h${index}`, rack, slots: 1 }));
    const answer = plan({ rate: 2, operators, hosts });
    expect(used(answer)).toEqual(['h0', 'h2']);
    expect(slotsOf(answer).map(({ threads }) => threads.length)).toEqual([2, 2]);
    expect(used(plan({ rate: 2, operators, hosts }, { weights: { cpu: 1, memory: 1, network: 0 } }))).toEqual([
      'h0',
      'h1',
    ]);
  });

  test.each(['round-robin', 'resource-aware'])('%s refuses too few slots', (placement) => {
    expect(() => plan({ ...PUBLISHED, hosts: [{ name: 'a', slots: 12 }] }, { placement })).toThrow(
      /Add hosts or slots/,
    );
  });
});

describe('least power', () => {
  const LEAST = { placement: 'least-power' };
  const twoHosts = (staticWatts) => ({
    rate: 100,
    operators: [operator('work', 50, 100)],
    hosts: [
      { name: 'a', curve: curve(15, [50, 25], [100, 55]) },
      { name: 'b', staticWatts, curve: curve(15, [50, 25], [100, 55]) },
    ],
  });

  test("Gulden's example: 30 W saved pays for 15 W static and 10 W moved", () => {
    const answer = plan(twoHosts(15), LEAST);
    expect(answer.power).toMatchObject({ watts: 50, wattsOrigin: 'estimated', switchOff: [] });
    expect(answer.power.spreading).toEqual([
      { fromHosts: 1, toHosts: 2, added: ['b'], savedWatts: 30, staticWatts: 15, movedWatts: 10, pays: true },
    ]);
  });

  test('at 21 W static it does not, and the host could be switched off', () => {
    expect(plan(twoHosts(21), LEAST).power).toMatchObject({
      watts: 55,
      switchOff: ['b'],
      switchOffWatts: 21,
      spreading: [{ pays: false }],
    });
  });

  test('a host that runs another job is not offered for switching off', () => {
    expect(plan(twoHosts(21), { ...LEAST, keepOn: new Set(['b']) }).power.switchOff).toEqual([]);
  });

  test('nothing is promised past the end of a curve, or without one', () => {
    expect(() => plan({ ...twoHosts(15), rate: 300 }, LEAST)).toThrow(/reach 200 records a second/);
    expect(() => plan(PUBLISHED, LEAST)).toThrow(/No host has a power curve/);
    const packed = plan({ ...twoHosts(15), rate: 150 });
    expect(packed).toMatchObject({ power: null, notes: ['Loaded past the end of the curve: a.'] });
  });

  test("curves that count every operator's records carry more than the job's rate", () => {
    const operators = [operator('a', 50, 100), operator('b', 50, 100, undefined, { inputs: ['a'] })];
    const answer = plan({ ...twoHosts(15), rate: 50, operators, curvesCount: 'operators' }, LEAST);
    expect(answer.hosts.map(({ throughput }) => throughput)).toEqual([50, 50]);
  });

  test('a large fleet of equal hosts runs each at its most efficient load', () => {
    const hosts = Array.from({ length: 40 }, (_, i) => ({
      name: `h${i}`,
      curve: curve(10, [50, 15], [100, 22], [200, 90]),
    }));
    const answer = plan({ rate: 1200, operators: [operator('work', 25, 25)], hosts }, LEAST);
    expect([used(answer).length, answer.power.switchOff.length, answer.power.watts]).toEqual([12, 28, 12 * 22]);
  });

  test('equal threads on convex curves get the least power of any placement', () => {
    const host = fc.record({ idle: fc.integer({ min: 1, max: 40 }), bend: fc.integer({ min: 1, max: 9 }) });
    const property = fc.property(fc.tuple(host, host, host), fc.integer({ min: 1, max: 12 }), (models, threads) => {
      const wattsOf = ({ idle, bend }, n) => (n === 0 ? 0 : idle + bend * n * n);
      const hosts = models.map((model, i) => ({
        name: `h${i}`,
        curve: curve(model.idle, ...[1, 2, 3, 4].map((n) => [n, wattsOf(model, n)])),
      }));
      const range = [0, 1, 2, 3, 4];
      const splits = range.flatMap((a) => range.map((b) => [a, b, threads - a - b])).filter(([, , c]) => c in range);
      const least = Math.min(...splits.map((split) => sum(split.map((n, i) => wattsOf(models[i], n)))));
      expect(plan({ rate: threads, operators: [operator('work', 1, 100)], hosts }, LEAST).power.watts).toBeCloseTo(
        least,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test('every placement places each thread once, and only round robin overfills', () => {
  const percent = fc.integer({ min: 1, max: 100 });
  const stages = fc.array(fc.tuple(fc.integer({ min: 20, max: 200 }), percent, percent), {
    minLength: 1,
    maxLength: 5,
  });
  const methods = [fc.constantFrom('linear', 'model'), fc.constantFrom('round-robin', 'resource-aware', 'least-power')];
  const property = fc.property(stages, ...methods, (rows, allocation, placement) => {
    const operators = rows.map((row, i) => operator(`o${i}`, ...row, { inputs: i > 0 ? [`o${i - 1}`] : [] }));
    const hosts = ['a', 'b', 'c'].map((name) => ({ name, slots: 9, curve: curve(5, [50, 10], [100, 40]) }));
    const answer = plan({ rate: 100, operators, hosts }, { allocation, placement });
    expect(sum(slotsOf(answer).map(threadsIn))).toBe(answer.threads);
    expect(answer.hosts.every(({ slots }) => slots.length <= 9)).toBe(true);
    const fullest = Math.max(...slotsOf(answer).flatMap((slot) => [slot.cpuPercent, slot.memoryPercent]));
    expect(placement === 'round-robin' || fullest <= 100).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
