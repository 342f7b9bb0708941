import { controlSchema } from '../../node/config/control.ts';
import type { Participant } from '../../node/consensus/core/participant.ts';
import { Arbiter, type Authority } from '../../node/control/arbiter.ts';
import { FeedbackTimes } from '../../node/control/feedback.ts';
import { HostController } from '../../node/control/host-controller.ts';
import type { Readings } from '../../node/control/load.ts';
import type { Grant } from '../../node/control/protocol.ts';
import { isPaused, sharedStateMachine, type SharedCommand, type SharedState } from '../../node/control/shared-state.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { leaderDraw } from '../../node/control/verify/windows.ts';
import { lowest, UNBOUND } from '../../node/model/bounds.ts';
import { speedAtWatts, wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { queueDelaySeconds } from '../../node/model/delay.ts';
import { clamp } from '../../node/model/numbers.ts';
import type { Peer } from '../../node/model/peer.ts';
import { XEON_4316 } from '../../node/sim/cpus.ts';
import { SLOWEST_SPEED } from '../../node/sim/plant/package-power.ts';
import { ORIGINAL_WATTS } from './auditor.ts';
import { MAX_DRIFT, type Host, type Site } from './host.ts';
import type { Command, State } from './machine.ts';
import type { Packet } from './network.ts';
import { demand } from './world.ts';

const CONTROL = controlSchema.parse({ mode: 'enforce', interval: '1s', lease: '5s' });
export const INTERVAL_MS = CONTROL.interval;
/** A lease is timed partly by the leader's clock and partly by the host's. */
const LONGEST_LEASE_MS = CONTROL.lease * (1 + 3 * MAX_DRIFT);
const PEAK_RATE = 1000;

/** What the replica shows the rest of the agent. */
export interface Shown {
  readonly term: number;
  readonly leader: Peer | null;
  readonly established: boolean;
  readonly state: SharedState;
}

export interface CapperProcess {
  readonly self: Peer;
  readonly host: Host;
  readonly participant: Participant<State, Command>;
  readonly nowMs: number;
  trueMs(ownMs: number): number;
  send(to: Peer, packet: Packet): void;
  propose(command: SharedCommand): void;
}

/** The production controller and arbiter on one host, checked against what really happened. */
export class Capper {
  capWatts: number | null = null;
  readonly #process: CapperProcess;
  readonly #site: Site;
  readonly #controller: HostController;
  #arbiter: Arbiter | null = null;
  #shown: Shown = { term: 0, leader: null, established: false, state: sharedStateMachine.initial };
  #load = 0.4;
  /** The truth, kept apart from the controller's own account. */
  readonly #truth = { term: 0, readMs: -Infinity, quorumMs: -Infinity, untilMs: -Infinity };

  constructor(process: CapperProcess, site: Site) {
    this.#process = process;
    this.#site = site;
    this.#controller = new HostController({
      host: process.self.name,
      cpu: 'modelled',
      strategy: strategyKind(CONTROL),
      floorWatts: null,
      control: { ...CONTROL, budgetWatts: site.budgetWatts },
      allowanceWatts: process.host.allowanceWatts,
      wattsOrigin: 'modelled',
      firstSerial: Math.floor(site.world.random() * 2 ** 32),
    });
  }

  show(shown: Shown): void {
    const last = this.#shown;
    const newLeader = shown.term !== last.term || shown.leader?.id !== last.leader?.id;
    this.#shown = shown;
    if (!newLeader && shown.established === last.established && shown.state === last.state) return;
    if (newLeader)
      this.#site.world.tell(() => `${this.#name}: term ${shown.term}, leader ${shown.leader?.name ?? '-'}`);
    this.#site.auditor.committed(shown.state.budget, this.#process.participant.cluster?.epoch ?? 0);
    this.#truth.term = Math.max(this.#truth.term, shown.term);
    this.#controller.follow(shown.term, shown.state);
    this.#obey(false);
    if (newLeader) this.#report();
    const [arbiter, authority] = (shown.state.budget !== last.state.budget && this.#office()) || [];
    if (!arbiter || !authority) return;
    this.#grantAll(arbiter.announce(authority));
    this.#allot(false);
  }

  showNoLeader(): void {
    this.show({ ...this.#shown, leader: null, established: false });
  }

  interval(): void {
    const { nowMs, participant, host } = this.#process;
    if (!host.blind) this.#truth.readMs = this.#site.world.nowMs;
    this.#controller.observe(nowMs, new FeedbackTimes().date(nowMs, this.#read(nowMs), INTERVAL_MS));
    this.#obey(false);
    this.#report();
    const entry = this.#controller.entryToWrite(participant.members.length);
    if (entry !== null) this.#process.propose({ type: 'learn', entry });

    const [arbiter, authority] = this.#office() ?? [];
    if (arbiter && authority) this.#grantAll(arbiter.tick(authority));
    this.#allot(true);
  }

  receive(from: Peer, packet: Exclude<Packet, { channel: 'raft' }>): void {
    if (packet.channel === 'report') {
      const [arbiter, authority] = this.#office() ?? [];
      if (!arbiter || !authority) return;
      const awaited = arbiter.awaits(from.name, packet.report, authority);
      this.#grant(from, arbiter.answer(from.name, packet.report, authority));
      if (awaited) this.#allot(false);
      return;
    }
    const { grant, trueQuorumMs } = packet;
    const truth = this.#truth;
    const [stale, untilBeforeMs] = [grant.term < truth.term, truth.untilMs];
    if (stale) this.#site.world.count('stale grants');
    else truth.quorumMs = Math.max(truth.quorumMs, trueQuorumMs);

    const capBeforeWatts = this.capWatts;
    this.#controller.receive(this.#process.nowMs, grant);
    this.#obey(grant.token, stale ? { capWatts: capBeforeWatts, untilMs: untilBeforeMs } : null);
  }

  get #name(): string {
    return this.#process.self.name;
  }

  #office(): [Arbiter, Authority] | null {
    const { nowMs, participant } = this.#process;
    const { term, established, state } = this.#shown;
    const quorumAgeMs = established && term === participant.raft.term ? participant.quorumAgeMs(nowMs) : null;
    if (quorumAgeMs === null) return null;
    if (this.#arbiter?.term !== term) {
      const { verification, world } = this.#site;
      this.#arbiter = new Arbiter(term, INTERVAL_MS);
      if (verification) this.#arbiter.windows = leaderDraw(verification, nowMs, world.random);
    }
    return [this.#arbiter, { nowMs, quorumAgeMs, state }];
  }

  /** Unlike the agent, this does not wait for its last proposal, which tries the table's check of versions harder. */
  #allot(tick: boolean): void {
    const [arbiter, authority] = this.#office() ?? [];
    const command = authority && arbiter?.allot(authority, this.#process.participant.members, tick);
    if (command) this.#process.propose(command);
  }

  #grantAll(grants: ReadonlyMap<string, Grant>): void {
    const { self, participant } = this.#process;
    for (const [name, grant] of grants) {
      const peer = [self, ...participant.peerTable.links.values()].find((each) => each.name === name);
      if (peer !== undefined) this.#grant(peer, grant);
    }
  }

  /** Stands for the gate's bounds. On a full disk an allowance is set but not saved, so a restart would undo it. */
  #keepAllowance(): void {
    const { host, nowMs } = this.#process;
    const { allowanceWatts } = this.#controller;
    if (this.#site.budgetWatts === undefined) return;
    if (!host.diskFull) host.allowanceWatts = allowanceWatts;
    const mostWatts = Math.min(ORIGINAL_WATTS, Math.max(allowanceWatts ?? Infinity, host.allowanceWatts ?? Infinity));
    this.#controller.bound(nowMs, { ...UNBOUND, boundWatts: allowanceWatts, originalWatts: ORIGINAL_WATTS, mostWatts });
    this.#site.auditor.limited(this.#name, mostWatts);
  }

  #grant(to: Peer, grant: Grant): void {
    const trueQuorumMs = this.#site.judge.trueQuorumMs(this.#process.participant.raft);
    this.#process.send(to, { channel: 'grant', grant, trueQuorumMs });
  }

  #report(): void {
    const { leader } = this.#shown;
    if (leader === null) return;
    this.#process.send(leader, { channel: 'report', report: this.#controller.report(this.#process.nowMs) });
  }

  /** Stands for the gate. `beforeStale` is what was in force when a deposed leader's grant arrived. */
  #obey(hasToken: boolean, beforeStale: { capWatts: number | null; untilMs: number } | null = null): void {
    this.#keepAllowance();
    const order = this.#controller.order(this.#process.nowMs).lease;
    const [truth, lastWatts] = [this.#truth, this.capWatts];
    this.capWatts = order?.capWatts ?? null;
    if (order === null) {
      if (lastWatts !== null) this.#site.world.count('caps lifted');
      return;
    }
    const untilMs = this.#process.trueMs(order.untilMs);
    const lowered = order.capWatts < (lastWatts ?? Infinity);
    const changed =
      beforeStale !== null && (order.capWatts !== beforeStale.capWatts || untilMs !== beforeStale.untilMs);
    demand(!changed, () => `no stale grant applied: ${this.#name} obeyed a leader from before term ${truth.term}`);
    demand(hasToken || !lowered, () => `lowering needs a token: ${this.#name} went to ${order.capWatts} W without one`);
    demand(!isPaused(this.#shown.state, this.#name), () => `a pause lifts the cap: ${this.#name} holds one`);
    const lift = this.#controller.window(this.#process.nowMs)?.lift ?? null;
    demand(lift === null, () => `a lifted window has no cap: ${this.#name} would count capped watts as uncapped`);
    const overMs =
      Math.max(untilMs, this.#site.world.nowMs) - Math.min(truth.readMs, truth.quorumMs) - LONGEST_LEASE_MS;
    demand(overMs <= 0, () => `no cap past its lease: ${this.#name} would hold one ${Math.ceil(overMs)} ms too long`);
    truth.untilMs = untilMs;
    if (lowered) this.#site.world.count('caps lowered');
  }

  /** A load that wanders, so that there is always a cap to lower or to raise. */
  #read(nowMs: number): Readings {
    const { world } = this.#site;
    // The guardian lifts a cap whose lease has ended, even while the agent is frozen.
    const capWatts = world.nowMs < this.#truth.untilMs ? this.capWatts : null;
    const step = this.#site.budgetWatts === undefined ? 0.05 : 0.15;
    this.#load = clamp(this.#load + world.between(-step, step), 0.2, 0.7);
    const limitWatts = lowest(capWatts, this.#controller.allowanceWatts);
    const speed = limitWatts === null ? 1 : Math.max(SLOWEST_SPEED, speedAtWatts(XEON_4316, limitWatts));
    const busy = Math.min(1, this.#load / speed);
    const power = {
      watts: wattsAtSpeed(XEON_4316, speed * (0.5 + busy / 2)),
      cpuBusy: busy,
      throttled: false,
      capWatts,
    };
    if (this.#process.host.blind) return { power, sources: { kind: 'unknown', reason: 'blind' }, obstacle: null };
    const backlog = Math.max(0, this.#load - speed) * PEAK_RATE;
    const flow = { throughput: busy * speed * PEAK_RATE, backlog, backlogGrowth: backlog, busy, backPressure: 0 };
    const reading = {
      job: 'job',
      fromMs: nowMs - INTERVAL_MS,
      toMs: nowMs,
      delaySeconds: queueDelaySeconds(flow),
      ...flow,
    };
    return { power, sources: { kind: 'good', jobs: [{ reading, maxDelaySeconds: 1 }] }, obstacle: null };
  }
}
