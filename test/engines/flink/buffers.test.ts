import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Buffers } from '../../../node/engines/flink/buffers.ts';
import { QueueAge } from '../../../node/engines/flink/queue-age.ts';

/** The ages for one `[left, queued]` a second. */
function ages(...readings) {
  const age = new QueueAge();
  return readings.map(([left, queued], second) => age.next(second, left, queued));
}

describe("a queue's age", () => {
  test('is that of its oldest record, whatever comes and goes', () => {
    const second = fc.record({ comes: fc.nat(50), goes: fc.nat(50) });
    const holds = (seconds) => {
      const [age, queue] = [new QueueAge(), []];
      let left = 0;
      age.next(0, 0, 0);
      for (const [index, { comes, goes }] of seconds.entries()) {
        for (let i = 0; i < comes; i++) queue.push(index + i / comes);
        left += queue.splice(0, goes).length;
        expect(age.next(index + 1, left, queue.length)).toBeCloseTo(index + 1 - (queue[0] ?? index + 1), 6);
      }
    };
    fc.assert(fc.property(fc.array(second, { maxLength: 40 }), holds), { seed: 1 });
  });

  test('is known from the second reading, for a queue that was already long', () => {
    expect(ages([5000, 300], [5100, 300])).toEqual([0, 3]);
  });

  test('is short for a burst that was there at the first reading', () => {
    expect(ages([0, 1500], [1000, 501])[1]).toBe(1.5);
  });

  test('is not dated days back by a stall at the first reading', () => {
    expect(ages([0, 500_000], [40, 500_000], [100_040, 500_000])).toEqual([0, 11, expect.closeTo(10, 1)]);
  });

  test('starts again when the counter does', () => {
    expect(ages([5000, 300], [5100, 300], [10, 50], [110, 50])).toEqual([0, 3, 0, 0.5]);
  });
});

describe('the wait in the buffers', () => {
  /** `graph` maps vertices to their inputs. By default a stage takes 1000 bytes a second, and a task of this host 100. */
  function waitWith(graph, stages, tasks = {}) {
    const buffers = new Buffers(Object.entries(graph).map(([id, inputs]) => ({ id, inputs })));
    const rates = (traits, second, usual) =>
      Object.entries(traits).map(([vertexId, { input = 0, output = 0, busy = 1, bytesPerSecond = usual }]) => {
        const bytes = { consumed: bytesPerSecond * second, input, output };
        return { vertexId, busy, backPressure: 0, bytesPerSecond, bytes };
      });
    return [1, 2].map((second) => buffers.next(rates(tasks, second, 100), rates(stages, second, 1000), 1))[1];
  }

  const FORK = { a: [], main: ['a'], side: ['a'] };

  test.for([0.3, 0.9])("does not charge a thin branch with the other's unflushed bytes, at %d busy", (busy) => {
    const stages = { a: { output: 90_000 }, main: { bytesPerSecond: 1e6, busy }, side: { bytesPerSecond: 200 } };
    expect(waitWith(FORK, stages)).toBeCloseTo(0.09, 2);
  });

  test('is not hidden by an idle branch with a few bytes before it', () => {
    const stages = { a: { output: 3e6 }, main: { bytesPerSecond: 1e6 }, side: { input: 200, busy: 0.1 } };
    expect(waitWith(FORK, stages)).toBeCloseTo(3, 1);
  });

  test('is that of a slow subtask whose sender shares its TaskManager', () => {
    const stages = { a: { output: 800 }, b: { busy: 0.3 } };
    expect(waitWith({ a: [], b: ['a'] }, stages, { a: { output: 800 }, b: {} })).toBe(8);
  });

  test('adds up along a path, on both sides of each edge', () => {
    const stages = { a: { output: 2000 }, b: { input: 1000, output: 1500 }, c: { input: 500 } };
    expect(waitWith({ a: [], b: ['a'], c: ['b'] }, stages)).toBe(5);
  });

  test('is that of the slower of two lanes, which has the queue of their sender', () => {
    const stages = { a: { output: 3000 }, slow: { input: 2000 }, fast: { busy: 0.1 }, join: { input: 0, busy: 0.1 } };
    expect(waitWith({ a: [], slow: ['a'], fast: ['a'], join: ['slow', 'fast'] }, stages)).toBeCloseTo(4.9);
  });

  test('is none before a stage that is mostly idle', () => {
    expect(waitWith({ a: [], b: ['a'] }, { a: { output: 2000 }, b: { busy: 0.3 } })).toBe(0);
  });

  test('is that of the one slow subtask among ten, on its host', () => {
    const stages = { a: { output: 300 }, b: { input: 100, busy: 0.3 } };
    expect(waitWith({ a: [], b: ['a'] }, stages, { b: { input: 100 } })).toBe(4);
  });

  test("gives a subtask with next to no queue little of its senders'", () => {
    const stages = { a: { output: 100 }, b: { input: 1 } };
    expect(waitWith({ a: [], b: ['a'] }, stages, { b: { input: 1 } })).toBeCloseTo(0.1, 2);
  });
});
