import { randomInt } from 'node:crypto';
import { HostController, type Readings } from '../control/host-controller.ts';
import type { Grant, Report } from '../control/protocol.ts';
import { cacheRevisionOf } from '../control/shared-state.ts';
import type { StrategyKind } from '../control/strategy.ts';
import { IntervalAccounting } from '../control/verify/interval-accounting.ts';
import type { Trial } from '../control/verify/trial.ts';
import { Recorder } from '../history/events/recorder.ts';
import { messageOf } from '../model/errors.ts';
import type { Cause } from '../model/event-kinds.ts';
import type { Peer } from '../model/peer.ts';
import type { Sample } from '../model/sample.ts';
import type { Gate } from '../power/power.ts';
import type { JobSources } from './job-sources.ts';
import type { Parts } from './parts.ts';

const COMMIT_TIMEOUT_MS = 5000;
const STOPPED: Cause = { kind: 'stop', reason: 'the agent stopped' };

type HostParts = Pick<Parts, 'config' | 'replica' | 'events' | 'accounts' | 'clock' | 'log'> & {
  readonly gate: Gate;
  readonly sources: JobSources;
  readonly strategy: StrategyKind;
  readonly send: (peerId: string, report: Report) => void;
};

/** Connects the host's controller to its meter, its sources, the leader and the gate. */
export class HostLoop {
  #parts: HostParts;
  readonly #controller: HostController;
  readonly #recorder: Recorder;
  readonly #accounting = new IntervalAccounting();
  #trial: Trial | null = null;
  #reportedTo = { term: 0, leaderId: '' };
  #logged: { capped: boolean; unknownReason: string | null } = { capped: false, unknownReason: null };
  #stopped = false;

  constructor(parts: HostParts) {
    const { config, gate, strategy, replica } = parts;
    this.#parts = parts;
    this.#controller = new HostController({
      host: config.name,
      cpu: gate.info.cpu,
      strategy,
      floorWatts: config.power.floorWatts ?? null,
      control: config.control,
      wattsOrigin: gate.info.origin,
      allowanceWatts: gate.bounds.allowanceWatts,
      firstSerial: randomInt(2 ** 31),
    });
    this.#recorder = new Recorder({ ...parts, controller: this.#controller });
    this.#controller.follow(replica.leadership.term, replica.state);
    replica.watch(() => {
      const { term, leader } = replica.leadership;
      this.#controller.follow(term, replica.state);
      this.#act();
      // A new leader renews the lease at once, so a failover moves no cap.
      if (term !== this.#reportedTo.term || leader?.id !== this.#reportedTo.leaderId) this.#report();
    });
  }

  get sample(): Sample {
    return this.#controller.sample(this.#parts.clock());
  }

  get metricsKnown(): boolean {
    return this.#logged.unknownReason === null;
  }

  /** Called once an interval. */
  async tick(): Promise<void> {
    const { gate, sources, clock } = this.#parts;
    const jobs = await sources.read(this.#parts.replica.state);
    if (this.#stopped) return;
    // The meter is read last, so that it covers the same time as the engine's counters.
    const power = gate.read();
    sources.cpuBusy = power.cpuBusy;
    const readings = { power, sources: jobs, obstacle: gate.obstacle };
    this.#keepBooks(readings);
    this.#controller.observe(clock(), readings);
    this.#act();
    this.#report();
    this.#commitWhatWasLearned();
    this.#logChanges(jobs.kind === 'unknown' ? jobs.reason : null);
  }

  receive(from: Peer, grant: Grant): void {
    if (from.id !== this.#parts.replica.leadership.leader?.id) return;
    const before = this.#controller.allowanceWatts;
    this.#controller.receive(this.#parts.clock(), grant);
    this.#act();
    // Other hosts wait for the watts that this one has given up.
    if ((this.#controller.allowanceWatts ?? Infinity) < (before ?? Infinity)) this.#report();
  }

  get floorWatts(): number | null {
    return this.#controller.floorWatts;
  }

  /** After a reload. The gate is armed if the mode is now enforce. */
  reconfigure(strategy = this.#parts.strategy): void {
    this.#parts = { ...this.#parts, strategy };
    const { control, power } = this.#parts.config;
    this.#controller.reconfigure({ control, strategy, floorWatts: power.floorWatts ?? null });
    this.#parts.gate.reconfigure(power, control.mode === 'enforce' || this.#trial !== null);
    this.#act();
  }

  /** The gate is armed first. */
  setTrial(trial: Trial | null): void {
    this.#trial = trial;
    this.#controller.trial = trial?.windows ?? null;
    this.reconfigure();
  }

  setCeiling(ceilingWatts: number | null): void {
    const { gate } = this.#parts;
    gate.bound({ ...gate.bounds, ceilingWatts });
    this.#act();
  }

  /** Puts the original limits back, or the bounds, for good. */
  stop(): void {
    this.#stopped = true;
    this.#act();
  }

  #act(): void {
    const { gate, sources, clock } = this.#parts;
    const { allowanceWatts } = this.#controller;
    if (allowanceWatts !== gate.bounds.allowanceWatts && !this.#stopped) gate.bound({ ...gate.bounds, allowanceWatts });
    const order = this.#controller.order(clock());
    const result = order.kind === 'hold' && !this.#stopped ? gate.hold(order) : null;
    if (!result) gate.release();
    const [nowMs, { standing }] = [clock(), gate];
    this.#controller.bound(nowMs, standing);
    sources.capped = result?.kind === 'held' || standing.boundWatts !== null;
    this.#recorder.note({
      nowMs,
      boundWatts: standing.boundWatts,
      ceilingWatts: standing.ceilingWatts,
      capWatts: result?.kind === 'held' ? result.capWatts : null,
      untilMs: order.kind === 'hold' ? order.untilMs : 0,
      overruled: this.#stopped ? STOPPED : result?.kind === 'refused' ? { kind: 'fault', reason: result.reason } : null,
    });
  }

  #keepBooks(readings: Readings): void {
    const { gate, accounts, clock } = this.#parts;
    const [nowMs, bounded] = [clock(), gate.standing.boundWatts !== null];
    const window = this.#controller.window(nowMs);
    const entry = this.#accounting.note(nowMs, readings, { window, bounded, wattsOrigin: gate.info.origin });
    this.#trial?.record(entry);
    // A trial's windows are not the cluster's.
    accounts.record(this.#trial ? { ...entry, window: null } : entry);
  }

  #report(): void {
    const { replica, send, clock } = this.#parts;
    const { term, leader } = replica.leadership;
    if (!leader) return;
    this.#reportedTo = { term, leaderId: leader.id };
    send(leader.id, this.#controller.report(clock()));
  }

  #commitWhatWasLearned(): void {
    const { replica, log } = this.#parts;
    const entry = this.#controller.entryToWrite(replica.members.length);
    if (!entry || !replica.leadership.leader) return;
    const revision = cacheRevisionOf(replica.state, entry.host);
    replica
      .propose({ type: 'learn', entry, revision }, AbortSignal.timeout(COMMIT_TIMEOUT_MS))
      .catch((error: unknown) => {
        log.debug({ cause: messageOf(error) }, 'a cache entry was not committed and will be proposed again');
      });
  }

  #logChanges(unknownReason: string | null): void {
    const { log } = this.#parts;
    const { capWatts, watts, wattsOrigin, reason, jobs } = this.sample;
    const capped = capWatts !== null;
    if (unknownReason !== this.#logged.unknownReason) {
      log.info(
        { reason: unknownReason ?? undefined },
        unknownReason === null ? 'metrics are good' : 'metrics are unknown',
      );
    }
    if (capped !== this.#logged.capped) log.info({ capWatts, reason }, capped ? 'capped' : 'original limits are back');
    log.debug({ capWatts, watts, wattsOrigin, reason, jobs }, 'interval');
    this.#logged = { capped, unknownReason };
  }
}
