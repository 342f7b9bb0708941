import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PressureMeter } from '../../node/metrics/pressure.ts';
import { scratchDir } from '../support/helpers.ts';

function cgroup() {
  const cgroupDir = scratchDir();
  const averages = 'avg10=9.00 avg60=9.00 avg300=9.00';
  const write = (text) => fs.writeFileSync(path.join(cgroupDir, 'cpu.pressure'), text);
  const waited = (micros) => write(`some ${averages} total=${micros}\nfull ${averages} total=7\n`);
  return { entry: { cgroupDir, maxPressure: 0.1 }, write, waited };
}

test('pressure is the gain in `some total`, and unknown at the first look and after a restart', () => {
  const [meter, { entry, waited }] = [new PressureMeter(), cgroup()];
  const results = [5e6, 5.5e6, 100, 200].map((micros, index) => (waited(micros), meter.read([entry], index * 2000)));
  expect(results.map(({ kind }) => kind)).toEqual(['unknown', 'good', 'unknown', 'good']);
  expect(results[1].readings).toMatchObject([{ seconds: 2, waitedSeconds: 0.5, maxPressure: 0.1 }]);
});

test('one cgroup that is missing or garbled makes all unknown, and is named', () => {
  const [meter, sound, other] = [new PressureMeter(), cgroup(), cgroup()];
  sound.waited(1);
  meter.read([sound.entry], 0);
  expect(meter.read([sound.entry, other.entry], 1000).reason).toContain(other.entry.cgroupDir);
  other.write('');
  expect(meter.read([sound.entry, other.entry], 2000).reason).toMatch(/has no line/);
});

test('with nothing to protect there is no pressure', () => {
  expect(new PressureMeter().read([], 0)).toBeUndefined();
});
