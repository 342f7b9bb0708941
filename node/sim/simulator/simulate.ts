import { Arbiter } from '../../control/arbiter.ts';
import { sharedStateMachine } from '../../control/shared-state.ts';
import { strategyKind } from '../../control/strategies.ts';
import { leaderDraw } from '../../control/verify/windows.ts';
import { quantile } from '../../model/numbers.ts';
import { gaussian, seededRandom } from '../../model/random.ts';
import type { Outcome, Scenario } from './scenario.ts';
import { SimulatedAgent } from './simulated-agent.ts';

/** Real agents do not tick together, so each interval has this many phases, and the hosts are dealt over them. */
const PHASES = 3;

/** The load with its noise, which is drawn anew each second whatever the interval is. */
export function noisyRate({
  rateAt,
  seed,
  loadNoise = 0.02,
}: Pick<Scenario, 'rateAt' | 'seed' | 'loadNoise'>): (seconds: number) => number {
  const random = seededRandom(seed);
  let [second, factor] = [-1, 1];
  return (seconds) => {
    for (; second < Math.floor(seconds); second++) factor = Math.max(0, 1 + gaussian(random) * loadNoise);
    return rateAt(seconds) * factor;
  };
}

/** Runs the production control code against modelled hosts on a virtual clock. Messages and commits take no time. */
export function simulate(scenario: Scenario): Outcome {
  const { job, control, verification } = scenario;
  const kind = strategyKind(control);
  const meterRandom = seededRandom(~scenario.seed);
  const agents = job.hosts.map(
    (host, index) => new SimulatedAgent(`host-${index + 1}`, host, scenario, kind, meterRandom),
  );
  const byName = new Map(agents.map((agent) => [agent.name, agent]));
  const phases = Array.from({ length: PHASES }, (_, phase) => agents.filter((_, index) => index % PHASES === phase));
  const rateAt = noisyRate(scenario);

  let state = { ...sharedStateMachine.initial, cache: [...(scenario.cache ?? [])] };
  let cacheWrites = 0;
  const windowRandom = seededRandom(scenario.seed + 2 ** 30);
  const elect = (term: number, nowMs: number): Arbiter => {
    const elected = new Arbiter(term, control.interval, kind.forLeader?.());
    if (verification) elected.windows = leaderDraw(verification, nowMs, windowRandom);
    return elected;
  };
  let arbiter = elect(1, 0);

  const runHost = (agent: SimulatedAgent, nowMs: number): void => {
    const { controller } = agent;
    controller.follow(arbiter.term, state);
    agent.observe(nowMs);
    controller.receive(nowMs, arbiter.answer(agent.name, controller.report(nowMs), { nowMs, quorumAgeMs: 0, state }));
    agent.act(nowMs);
    const entry = controller.entryToWrite(agents.length);
    if (!entry) return;
    state = sharedStateMachine.apply(state, { type: 'learn', entry });
    cacheWrites++;
  };

  const runLeader = (nowMs: number): void => {
    for (const [name, grant] of arbiter.tick({ nowMs, quorumAgeMs: 0, state })) {
      byName.get(name)?.controller.receive(nowMs, grant);
      byName.get(name)?.act(nowMs);
    }
  };

  const intervals = Math.ceil((scenario.durationSeconds * 1000) / control.interval);
  const stepMs = control.interval / PHASES;
  const delays = new Float32Array(intervals * PHASES);
  for (let step = 0; step < delays.length; step++) {
    const nowMs = (step + 1) * stepMs;
    const offeredRate = rateAt((nowMs - stepMs / 2) / 1000);
    job.run(offeredRate, stepMs / 1000);
    delays[step] = job.delaySeconds;
    for (const agent of phases[step % PHASES] ?? []) runHost(agent, nowMs);
    if (step % PHASES < PHASES - 1) continue;
    runLeader(nowMs);
    const failOver = (): void => {
      arbiter = elect(arbiter.term + 1, nowMs);
    };
    scenario.eachInterval?.({ seconds: Math.round(nowMs) / 1000, offeredRate, job, failOver });
  }

  const { joules, uncappedJoules, idealJoules } = job.energy;
  const idealSaving = uncappedJoules - idealJoules;
  return {
    joules,
    uncappedJoules,
    idealJoules,
    savedPercent: (1 - joules / uncappedJoules) * 100,
    shareOfIdeal: idealSaving > uncappedJoules * 1e-9 ? (uncappedJoules - joules) / idealSaving : null,
    p99DelaySeconds: quantile(delays, 0.99) ?? 0,
    worstDelaySeconds: delays.reduce((worst, delay) => Math.max(worst, delay), 0),
    processedShare: job.offered > 0 ? job.processed / job.offered : 1,
    cache: state.cache,
    cacheWrites,
    accounts: agents.map((agent) => agent.closeAccount()),
  };
}
