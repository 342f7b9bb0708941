import { K } from './k.ts';
import { wattsAt, type Point } from '../cache.ts';
import { LATE_LATENESS } from '../health.ts';
import type { Learned, Memory, Observation, Proposal, Strategy } from '../strategy.ts';
import { Demand } from './demand.ts';
import { PowerModel } from './power-model.ts';
import { Stall } from './stall.ts';
import { Saturation } from './saturation.ts';

export class CurveStrategy implements Strategy {
  readonly #intervalMs: number;
  readonly #model: PowerModel;
  readonly #demand = new Demand();
  readonly #saturation = new Saturation();
  #peers: readonly Learned[];
  #peak: number | null;
  #step: number;
  #probedMs = -Infinity;
  #probedWatts: number | null = null;
  #quietUntilMs = 0;
  #edge = 0;
  #quiet = 0;
  #trial: Point | null = null;
  readonly #stall = new Stall();
  #last: { speed: number; watts: number; throughput: number } | null = null;

  constructor(intervalMs: number, { own, peers }: Memory) {
    this.#intervalMs = intervalMs;
    this.#model = new PowerModel(own?.points ?? []);
    this.#peak = own?.peakThroughput ?? null;
    this.#peers = own ? [] : peers;
    this.#step = own ? K.minStep : K.first;
 this.#model.peakThroughput = this.#peak;
  }

  learned(): Learned | null {
    const points = [...this.#model.hull.points];
    return points.length > 0 ? { points, peakThroughput: this.#peak } : null;
  }

  plan(o: Observation): Proposal {
    const { load, window, nowMs, capWatts } = o;
    const T = this.#intervalMs;
    const stale = nowMs - load.toMs > T * 0.9 || load.toMs - load.fromMs > T * 2.5;
    let busy: number | null = null;
    let saturated = false;
    let watts = 0;
    let pinned: boolean | null = null;
    if (window) {
      const binds = window.capWatts !== null && window.watts >= window.capWatts * 0.9;
      watts = window.capWatts !== null && Math.abs(window.watts / window.capWatts - 1) < K.near ? window.capWatts : window.watts;
      const behind = load.arrival > load.throughput * 1.01 && load.lateness > 0.01;
      const dropped = load.delaySeconds === null && this.#probedWatts !== null && load.throughput < this.#demand.rate * 0.9;
      busy = this.#saturation.busy(load, window, binds, behind || dropped);
      saturated = (busy ?? 0) >= K.sat && binds && !window.throttled;
      if (!window.throttled && !load.hold) this.#model.learn({ throughput: load.throughput, watts }, saturated);
      if (window.capWatts === null && busy && !window.throttled) { this.#model.peakThroughput = this.#peak = load.throughput / busy; this.#model.idleGuess = watts / (1 + busy * K.r); }
      pinned = (busy ?? 0) >= K.sat;
    }
    if (stale) pinned = (this.#saturation.fromCpu(o.cpuBusy) ?? 0) >= K.sat;
    this.#stall.update(pinned, o.health === 'stalled', load, stale, this.#demand.rate);
    if (window) this.#demand.update(this.#stall.arrival(load.arrival, this.#demand.rate));
    const { blind, level, stalled } = this.#stall;

    if (saturated || pinned) {
      this.#step = K.minStep;
      this.#peers = [];
 this.#trial = null;
 this.#quiet = Math.abs(this.#edge / this.#demand.rate - 1) < 0.04 ? Math.min(K.maxQuiet, this.#quiet + K.quiet) : K.quiet;
 this.#edge = this.#demand.rate;
      this.#quietUntilMs = nowMs + (blind ? K.blindQuiet : this.#quiet) * T;
      this.#probedWatts = null;
    }
    const lift = (reason: string): Proposal => ({ capWatts: null, reason, stalled, saturated });
    if (load.hold) return lift(load.hold);
    if (load.lateness >= LATE_LATENESS || o.health === 'late') return lift('the job is close to its delay objective');
    if (level > 4) return lift('the job stays saturated');
    const rate = this.#demand.rate;
    if (rate === 0) return lift('no input is arriving');

    const headroom = (blind ? K.blindHead : K.head) + K.lagHead * (nowMs - load.toMs) / 1000 + ([0, K.b1, K.b2, K.b3, K.b4][level] ?? 0);
    const catchUp = load.lateness * K.lin + K.cub * load.lateness ** 3;
    const target = Math.max(rate, level > 1 ? load.throughput : 0) * (1 + headroom + catchUp);
    const needed = o.alone ? this.#model.provenWatts(target) : this.#model.likelyWatts(target, this.#trial);
    if (needed === null) {
      this.#step = K.plain;
      return lift('the load is above any seen so far');
    }
    const unit = this.#model.workWatts({ throughput: target, watts: needed });
 const excess = window && !stale && watts > needed + unit * K.exc ? watts - needed : 0;
 const follow = { capWatts: needed + excess * K.soft, reason: 'following the load', stalled, saturated };
    if (capWatts !== null && level === 0 && Math.abs(follow.capWatts - capWatts) < unit * K.band) follow.capWatts = capWatts;
    if (level > 0 || o.alone || excess > 0) return follow;

    const settled = window && load.fromMs + (load.toMs - load.fromMs) * 0.3 >= this.#probedMs;
    if (this.#probedWatts !== null && !settled) return follow;
    if (
      !window ||
      window.throttled ||
      saturated ||
      (nowMs < this.#quietUntilMs && Math.abs(this.#edge / rate - 1) < 0.08) ||
      load.throughput < rate * K.dep || load.lateness > K.probeLate ||
      o.health !== 'healthy'
    ) {
      this.#probedWatts = null;
      return follow;
    }
    if (this.#probedWatts !== null && capWatts !== null) this.#step = Math.min(K.plain, this.#step * K.growth);
    const b = busy ?? 0.9;
    const now = { speed: load.throughput / b, watts, throughput: load.throughput };
    const last = this.#last;
    if (last && Math.abs(this.#edge / rate - 1) > K.virgin && Math.abs(last.throughput / now.throughput - 1) < 0.1) {
      const fall = last.watts - watts + this.#model.raiseWatts(now) * (now.throughput / last.throughput - 1);
      if (fall > unit * 0.06 && last.speed > now.speed * 1.002) {
        const gap = (fall / (last.speed - now.speed)) * (now.speed - Math.max(rate, load.throughput));
        this.#step = Math.min(K.maxStep, Math.max(K.minStep, (K.sec * gap) / unit));
      }
    }
    this.#last = now;
    const share = Math.min(this.#step, Math.max(K.minStep, (1 - b) * K.slack)) * (1 - K.room * load.lateness / K.probeLate);
    let cut = unit * share;
    const peer = this.#peers.find((p) => p.peakThroughput);
    if (peer?.peakThroughput && this.#peak) {
      const borrowed = wattsAt(peer.points, (target * 1.1 * peer.peakThroughput) / this.#peak);
      if (borrowed !== null) cut = Math.max(cut, needed - borrowed);
    }
    this.#probedMs = nowMs;
    this.#probedWatts = cut;
 this.#trial = { throughput: target, watts: needed - cut };
    return { capWatts: needed - cut, reason: 'trying a lower cap', cost: 1 + share * 20, saturated };
  }
}
