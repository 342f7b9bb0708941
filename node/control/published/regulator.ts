import type { SearchConfig } from '../../config/control.ts';
import { clamp } from '../../model/numbers.ts';
import type { Sample } from '../../model/sample.ts';
import { type CacheEntry, type Point, sameWorkload } from '../cache.ts';
import { healthOf } from '../health.ts';
import type { Directive, Report } from '../protocol.ts';
import type { Coordinator } from '../strategy.ts';
import { Measurement } from './measurement.ts';
import { type Search, SEARCHES } from './searches.ts';
import { Subject } from './subject.ts';
import { WorkloadWatch } from './workload.ts';

/** A directive rides on a grant, is proposed, gets its token, and only then shows in a report. */
const DELIVERY_INTERVALS = 3;
/** A host that takes no cap for this long, though tokens are there, cannot: its limits may be locked. */
const REFUSAL_INTERVALS = 10;
const LONGEST_CHECK_INTERVALS = 5;

type Phase =
  | { readonly kind: 'baseline' }
  | { readonly kind: 'searching'; readonly workload: WorkloadWatch; readonly search: Search }
  | { readonly kind: 'settled'; readonly workload: WorkloadWatch };

/** One wait. Its second half is measured, and it lasts longer if its caps come into force late. */
interface Round {
  intervals: number;
  refusedIntervals: number;
  /** Its caps have all been in force. */
  tried: boolean;
  readonly measurement: Measurement;
}

const newRound = (): Round => ({ intervals: 0, refusedIntervals: 0, tried: false, measurement: new Measurement() });

/** Throughput then lies above the load, so the wait for a baseline starts only afterwards. */
function workingOffBacklog(samples: ReadonlyMap<string, Sample>): boolean {
  const now = new Measurement();
  now.add(samples);
  return now.pressured && [...samples.values()].every(({ capWatts }) => capWatts === null);
}

/** The thesis's central regulator, for the whole cluster: it measures a baseline, searches, and watches the workload. */
export class Regulator implements Coordinator {
  readonly #name: keyof typeof SEARCHES;
  readonly #config: SearchConfig;
  readonly #waitIntervals: number;
  readonly #hosts = new Map<string, Subject>();
  #cache: readonly CacheEntry[] = [];
  #phase: Phase = { kind: 'baseline' };
  #round = newRound();

  constructor(name: keyof typeof SEARCHES, config: SearchConfig, intervalMs: number) {
    this.#name = name;
    this.#config = config;
    this.#waitIntervals = Math.ceil(config.wait / intervalMs);
  }

  direct(_nowMs: number, reports: ReadonlyMap<string, Report>, cache: readonly CacheEntry[]): Map<string, Directive> {
    const samples = new Map<string, Sample>();
    for (const [name, { sample }] of reports) if (sample.jobs.length > 0) samples.set(name, sample);
    this.#cache = cache;
    this.#callRoll(samples);
    if (samples.size > 0) this.#advance(samples);
    return new Map([...this.#hosts].map(([name, host]) => [name, host.directive]));
  }

  #callRoll(samples: ReadonlyMap<string, Sample>): void {
    for (const [name, host] of this.#hosts) {
      if (samples.has(name)) continue;
      host.excused = true;
      this.#hosts.delete(name);
    }
    for (const [name, sample] of samples) {
      const host = this.#hosts.get(name) ?? new Subject(sample, this.#cached(name, sample), this.#config.marginWatts);
      host.sample = sample;
      this.#hosts.set(name, host);
    }
  }

  #advance(samples: ReadonlyMap<string, Sample>): void {
    const [phase, round, hosts] = [this.#phase, this.#round, [...this.#hosts.values()]];
    const delivered = ++round.intervals >= DELIVERY_INTERVALS;
    const waiting = delivered ? hosts.filter((host) => !host.inForce) : [];
    if (phase.kind !== 'baseline') {
      const change = phase.workload.observe(samples, phase.kind === 'searching' && waiting.length === 0);
      if (change !== null) {
        this.#startAgain(change);
        return;
      }
    }
    if (phase.kind === 'settled') {
      // A host has joined.
      if (hosts.some((host) => !host.finished)) this.#enter({ kind: 'baseline' });
      return;
    }

    round.tried ||= delivered && waiting.length === 0;
    if (phase.kind === 'searching' && round.tried && waiting.some((host) => host.retreated)) {
      this.#step(phase.search, phase.workload, false);
      return;
    }
    if (phase.kind === 'searching' && waiting.length > 0) {
      const healthy = hosts.every(({ sample }) => sample.jobs.every((job) => healthOf(job, false) === 'healthy'));
      if (healthy && ++round.refusedIntervals > REFUSAL_INTERVALS) for (const host of waiting) host.excused = true;
      return;
    }
    if (phase.kind === 'baseline' && round.measurement.intervals === 0 && workingOffBacklog(samples))
      round.intervals = 0;
    if (!delivered || round.intervals <= this.#waitIntervals / 2) return;
    round.measurement.add(samples);
    if (round.measurement.intervals < this.#waitIntervals / 2) return;
    if (phase.kind === 'baseline') this.#beginSearch(round.measurement);
    else this.#step(phase.search, phase.workload, this.#held(round.measurement, phase.workload.baseline));
  }

  /** A job that is late and falling further behind gets no token for another step, so that counts as a loss too. */
  #held(trial: Measurement, baseline: Measurement): boolean {
    const lost = trial.someJob(baseline, (ratio) => ratio < 1 - this.#config.tolerance);
    return !lost && (!trial.late || trial.catchingUp(baseline));
  }

  #beginSearch(baseline: Measurement): void {
    if (baseline.pressured) {
      this.#startAgain('the job is behind');
      return;
    }
    const unfinished = [...this.#hosts].filter(([, host]) => !host.finished).sort(([a], [b]) => (a < b ? -1 : 1));
    for (const [name, host] of unfinished) {
      host.begin(baseline.throughput(name), baseline.watts(name), this.#cached(name, host.sample));
    }
    const subjects = unfinished.map(([, host]) => host);
    const checkIntervals = clamp(Math.floor(this.#waitIntervals / 2), 2, LONGEST_CHECK_INTERVALS);
    const workload = new WorkloadWatch(baseline, this.#config.changeThreshold, checkIntervals);
    this.#step(SEARCHES[this.#name](subjects, this.#config.stepWatts), workload, true);
  }

  #step(search: Search, workload: WorkloadWatch, held: boolean): void {
    this.#enter(search.next(held).done ? { kind: 'settled', workload } : { kind: 'searching', workload, search });
  }

  #startAgain(why: string): void {
    for (const host of this.#hosts.values()) host.lift(why);
    this.#enter({ kind: 'baseline' });
  }

  #enter(phase: Phase): void {
    this.#phase = phase;
    this.#round = newRound();
  }

  #cached(host: string, { jobs }: Sample): readonly Point[] {
    const key = { strategy: this.#name, jobs: jobs.map(({ name }) => name).sort() };
    return this.#cache.find((entry) => entry.host === host && sameWorkload(entry, key))?.points ?? [];
  }
}
