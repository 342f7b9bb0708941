// `scaling_max_freq` shows the lower of its writers' request and the platform's.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Kernel, maxFreq, policy, release } from './kernel.ts';

const TOP = 3000000;

/** On the curve, 60 W is 1.5 GHz and 100 W is 2.4 GHz. */
async function start(prepare = () => undefined, ...others) {
  const kernel = new Kernel(policy(0), ...others);
  prepare(kernel);
  return { kernel, ...(await kernel.open({ curveFile: kernel.curve() })) };
}

test("at the start, a platform's limit ends and an administrator's stays, after one wait for both", async () => {
  const limit = (kernel) => kernel.limitByPlatform(0, 2000000);
  const { kernel, gate, cap, step } = await start(limit, policy(1, { scaling_max_freq: 2000000 }));
  cap(60);
  step();
  expect([kernel.khz(0), kernel.khz(1), kernel.waits]).toEqual([1500000, 1500000, 1]);
  await gate.close();
  kernel.limitByPlatform(0, Infinity);
  expect([kernel.khz(0), kernel.khz(1)]).toEqual([TOP, 2000000]);
});

test('a low reading that is in the way of no cap is not written over', async () => {
  const { kernel, gate, cap } = await start((it) => it.limitByPlatform(0, 2000000));
  cap(100);
  await gate.close();
  expect(kernel.writes).toEqual([]);
});

test.each([
  ['a read has seen it', 1],
  ['none has', 0],
])("a platform's limit that hides the cap at the release does not keep it, if %s", async (_, steps) => {
  const { kernel, gate, cap, step } = await start();
  cap(100);
  step();
  kernel.limitByPlatform(0, 1200000);
  for (let i = 0; i < steps; i++) step();
  release(gate);
  kernel.limitByPlatform(0, Infinity);
  expect(kernel.khz(0)).toBe(TOP);
});

test("a crash does not make the platform's limit last", async () => {
  const kernel = new Kernel(policy(0));
  kernel.limitByPlatform(0, 2000000);
  await kernel.crash(60, { curveFile: kernel.curve() });
  expect(kernel.khz(0)).toBe(1500000);
  await kernel.open({ enforce: false });
  kernel.limitByPlatform(0, Infinity);
  expect(kernel.khz(0)).toBe(TOP);
});

test('a platform that moves its limit every interval is probed once', async () => {
  const { kernel, cap, step } = await start();
  cap(100);
  step();
  for (let i = 0; i < 10; i++) {
    kernel.limitByPlatform(0, 1000000 + i * 100000);
    step();
  }
  expect(kernel.waits).toBe(1);
});

test("however caps and the platform's limits come and go, the request ends as it began", async () => {
  const event = fc.oneof(
    fc.record({ capWatts: fc.constantFrom(null, 50, 60, 80, 100, 140) }),
    fc.record({ platformKhz: fc.constantFrom(1000000, 1500000, 2000000, 2400000, Infinity) }),
  );
  const property = fc.asyncProperty(fc.array(event, { minLength: 4, maxLength: 12 }), async (events) => {
    const { kernel, gate, cap, step } = await start();
    for (const { capWatts, platformKhz } of events) {
      if (platformKhz) kernel.limitByPlatform(0, platformKhz);
      else if (capWatts) cap(capWatts);
      else release(gate);
      step();
    }
    await gate.close();
    expect(kernel.get(maxFreq(0))).toBe(TOP);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
