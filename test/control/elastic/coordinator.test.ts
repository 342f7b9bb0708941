import { expect, test } from 'vitest';
import { ModelledChain } from '../../../bench/intents/elastic-job.ts';
import { ElasticSite } from '../../../bench/intents/elastic-site.ts';
import { elasticSchema } from '../../../node/config/elastic.ts';
import { stepOf, withStep } from '../../../node/control/elastic/state.ts';
import { plainIntent } from '../../../node/model/intent.ts';

/** Each job has a cheap stage, and one of which a replica takes 100 records a second. */
function siteOf(jobs = { a: {} }) {
  const chains = Object.entries(jobs).map(([name, { priority = 1, replicas = 1 }]) => {
    const spec = { capacities: [10_000, 100], replicas: [1, replicas], restartSeconds: 3 };
    return [name, new ModelledChain({ ...spec, intent: { ...plainIntent(2), priority } })];
  });
  const settings = elasticSchema.parse({ maxReplicas: 8, period: '10s', scaleInAfter: '30s', timeout: '1m' });
  const site = new ElasticSite(new Map(chains), settings);
  const run = (seconds, rates, until = () => false) => {
    for (let i = 0; i < seconds && !until(); i++) site.lead(site.runOneSecond((job) => rates[job]));
  };
  const story = () => site.state.history.map(({ action, outcome }) => `${action.job} ${action.kind} ${outcome}`);
  return { site, run, story, ...Object.fromEntries(chains) };
}

test('a job that falls behind is scaled out, converges, and is scaled in when its load falls', () => {
  const { site, run, story, a } = siteOf();
  run(200, { a: 130 });
  expect([a.replicas, site.state.phase, a.delaySeconds]).toEqual([[1, 2], 'converged', 0]);
  run(200, { a: 40 });
  expect(a.replicas).toEqual([1, 1]);
  expect(story()).toEqual(['a scale-out done', 'a scale-in done']);
});

test('a busy job that keeps up earns no token, and costs Raft nothing', () => {
  const { site, run } = siteOf();
  run(600, { a: 95 });
  expect(site.state.revision).toBe(0);
});

test.for([
  [{ cappedHost: 'host-2' }, 'the cap of host-2 must be raised first'],
  [{ bar: 'host-2 is paused' }, 'host-2 is paused'],
])('with %o there is only advice', ([circumstances, withheld]) => {
  const { site, run, a } = siteOf();
  site.circumstances = circumstances;
  run(200, { a: 130 });
  expect(a.reconfigurations).toBe(0);
  expect(site.state.advice).toMatchObject([{ action: { kind: 'scale-out' }, withheld }]);
  site.circumstances = {};
  run(30, { a: 130 });
  expect([a.reconfigurations, site.state.advice]).toEqual([1, []]);
});

test('a cap that keeps replicas busy does not stop a scale-in', () => {
  const { site, run, a } = siteOf({ a: { replicas: 2 } });
  run(60, { a: 120 });
  site.circumstances = { cappedHost: 'host-1' };
  a.speed = 0.22;
  run(100, { a: 40 }, () => a.reconfigurations > 0);
  expect(a.replicas).toEqual([1, 1]);
});

test('one job changes at a time, the highest priority first', () => {
  const { run, story, a, b } = siteOf({ a: {}, b: { priority: 2 } });
  run(100, { a: 130, b: 130 }, () => story().length > 0);
  expect([a.reconfigurations, b.reconfigurations]).toEqual([0, 1]);
  run(100, { a: 130, b: 130 });
  expect(story()).toEqual(['b scale-out done', 'a scale-out done']);
});

test('whenever the leader changes, the job is restarted only once', () => {
  for (let seconds = 1; seconds < 60; seconds++) {
    const { site, run, story, a } = siteOf();
    run(seconds, { a: 130 });
    const wasUnsent = site.state.flight !== null && a.reconfigurations === 0;
    site.electAnother();
    run(150, { a: 130 });
    expect(a.reconfigurations).toBe(1);
    expect(story()).toEqual([...(wasUnsent ? ['a scale-out lost'] : []), 'a scale-out done']);
  }
});

test.for([
  ['refuses', 'no slots', 'no slots'],
  ['does nothing', null, 'it did not take effect within the time-out'],
])('after a scaler that %s, the job is left alone for an hour, also by the next leader', ([, answer, detail]) => {
  const { site, run } = siteOf();
  site.carryOut = () => answer;
  run(200, { a: 130 });
  site.electAnother();
  run(3300, { a: 130 });
  expect(site.state.history).toMatchObject([{ outcome: 'failed', detail }]);
  run(300, { a: 130 });
  expect(site.state.history).toHaveLength(2);
});

test('replicas that do not help are not followed by more', () => {
  const { run, story, a } = siteOf();
  run(100, { a: 130 }, () => a.reconfigurations > 0);
  a.speed = 0.5;
  run(600, { a: 130 });
  expect(story()).toEqual(['a scale-out useless']);
});

test.for([
  [0.5, ['a scale-out harmful', 'a revert done']],
  [0.95, ['a scale-out harmful', 'c reduce done']],
])('with hosts %d busy, harm to another job leads to %j', ([cpuBusy, expected]) => {
  const { site, run, story, a, b } = siteOf({ a: {}, b: { priority: 5 }, c: { replicas: 4 } });
  const rates = { a: 130, b: 90, c: 10 };
  site.cpuBusy = cpuBusy;
  run(100, rates, () => a.reconfigurations > 0);
  b.speed = 0.5;
  run(200, rates, () => story().length === 2);
  expect(story()).toEqual(expected);
});

test('a scale-in that hurts is reverted and not tried again', () => {
  const { run, story, a } = siteOf({ a: { replicas: 2 } });
  run(100, { a: 40 }, () => a.reconfigurations > 0);
  a.speed = 0.3;
  run(100, { a: 40 }, () => a.reconfigurations > 1);
  a.speed = 1;
  run(1000, { a: 40 });
  expect([story(), a.replicas]).toEqual([
    ['a scale-in harmful', 'a revert done'],
    [1, 2],
  ]);
});

test('a revert adds no replica while a cap could be raised', () => {
  const { site, run, story, a } = siteOf({ a: { replicas: 2 } });
  run(100, { a: 40 }, () => a.reconfigurations > 0);
  site.circumstances = { cappedHost: 'host-1' };
  a.speed = 0.3;
  run(300, { a: 40 });
  expect(story()).toEqual(['a scale-in harmful']);
});

test('a fall after convergence forgets the best configuration', () => {
  const { site, run } = siteOf();
  run(200, { a: 130 });
  expect(site.state.best).not.toBeNull();
  site.circumstances = { cappedHost: 'host-1' };
  run(25, { a: 400 });
  expect(site.state).toMatchObject({ phase: 'watching', best: null });
});

test('a step that was decided on an older state does nothing', () => {
  const { state } = siteOf().site;
  const next = withStep(state, stepOf(state, { phase: 'watching' }));
  expect(withStep(next, stepOf(state, { phase: 'reverting' }))).toBe(next);
});
