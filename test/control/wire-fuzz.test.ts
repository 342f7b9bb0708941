// A figure that fails its schema would make a host fall silent, or keep its cache from being committed.
import { expect, test } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { cacheEntrySchema } from '../../node/control/cache.ts';
import { Leader } from '../../node/control/leader.ts';
import { grantSchema, reportSchema } from '../../node/control/protocol.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { seededRandom } from '../../node/model/random.ts';
import { STRATEGIES } from '../../node/model/strategy-names.ts';
import { DrivenHost, reading } from './support.ts';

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
  const leader = new Leader({ intervalMs: 1000, strategy }, random);
  const members = [{ id: 'a', name: 'a' }];
  let [host, spell, capped] = [null, null, 0];
  for (let second = 0; second < 300; second++) {
    if (!spell || random() < 0.08) spell = oddSpell(random);
    if (!host || random() < 0.005) {
      const restarted = new DrivenHost({}, { cpu: 'x', strategy, control });
      host = Object.assign(restarted, { nowMs: second * 1000 }).follow(host?.state ?? restarted.state);
    }
    const noisy = (value) => value * (1 + spell.noise * (random() - 0.5));
    const watts = spell.watts && Math.min(noisy(spell.watts), host.cap ?? Infinity);
    const figures = { ...spell.job, throughput: noisy(spell.throughput) };
    const jobsAt = (nowMs) => [{ reading: reading(nowMs, figures), maxDelaySeconds: seed % 3 ? 2 : 60 }];
    const report = reportSchema.parse(host.read(jobsAt, { watts, cpuBusy: spell.cpuBusy }));
    const lead = (event) => leader.step(host.nowMs, { term: 1, quorumAgeMs: 0, state: host.state, members }, event);
    lead({ kind: 'tick' });
    const { grant } = lead({ kind: 'report', fromId: 'a', report }).find(({ kind }) => kind === 'grant');
    if (host.answer(report, grantSchema.parse(grant)).cap !== null) capped++;
    for (const { command } of host.effects.propose.splice(0)) cacheEntrySchema.parse(command.entry);
  }
  return capped;
}

test.each(STRATEGIES)('%s keeps to the schemas whatever it reads', (strategy) => {
  const control = controlSchema.parse({ mode: 'enforce', strategy, search: { wait: '2s' } });
  let capped = 0;
  for (let seed = 1; seed <= (strategy === 'curve' ? 200 : 30); seed++) capped += play(control, seed);
  expect(capped).toBeGreaterThan(0);
});
