import { HostController, type Readings } from '../../control/host-controller.ts';
import type { JobInput } from '../../control/load.ts';
import type { StrategyKind } from '../../control/strategy.ts';
import type { Account } from '../../control/verify/account.ts';
import { IntervalAccounting } from '../../control/verify/interval-accounting.ts';
import { Bookkeeper } from '../../control/verify/bookkeeper.ts';
import { UNBOUND } from '../../model/bounds.ts';
import { queueDelaySeconds } from '../../model/delay.ts';
import type { Intent } from '../../model/intent.ts';
import { gaussian, type Random } from '../../model/random.ts';
import type { JobReading, PowerReading } from '../../model/readings.ts';
import type { ModelledHost } from '../plant/modelled-host.ts';
import type { HostCounters } from '../plant/modelled-job.ts';
import type { Scenario } from './scenario.ts';

interface Setting extends Pick<Scenario, 'job' | 'control' | 'verification' | 'maxDelaySeconds' | 'instruments'> {
  /** For a site with several jobs. */
  readonly named?: { readonly name: string; readonly intent: Intent };
}

interface Snapshot {
  readonly atMs: number;
  readonly counters: HostCounters;
  readonly joules: number;
  readonly cpuBusySeconds: number;
  readonly throttledSeconds: number;
}

/** The production controller, with a modelled host in place of its meter, its source and its gate. */
export class SimulatedAgent {
  readonly name: string;
  readonly controller: HostController;
  readonly #host: ModelledHost;
  readonly #scenario: Setting;
  readonly #random: Random;
  readonly #accounting = new IntervalAccounting();
  readonly #books = new Bookkeeper();
  #previous: Snapshot;
  /** Where the engine's next figures start. */
  #refreshed: Snapshot;
  #capWatts: number | null = null;
  #allowanceWatts: number | null = null;
  /** Readings that the engine has made and not yet shown, after the one that it shows. */
  readonly #readings: JobReading[] = [];

  constructor(name: string, host: ModelledHost, scenario: Setting, strategy: StrategyKind, random: Random) {
    this.name = name;
    this.#host = host;
    this.#scenario = scenario;
    this.#random = random;
    this.#previous = this.#refreshed = this.#snapshot(0);
    this.controller = new HostController({
      host: name,
      cpu: `modelled, ${host.spec.cpu.at(-1)?.watts ?? 0} W`,
      strategy,
      floorWatts: null,
      control: scenario.control,
      wattsOrigin: 'modelled',
      firstSerial: 0,
    });
  }

  observe(nowMs: number): void {
    const [before, after] = [this.#previous, this.#snapshot(nowMs)];
    this.#previous = after;
    const { refreshSeconds = 0, silent } = this.#scenario.instruments ?? {};
    const answers = !silent?.(this.#host);
    if (answers && Math.round(nowMs - this.#refreshed.atMs) >= refreshSeconds * 1000) {
      this.#readings.push(this.#jobReading(this.#refreshed, after));
      this.#refreshed = after;
    }
    const job = answers ? this.#shownAt(nowMs) : null;
    const readings: Readings = {
      power: this.#powerReading(before, after),
      sources: job ? { kind: 'good', jobs: [job] } : { kind: 'unknown', reason: 'the engine gives no figures' },
      obstacle: null,
    };
    if (this.#scenario.verification) {
      const [window, bounded] = [this.controller.window(nowMs), this.#allowanceWatts !== null];
      this.#books.record(this.#accounting.note(nowMs, readings, { window, bounded, wattsOrigin: 'modelled' }));
    }
    this.controller.observe(nowMs, readings);
  }

  closeAccount(): Account {
    this.#books.closeWindow();
    return this.#books.take();
  }

  act(nowMs: number): void {
    const order = this.controller.order(nowMs);
    const { allowanceWatts } = this.controller;
    if (allowanceWatts !== this.#allowanceWatts)
      this.controller.bound(nowMs, { ...UNBOUND, boundWatts: allowanceWatts, mostWatts: allowanceWatts });
    this.#allowanceWatts = allowanceWatts;
    this.#capWatts = order.kind === 'hold' ? order.capWatts : null;
    this.#host.capWatts = Math.min(this.#capWatts ?? Infinity, allowanceWatts ?? Infinity);
  }

  #shownAt(nowMs: number): JobInput | null {
    const shownMs = nowMs - (this.#scenario.instruments?.staleSeconds ?? 0) * 1000;
    while ((this.#readings[1]?.toMs ?? Infinity) <= shownMs) this.#readings.shift();
    const [reading] = this.#readings;
    const { maxDelaySeconds, named } = this.#scenario;
    return reading && reading.toMs <= shownMs ? { reading, maxDelaySeconds, intent: named?.intent } : null;
  }

  #snapshot(atMs: number): Snapshot {
    const { joules, cpuBusySeconds, throttledSeconds } = this.#host;
    return { atMs, counters: this.#scenario.job.counters(this.#host), joules, cpuBusySeconds, throttledSeconds };
  }

  #powerReading(before: Snapshot, after: Snapshot): PowerReading {
    const seconds = (after.atMs - before.atMs) / 1000;
    const error = gaussian(this.#random) * (this.#scenario.instruments?.meterNoise ?? 0.01);
    return {
      watts: Math.max(0, ((after.joules - before.joules) / seconds) * (1 + error)),
      cpuBusy: (after.cpuBusySeconds - before.cpuBusySeconds) / seconds,
      throttled: after.throttledSeconds > before.throttledSeconds,
      capWatts: this.#capWatts,
    };
  }

  #jobReading(before: Snapshot, after: Snapshot): JobReading {
    const missing = this.#scenario.instruments?.missing ?? [];
    const seconds = (after.atMs - before.atMs) / 1000;
    const rate = (counter: keyof HostCounters): number =>
      (after.counters[counter] - before.counters[counter]) / seconds;
    const queue = { throughput: rate('processed'), backlog: after.counters.backlog, backlogGrowth: rate('backlog') };
    return {
      job: this.#scenario.named?.name ?? 'job',
      fromMs: before.atMs,
      toMs: after.atMs,
      throughput: queue.throughput,
      delaySeconds: missing.includes('backlog') ? null : queueDelaySeconds(queue),
      backlog: missing.includes('backlog') ? null : queue.backlog,
      backlogGrowth: missing.includes('backlog') ? null : queue.backlogGrowth,
      busy: missing.includes('busy') ? null : rate('busySeconds'),
      backPressure: missing.includes('backPressure') ? null : rate('backPressuredSeconds'),
    };
  }
}
