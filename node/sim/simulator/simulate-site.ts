import type { ControlConfig } from '../../config/control.ts';
import { Arbiter, type Authority } from '../../control/arbiter.ts';
import { sharedStateMachine, type SharedCommand, type SharedState } from '../../control/shared-state.ts';
import { strategyKind } from '../../control/strategies.ts';
import { guardedDelaySeconds, type Intent } from '../../model/intent.ts';
import { seededRandom } from '../../model/random.ts';
import type { Instruments, Scenario } from './scenario.ts';
import { noisyRate } from './simulate.ts';
import { SimulatedAgent } from './simulated-agent.ts';

export interface SiteJob extends Pick<Scenario, 'job' | 'rateAt'> {
  readonly name: string;
  readonly intent: Intent;
}

export interface Site {
  readonly jobs: readonly SiteJob[];
  readonly control: ControlConfig;
  readonly seed: number;
  readonly instruments?: Instruments;
}

/** Several jobs on hosts of their own, under one leader and one budget. Messages and commits take no time. */
export class SiteSimulator {
  readonly agents: readonly SimulatedAgent[];
  state: SharedState = sharedStateMachine.initial;
  /** How often the budget's table has been written to Raft. */
  allotments = 0;
  #nowMs = 0;
  readonly #site: Site;
  readonly #arbiter: Arbiter;
  readonly #rates: readonly ((seconds: number) => number)[];

  constructor(site: Site) {
    const { jobs, control, seed, instruments } = site;
    const [kind, random] = [strategyKind(control), seededRandom(~seed)];
    this.#site = site;
    this.#arbiter = new Arbiter(1, control.interval, kind.forLeader?.());
    this.#rates = jobs.map(({ rateAt }, index) => noisyRate({ rateAt, seed: seed * 1000 + index }));
    this.agents = jobs.flatMap(({ name, job, intent }) => {
      const setting = {
        job,
        control,
        instruments,
        maxDelaySeconds: guardedDelaySeconds(intent),
        named: { name, intent },
      };
      return job.hosts.map((host, index) => new SimulatedAgent(`${name}-${index + 1}`, host, setting, kind, random));
    });
  }

  commit(command: SharedCommand): void {
    this.state = sharedStateMachine.apply(this.state, command);
    if (command.type === 'allot') this.allotments++;
    for (const [name, grant] of this.#arbiter.announce(this.#authority)) {
      const agent = this.agents.find((each) => each.name === name);
      agent?.controller.receive(this.#nowMs, grant);
      agent?.act(this.#nowMs);
      if (agent) this.#report(agent);
    }
    this.#allot(false);
  }

  /** One interval. */
  step(): void {
    const { jobs, control } = this.#site;
    jobs.forEach(({ job }, index) => job.run(this.#rates[index]?.(this.#nowMs / 1000) ?? 0, control.interval / 1000));
    this.#nowMs += control.interval;
    for (const agent of this.agents) {
      agent.controller.follow(1, this.state);
      agent.observe(this.#nowMs);
      this.#report(agent);
    }
    const grants = this.#arbiter.tick(this.#authority);
    for (const agent of this.agents) {
      const grant = grants.get(agent.name);
      if (grant) agent.controller.receive(this.#nowMs, grant);
      agent.act(this.#nowMs);
    }
    this.#allot(true);
  }

  get #authority(): Authority {
    return { nowMs: this.#nowMs, quorumAgeMs: 0, state: this.state };
  }

  #report(agent: SimulatedAgent): void {
    const { name, controller } = agent;
    controller.receive(this.#nowMs, this.#arbiter.answer(name, controller.report(this.#nowMs), this.#authority));
    agent.act(this.#nowMs);
  }

  #allot(tick: boolean): void {
    const command = this.#arbiter.allot(this.#authority, this.agents, tick);
    if (command) this.commit(command);
  }
}
