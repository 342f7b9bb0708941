import { controlSchema } from '../../node/config/control.ts';
import { HostController } from '../../node/control/host-controller.ts';
import { queueDelaySeconds } from '../../node/model/delay.ts';

export const jobSample = (more = {}) => ({
  name: 'clicks',
  maxDelaySeconds: 2,
  throughput: 100,
  jobThroughput: null,
  backlog: 0,
  delaySeconds: 0,
  busy: 0.5,
  backPressure: 0,
  held: false,
  ...more,
});

export const sample = (more = {}) => ({
  mode: 'enforce',
  watts: 80,
  wattsOrigin: 'modelled',
  capWatts: null,
  proposedWatts: null,
  reason: 'testing',
  stalled: false,
  jobs: [jobSample()],
  ...more,
});

export function reading(toMs, more = {}) {
  const queue = { throughput: 100, backlog: 0, backlogGrowth: 0, ...more };
  const delaySeconds = queue.backlog === null ? null : queueDelaySeconds(queue);
  return { job: 'clicks', fromMs: toMs - 1000, toMs, delaySeconds, busy: 0.5, backPressure: 0, ...queue };
}

/** A controller whose strategy proposes whatever the test puts in `wanted`. Each `tick` is one second. */
export class ScriptedHost {
  nowMs = 0;
  wanted = 70;
  observations = [];

  constructor(control = {}, settings = {}) {
    const plan = (observation) => {
      this.observations.push(observation);
      return { capWatts: this.wanted, reason: 'scripted' };
    };
    const learned = () => ({ points: [{ throughput: 100, watts: this.wanted }], peakThroughput: null });
    this.controller = new HostController({
      host: 'a',
      cpu: null,
      wattsOrigin: 'modelled',
      floorWatts: null,
      firstSerial: 0,
      control: controlSchema.parse({ mode: 'enforce', ...control }),
      strategy: { name: 'scripted', forHost: () => ({ plan, learned }) },
      ...settings,
    });
  }

  get cap() {
    const order = this.controller.order(this.nowMs);
    return order.kind === 'hold' ? order.capWatts : null;
  }

  get reason() {
    return this.controller.sample(this.nowMs).reason;
  }

  /** Returns the report. */
  tick({ blind = false, obstacle = null, power = {} } = {}) {
    this.nowMs += 1000;
    const jobs = [{ reading: reading(this.nowMs), maxDelaySeconds: 2 }];
    this.controller.observe(this.nowMs, {
      power: { watts: 80, cpuBusy: 0.5, throttled: false, capWatts: this.cap, ...power },
      sources: blind ? { kind: 'unknown', reason: 'no answer' } : { kind: 'good', jobs },
      obstacle,
    });
    return this.controller.report(this.nowMs);
  }

  answer({ serial }, more = {}) {
    const grant = { term: 1, serial, quorumAgeMs: 0, paused: false, token: true, health: 'healthy', directive: null };
    this.controller.receive(this.nowMs, { ...grant, ...more });
    return this;
  }

  capped() {
    return this.answer(this.tick());
  }
}
