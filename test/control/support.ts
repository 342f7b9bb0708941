import { controlSchema } from '../../node/config/control.ts';
import { Host } from '../../node/control/host.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { lowest, UNBOUND } from '../../node/model/bounds.ts';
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

/** Drives a host's step by hand, with a gate that does as it is told and a log that commits at once. */
export class DrivenHost {
  nowMs = 0;
  state = sharedStateMachine.initial;
  /** Set it to false to lose what the host proposes. */
  commits = true;
  /** What the gate adds to its answers. */
  standing = {};
  /** All effects so far, by kind. */
  effects = { order: [], report: [], propose: [], change: [], account: [] };

  constructor(control, settings) {
    const base = { host: 'a', cpu: null, wattsOrigin: 'modelled', floorWatts: null, firstSerial: 0 };
    control = controlSchema.parse({ mode: 'enforce', ...control });
    this.host = new Host({ ...base, control, history: { lastWatts: null }, ...settings });
    this.follow(this.state);
  }

  get order() {
    return this.effects.order.at(-1).order;
  }

  get cap() {
    return this.order.lease?.capWatts ?? null;
  }

  get sample() {
    return this.host.sample(this.nowMs);
  }

  get reason() {
    return this.sample.reason;
  }

  dispatch(event) {
    for (const effect of this.host.step(this.nowMs, event)) {
      this.effects[effect.kind].push({ ...effect, atMs: this.nowMs });
      if (effect.kind === 'propose' && this.commits) this.commit(effect.command);
      if (effect.kind !== 'order') continue;
      const boundWatts = this.order.allowanceWatts;
      const standing = { ...UNBOUND, limitWatts: lowest(this.cap, boundWatts), boundWatts, ...this.standing };
      this.dispatch({ kind: 'enforced', enforcement: { capWatts: this.cap, refusal: null, standing } });
    }
    return this;
  }

  follow(state, term = 1, leaderId = 'leader') {
    this.state = state;
    return this.dispatch({ kind: 'cluster', cluster: { term, leaderId, state, hosts: 3 } });
  }

  commit(command) {
    return this.follow(sharedStateMachine.apply(this.state, command));
  }

  /** One second passes, and these jobs are read; null is silence. Returns the report. */
  read(jobsAt, power = {}, obstacle = null) {
    this.nowMs += 1000;
    const jobs = jobsAt(this.nowMs);
    const readings = {
      power: { watts: 80, cpuBusy: 0.5, throttled: false, capWatts: this.cap, ...power },
      sources: jobs ? { kind: 'good', jobs } : { kind: 'unknown', reason: 'no answer' },
      obstacle,
    };
    return this.dispatch({ kind: 'readings', readings }).effects.report.at(-1).report;
  }

  answer({ serial }, more = {}, fromId = 'leader') {
    const grant = { term: 1, serial, quorumAgeMs: 0, paused: false, token: true, health: 'healthy', directive: null };
    return this.dispatch({ kind: 'grant', fromId, grant: { ...grant, ...more } });
  }
}

/** A host whose strategy proposes whatever the test puts in `wanted`. */
export class ScriptedHost extends DrivenHost {
  wanted = 70;
  observations = [];

  constructor(control = {}, settings = {}) {
    const plan = (observation) => {
      this.observations.push(observation);
      return { capWatts: this.wanted, decision: { kind: 'following' } };
    };
    const learned = () => ({ points: [{ throughput: 100, watts: this.wanted }], peakThroughput: null });
    super(control, { strategy: { name: 'scripted', forHost: () => ({ plan, learned }) }, ...settings });
  }

  tick({ blind = false, obstacle = null, power } = {}) {
    return this.read((nowMs) => (blind ? null : [{ reading: reading(nowMs), maxDelaySeconds: 2 }]), power, obstacle);
  }

  capped() {
    return this.answer(this.tick());
  }
}
