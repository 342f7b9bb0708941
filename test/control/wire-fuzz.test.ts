// A figure that fails its schema would make a host fall silent, or keep its cache from being committed.
import { expect, test } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { Arbiter } from '../../node/control/arbiter.ts';
import { cacheEntrySchema } from '../../node/control/cache.ts';
import { HostController } from '../../node/control/host-controller.ts';
import { grantSchema, reportSchema } from '../../node/control/protocol.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { seededRandom } from '../../node/model/random.ts';
import { STRATEGIES } from '../../node/model/strategy-names.ts';
import { reading } from './support.ts';

function oddSpell(random) {
  const pick = (...values) => values[Math.floor(random() * values.length)];
  const backlog = pick(null, 0, 0, 5, 1e6);
  const backlogGrowth = backlog === null ? null : pick(0, 0, -1e4, 50);
  return {
    job: { backlog, backlogGrowth, busy: pick(null, 0, 0.5, 1), backPressure: pick(null, 0, 1) },
    throughput: pick(0, 0, 0.01, 1, 1000, 1000, 5000, 1e7),
    watts: pick(null, 0.5, 20, 60, 60, 100),
    cpuBusy: pick(null, 0, 0.5, 1),
    noise: pick(0, 0.05),
  };
}

/** Returns the number of intervals with a cap. */
function play(control, seed) {
  const random = seededRandom(seed);
  const strategy = strategyKind(control);
  const arbiter = new Arbiter(1, 1000, strategy.forLeader?.());
  const settings = {
    host: 'a',
    cpu: 'x',
    strategy,
    floorWatts: null,
    control,
    wattsOrigin: 'modelled',
    firstSerial: 1,
  };
  let [controller, state, spell, capWatts, capped] = [null, sharedStateMachine.initial, null, null, 0];
  for (let nowMs = 1000; nowMs < 300_000; nowMs += 1000) {
    if (!spell || random() < 0.08) spell = oddSpell(random);
    if (!controller || random() < 0.005) controller = new HostController(settings);
    const noisy = (value) => value * (1 + spell.noise * (random() - 0.5));
    const watts = spell.watts && Math.min(noisy(spell.watts), capWatts ?? Infinity);
    const job = reading(nowMs, { ...spell.job, throughput: noisy(spell.throughput) });
    controller.follow(1, state);
    controller.observe(nowMs, {
      power: { watts, cpuBusy: spell.cpuBusy, throttled: false, capWatts },
      sources: { kind: 'good', jobs: [{ reading: job, maxDelaySeconds: seed % 3 ? 2 : 60 }] },
      obstacle: null,
    });
    const authority = { nowMs, quorumAgeMs: 0, state };
    arbiter.tick(authority);
    controller.receive(
      nowMs,
      grantSchema.parse(arbiter.answer('a', reportSchema.parse(controller.report(nowMs)), authority)),
    );
    capWatts = controller.order(nowMs).capWatts ?? null;
    if (capWatts !== null) capped++;
    const entry = controller.entryToWrite(1);
    if (entry) state = sharedStateMachine.apply(state, { type: 'learn', entry: cacheEntrySchema.parse(entry) });
  }
  return capped;
}

test.each(STRATEGIES)('%s keeps to the schemas whatever it reads', (strategy) => {
  const control = controlSchema.parse({ mode: 'enforce', strategy, search: { wait: '2s' } });
  let capped = 0;
  for (let seed = 1; seed <= (strategy === 'curve' ? 200 : 30); seed++) capped += play(control, seed);
  expect(capped).toBeGreaterThan(0);
});
