// The leader's soft state of one job: its recent standing, its managers' reports and its token bucket.
import type { ElasticConfig } from '../../config/elastic.ts';
import { mean, quantile } from '../../model/numbers.ts';
import type { ManagerReport } from './proposals.ts';
import type { JobStanding } from './standing.ts';
import type { Shape } from './state.ts';

/** Above the lateness at which all caps are lifted, so that a job gets its watts back before it earns a replica. */
const HIGH_PRESSURE = 0.75;
const LOW_PRESSURE = 0.5;
/** The share of a period for which pressure must be high, or low. A blip earns no token, and takes none away. */
const MOST_OF_A_PERIOD = 0.75;
const REPORT_PERIODS = 2;

export type WatchSettings = Pick<ElasticConfig, 'period' | 'scaleInAfter'>;

/** One kind for scaling out and migrating, and one for scaling in. */
export type Token = 'more' | 'fewer';

/** A whole period in which the job was known. */
export interface JobRound extends Omit<JobStanding, 'held'> {
  readonly fromMs: number;
}

export interface HeardReport extends ManagerReport {
  readonly host: string;
}

export class RoundWatch {
  readonly #settings: WatchSettings;
  readonly #reports = new Map<string, { report: HeardReport; atMs: number }>();
  #open: { fromMs: number; standings: JobStanding[] } | null = null;
  #round: JobRound | null = null;
  #token: Token | null = null;
  #calmSinceMs: number | null = null;
  #seenAtMs = -Infinity;
  #nowMs = 0;

  constructor(settings: WatchSettings) {
    this.#settings = settings;
  }

  /** The last one; null while the job is unknown. */
  get round(): JobRound | null {
    return this.#round;
  }

  /** The bucket holds one token, minted from the last round. An older one would answer a state that has passed. */
  get token(): Token | null {
    return this.#token;
  }

  /** The newest first. */
  get reports(): HeardReport[] {
    const oldestMs = this.#nowMs - REPORT_PERIODS * this.#settings.period;
    const fresh = [...this.#reports.values()].filter(({ atMs }) => atMs >= oldestMs);
    return fresh.sort((a, b) => b.atMs - a.atMs).map(({ report }) => report);
  }

  get shape(): Shape | null {
    return this.reports.find(({ shape }) => shape !== null)?.shape ?? null;
  }

  hear(host: string, report: ManagerReport, nowMs: number): void {
    this.#reports.set(host, { report: { ...report, host }, atMs: nowMs });
  }

  /** Called once an interval. */
  observe(standing: JobStanding | undefined, nowMs: number): void {
    this.#nowMs = nowMs;
    if (!standing) {
      // A missed reading passes; a restart does not.
      if (nowMs - this.#seenAtMs > this.#settings.period / 2) this.#forgetRounds();
      return;
    }
    this.#seenAtMs = nowMs;
    this.#open ??= { fromMs: nowMs, standings: [] };
    this.#open.standings.push(standing);
    if (nowMs - this.#open.fromMs < this.#settings.period) return;
    this.#close(this.#open.fromMs, this.#open.standings, standing);
    this.#open = { fromMs: nowMs, standings: [] };
  }

  /** Empties the bucket. Calm from before an action counts for no later token. */
  spend(): void {
    this.#token = this.#calmSinceMs = null;
  }

  #forgetRounds(): void {
    this.#open = this.#round = this.#token = this.#calmSinceMs = null;
  }

  #close(fromMs: number, standings: readonly JobStanding[], last: JobStanding): void {
    const pressures = standings.map(({ pressure }) => pressure);
    const shares = standings.flatMap(({ share }) => share ?? []);
    const pressure = quantile(pressures, 1 - MOST_OF_A_PERIOD) ?? 0;
    const isCalm = !last.held && (quantile(pressures, MOST_OF_A_PERIOD) ?? 0) < LOW_PRESSURE;
    this.#calmSinceMs = isCalm ? (this.#calmSinceMs ?? fromMs) : null;
    const calmMs = this.#nowMs - (this.#calmSinceMs ?? this.#nowMs);
    this.#token = pressure >= HIGH_PRESSURE ? 'more' : calmMs >= this.#settings.scaleInAfter ? 'fewer' : null;
    this.#round = {
      fromMs,
      priority: last.priority,
      share: shares.length > 0 ? mean(shares) : null,
      pressure,
      throughput: mean(standings.map(({ throughput }) => throughput)),
      cappedHost: standings.findLast(({ cappedHost }) => cappedHost !== null)?.cappedHost ?? null,
      bar: standings.findLast(({ bar }) => bar !== null)?.bar ?? null,
    };
  }
}
