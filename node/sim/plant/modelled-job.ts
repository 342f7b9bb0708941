import { sum } from '../../model/numbers.ts';
import type { ModelledHost } from './modelled-host.ts';

export interface JobSpec {
  /** Every record passes through every host of each lane, so a lane's slowest host sets its pace. */
  readonly lanes: readonly (readonly ModelledHost[])[];
  /** Records that fit in the engine's buffers, where neither backlog nor back pressure shows them. Default 0. */
  readonly bufferRecords?: number;
  /** How far one lane may run ahead of another before the join blocks it. Default 0. */
  readonly joinRecords?: number;
  /** A share of each record's cost falls due only when its window closes, and input waits while that is done. */
  readonly window?: { readonly seconds: number; readonly costShare: number };
}

/** What an exporter on one host would show. All but `backlog` count up from zero. */
export interface HostCounters {
  readonly processed: number;
  readonly backlog: number;
  readonly busySeconds: number;
  readonly backPressuredSeconds: number;
}

interface Lane {
  readonly hosts: readonly ModelledHost[];
  processed: number;
  backPressuredSeconds: number;
  /** Work, in records of normal cost, that the open window has put off, and that closed windows still need. */
  deferredWork: number;
  dueWork: number;
}

/** A pipelined job on modelled hosts. It has no clock: `run` advances it and them. */
export class ModelledJob {
  readonly hosts: readonly ModelledHost[];
  /** What a record costs, as a multiple of the cost that the hosts' peak rates assume. */
  recordCost = 1;
  /** Records a second that an outside system, such as a database, accepts. */
  externalRate = Infinity;

  offered = 0;
  /** The whole backlog, hidden or not, in seconds of the latest input. */
  delaySeconds = 0;

  readonly #spec: JobSpec;
  readonly #lanes: readonly Lane[];
  readonly #laneOf = new Map<ModelledHost, Lane>();
  #windowAgeSeconds = 0;
  #latestRate = 0;

  constructor(spec: JobSpec) {
    this.#spec = spec;
    this.hosts = spec.lanes.flat();
    this.#lanes = spec.lanes.map((hosts) => ({
      hosts,
      processed: 0,
      backPressuredSeconds: 0,
      deferredWork: 0,
      dueWork: 0,
    }));
    for (const lane of this.#lanes) for (const host of lane.hosts) this.#laneOf.set(host, lane);
  }

  /** Records that have passed through every lane. */
  get processed(): number {
    return this.#lanes.reduce((least, lane) => Math.min(least, lane.processed), Infinity);
  }

  get energy(): { joules: number; uncappedJoules: number; idealJoules: number } {
    return {
      joules: sum(this.hosts.map((host) => host.joules)),
      uncappedJoules: sum(this.hosts.map((host) => host.uncappedJoules)),
      idealJoules: sum(this.hosts.map((host) => host.idealJoules)),
    };
  }

  counters(host: ModelledHost): HostCounters {
    const lane = this.#laneOf.get(host);
    if (!lane) throw new RangeError('The host does not run this job');
    return {
      processed: lane.processed / this.hosts.length,
      backlog: Math.max(0, this.offered - lane.processed - (this.#spec.bufferRecords ?? 0)) / this.hosts.length,
      busySeconds: host.busySeconds,
      backPressuredSeconds: lane.backPressuredSeconds,
    };
  }

  run(offeredRate: number, seconds: number): void {
    if (seconds <= 0) return;
    this.offered += offeredRate * seconds;
    this.#closeWindow(seconds);

    const reach = this.#lanes.map((lane) => this.#reach(lane, seconds));
    const joinLimit = Math.min(...reach.map(({ processed }) => processed)) + (this.#spec.joinRecords ?? 0);
    for (const { lane, processed, dueWork } of reach)
      this.#advance(lane, Math.min(processed, joinLimit), dueWork, seconds);

    for (const host of this.hosts) host.account(offeredRate * this.recordCost, seconds);
    if (offeredRate > 0) this.#latestRate = offeredRate;
    this.delaySeconds = this.#latestRate > 0 ? Math.max(0, this.offered - this.processed) / this.#latestRate : 0;
  }

  get #costOnArrival(): number {
    return this.recordCost * (1 - (this.#spec.window?.costShare ?? 0));
  }

  #closeWindow(seconds: number): void {
    this.#windowAgeSeconds += seconds;
    if (!this.#spec.window || this.#windowAgeSeconds < this.#spec.window.seconds) return;
    this.#windowAgeSeconds %= this.#spec.window.seconds;
    for (const lane of this.#lanes) {
      lane.dueWork += lane.deferredWork;
      lane.deferredWork = 0;
    }
  }

  /** How far the lane would get by itself. */
  #reach(lane: Lane, seconds: number): { lane: Lane; processed: number; dueWork: number } {
    let capacity = Infinity;
    for (const host of lane.hosts) capacity = Math.min(capacity, host.capacity(seconds));
    const dueWork = Math.min(lane.dueWork, capacity * seconds);
    const records = Math.min((capacity * seconds - dueWork) / this.#costOnArrival, this.externalRate * seconds);
    return { lane, dueWork, processed: Math.min(this.offered, lane.processed + records) };
  }

  #advance(lane: Lane, processed: number, dueWork: number, seconds: number): void {
    const records = Math.max(0, processed - lane.processed);
    const blocked = records >= this.externalRate * seconds * 0.999;
    lane.processed += records;
    lane.dueWork -= dueWork;
    lane.deferredWork += records * (this.recordCost - this.#costOnArrival);
    if (this.offered - lane.processed > (this.#spec.bufferRecords ?? 0) + 1e-6) lane.backPressuredSeconds += seconds;
    for (const host of lane.hosts) host.run((records * this.#costOnArrival + dueWork) / seconds, seconds, blocked);
  }
}
