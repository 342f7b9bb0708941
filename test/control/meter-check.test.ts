import { expect, test } from 'vitest';
import { MeterCheck } from '../../node/control/meter-check.ts';
import { ScriptedHost } from './support.ts';

function believed(...readings) {
  const check = new MeterCheck();
  return readings.map(({ limitWatts = null, ...more }) => {
    return check.check({ cpuBusy: 0.5, throttled: false, capWatts: null, ...more }, limitWatts).watts;
  });
}

test('power that falls with no cause is unknown until it has lasted', () => {
  const draws = (...all) => believed(...all.map((watts) => ({ watts })));
  expect(draws(80, 30, 50, 80)).toEqual([80, null, null, 80]);
  expect(draws(80, 30, 30, 30, 30)).toEqual([80, null, null, 30, 30]);
});

test.each([{ cpuBusy: 0.2 }, { limitWatts: 40 }, { throttled: true }])('%o is a cause', (cause) => {
  expect(believed({ watts: 80 }, { watts: 40, ...cause })).toEqual([80, 40]);
});

/** The lowest cap that the host allows after these readings. */
function lowestCap(standing, ...readings) {
  const host = Object.assign(new ScriptedHost(), { wanted: 1, standing });
  host.follow(host.state);
  return host.answer(readings.map((power) => host.tick({ power })).at(-1)).cap;
}

test('a stalled counter does not lower the floor, even while the host idles', () => {
  const [good, stalled] = [{ watts: 80 }, { watts: 9, cpuBusy: 0 }];
  expect(lowestCap({}, good, good, good, stalled, stalled)).toBe(40);
});

test('the first readings alone allow no deep cap', () => {
  const [standing, low] = [{ originalWatts: 150 }, { watts: 12 }];
  expect(lowestCap(standing, low, low)).toBe(50);
  expect(lowestCap(standing, low, low, { watts: 80 })).toBe(40);
  expect(lowestCap(standing, low, low, low)).toBe(6);
});
