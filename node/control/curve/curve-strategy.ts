import { K } from './k.ts';
import { wattsAt } from '../cache.ts';
import { LATE_LATENESS } from '../health.ts';
import type { Learned, Memory, Observation, Proposal, Strategy } from '../strategy.ts';
import { Demand } from './demand.ts';
import { PowerModel } from './power-model.ts';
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
  #blindUntilMs = 0;
  #streak = 0;
  #followed = 0;
  #last: { speed: number; watts: number; throughput: number } | null = null;

  constructor(intervalMs: number, { own, peers }: Memory) {
    this.#intervalMs = intervalMs;
    this.#model = new PowerModel(own?.points ?? []);
    this.#peak = own?.peakThroughput ?? null;
    this.#peers = own ? [] : peers;
    this.#step = own ? K.minStep : K.maxStep;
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
    let stalledNow: boolean | null = null;
    if (window) {
      const binds = window.capWatts !== null && window.watts >= window.capWatts * 0.96;
      watts = binds && window.watts <= window.capWatts * 1.03 ? window.capWatts : window.watts;
      const behind = load.arrival > load.throughput * 1.01 && load.lateness > 0.01;
      const dropped =
        load.delaySeconds === null && this.#probedWatts !== null && load.throughput < this.#demand.rate * 0.93;
      busy = this.#saturation.busy(load, window, binds, behind || dropped);
      saturated = (busy ?? 0) >= K.sat && binds && !window.throttled;
      if (!window.throttled && !load.hold) this.#model.learn({ throughput: load.throughput, watts }, saturated);
      if (window.capWatts === null && busy && !window.throttled) this.#peak = load.throughput / busy;
      stalledNow = (busy ?? 0) >= K.sat && window.capWatts !== null && load.lateness < K.unexpl;
      if (!((stalledNow || o.health === 'stalled') && load.arrival < this.#demand.rate))
        this.#demand.update(load.arrival);
    }
    if (stale) stalledNow = capWatts !== null && (this.#saturation.fromCpu(o.cpuBusy) ?? 0) >= K.sat;
    if (stalledNow !== null) this.#streak = stalledNow ? this.#streak + 1 : 0;
    this.#followed = o.health === 'stalled' ? this.#followed + 1 : 0;
    if (this.#streak >= 4 || stale || load.delaySeconds === null) this.#blindUntilMs = nowMs + 600 * T;
    const blind = nowMs < this.#blindUntilMs;
    const level = Math.max(
      this.#streak > 0 && blind ? this.#streak + 1 : this.#streak,
      this.#followed > 0 ? this.#followed + 1 : 0,
    );
    const stalled = this.#streak > (blind ? 0 : 2);

    if (saturated || stalledNow) {
      this.#step = K.minStep;
      this.#peers = [];
      this.#quietUntilMs = nowMs + (blind ? K.blindQuiet : K.quiet) * T;
      this.#probedWatts = null;
    }
    const lift = (reason: string): Proposal => ({ capWatts: null, reason, stalled, saturated });
    if (load.hold) return lift(load.hold);
    if (load.lateness >= LATE_LATENESS || o.health === 'late') return lift('the job is close to its delay objective');
    if (level > 4) return lift('the job stays saturated');
    const rate = this.#demand.rate;
    if (rate === 0) return lift('no input is arriving');

    const headroom = (blind ? K.blindHead : K.head) + ([0, K.b1, K.b2, K.b3, K.b4][level] ?? 0);
    const catchUp = load.lateness / K.tau + load.lateness ** 2;
    const target = Math.max(rate, level > 1 ? load.throughput : 0) * (1 + headroom + catchUp);
    const needed = o.alone ? this.#model.provenWatts(target) : this.#model.likelyWatts(target);
    if (needed === null) {
      this.#step = K.maxStep;
      return lift('the load is above any seen so far');
    }
    const follow = { capWatts: needed, reason: 'following the load', stalled, saturated };
    if (level > 0 || o.alone) return follow;

    const settled = window && load.fromMs + (load.toMs - load.fromMs) * 0.3 >= this.#probedMs;
    if (this.#probedWatts !== null && !settled) return { ...follow, capWatts: needed - this.#probedWatts };
    if (
      !window ||
      window.throttled ||
      saturated ||
      nowMs < this.#quietUntilMs ||
      load.lateness > K.probeLate ||
      o.health !== 'healthy'
    ) {
      this.#probedWatts = null;
      return follow;
    }
    if (this.#probedWatts !== null && capWatts !== null) this.#step = Math.min(K.maxStep, this.#step * K.growth);
    const b = busy ?? 0.9;
    let share = Math.min(this.#step, Math.max(K.minStep, K.bb * b * (1 - b)));
    const now = { speed: load.throughput / b, watts, throughput: load.throughput };
    const last = this.#last;
    if (
      last &&
      last.watts > watts * 1.02 &&
      last.speed > now.speed * 1.01 &&
      Math.abs(last.throughput / now.throughput - 1) < 0.1
    ) {
      const gap = ((last.watts - watts) / (last.speed - now.speed)) * (now.speed - load.throughput);
      share = Math.min(share, Math.max(K.minStep, (K.sec * gap) / watts));
    }
    this.#last = now;
    let cut = needed * share;
    const peer = this.#peers.find((p) => p.peakThroughput);
    if (peer?.peakThroughput && this.#peak) {
      const borrowed = wattsAt(peer.points, (target * 1.1 * peer.peakThroughput) / this.#peak);
      if (borrowed !== null) cut = Math.max(cut, needed - borrowed);
    }
    this.#probedMs = nowMs;
    this.#probedWatts = cut;
    return { capWatts: needed - cut, reason: 'trying a lower cap', cost: 1 + share * 20, saturated };
  }
}
