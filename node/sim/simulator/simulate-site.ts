import type { ControlConfig } from '../../config/control.ts';
import { sharedStateMachine } from '../../control/shared-state.ts';
import { strategyKind } from '../../control/strategies.ts';
import { guardedDelaySeconds, type Intent } from '../../model/intent.ts';
import { seededRandom } from '../../model/random.ts';
import type { Instruments, Scenario } from './scenario.ts';
import { noisyRate } from './simulate.ts';
import { SimulatedAgent } from './simulated-agent.ts';
import { SimulatedCluster } from './simulated-cluster.ts';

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

/** Several jobs on hosts of their own, under one leader and one budget. */
export class SiteSimulator {
  readonly cluster: SimulatedCluster;
  readonly #agents: readonly SimulatedAgent[];
  readonly #site: Site;
  readonly #rates: readonly ((seconds: number) => number)[];

  constructor(site: Site) {
    const { jobs, control, seed, instruments } = site;
    const [kind, random] = [strategyKind(control), seededRandom(~seed)];
    this.#site = site;
    this.#rates = jobs.map(({ rateAt }, index) => noisyRate({ rateAt, seed: seed * 1000 + index }));
    this.#agents = jobs.flatMap(({ name, job, intent }) => {
      const setting = {
        job,
        control,
        instruments,
        maxDelaySeconds: guardedDelaySeconds(intent),
        named: { name, intent },
      };
      return job.hosts.map((host, index) => new SimulatedAgent(`${name}-${index + 1}`, host, setting, kind, random));
    });
    const settings = { intervalMs: control.interval, strategy: kind, verification: undefined };
    this.cluster = new SimulatedCluster(this.#agents, settings, sharedStateMachine.initial, random);
  }

  /** One interval. */
  step(): void {
    const [{ jobs, control }, { cluster }] = [this.#site, this];
    jobs.forEach(({ job }, index) => job.run(this.#rates[index]?.(cluster.nowMs / 1000) ?? 0, control.interval / 1000));
    cluster.nowMs += control.interval;
    cluster.read(this.#agents);
    cluster.tick();
  }
}
