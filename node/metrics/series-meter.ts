// From two looks at a job's series to one reading.
import type { JobReading } from '../model/readings.ts';
import type { Log } from '../runtime/log.ts';
import { BacklogMeter } from './backlog-meter.ts';
import { BucketMeter } from './buckets.ts';
import {
  ABANDONED_MS,
  absenceOf,
  SERIES_KEYS,
  type SeriesSnapshot,
  type SnapshotSpan,
  type TimeWindow,
} from './counters.ts';
import { describeSeries } from './labels.ts';
import { NEGLIGIBLE_SHARE, type SeriesRates, RecordRates } from './record-rates.ts';
import { Roster } from './roster.ts';
import { type TimeShareReading, TimeShare } from './time-share.ts';

/** `backlog` has rules of its own. */
const ROSTERED = ['processed', 'busy', 'backPressure', 'latency'] as const;
const NO_SERIES: ReadonlyMap<string, number> = new Map();

/** A gauge may be an average over a minute, as Flink's are, so it cannot be the only warning of a cap that is too low. */
function holdForGauge(key: string, { kind }: TimeShareReading, showsDelay: boolean): string | undefined {
  if (kind === 'unscaled') return `\`${key}\` is a gauge, but not of a share: name a counter of time, or set timeUnit`;
  if (kind === 'counter' || showsDelay) return undefined;
  return `\`${key}\` is a gauge, which may lag: name a counter of time, or set \`backlog\``;
}

export class SeriesMeter {
  readonly #job: string;
  readonly #maxAgeMs: number;
  readonly #rates = new RecordRates();
  readonly #busy = new TimeShare('busy');
  readonly #backPressure = new TimeShare('backPressure');
  readonly #buckets = new BucketMeter();
  readonly #backlog: BacklogMeter;
  readonly #rosters: readonly (readonly [(typeof ROSTERED)[number], Roster])[];

  constructor(job: string, maxAgeMs: number, log?: Log) {
    this.#job = job;
    this.#maxAgeMs = maxAgeMs;
    this.#backlog = new BacklogMeter(maxAgeMs, (message) => log?.warn({ job }, message));
    this.#rosters = ROSTERED.map((key) => [key, new Roster(maxAgeMs)]);
  }

  /** The job has started anew, perhaps with other labels. What waited for it still does. */
  restart(): void {
    for (const [, roster] of this.#rosters) roster.clear();
    this.#busy.restart();
    this.#backPressure.restart();
  }

  /** Windows must come in the order of their ends, and may come again. Null if all of `processed` was reset in between. */
  between(
    before: SeriesSnapshot,
    after: SeriesSnapshot,
    { fromMs, toMs }: TimeWindow,
    secondsOf?: SnapshotSpan['secondsOf'],
  ): JobReading | null {
    const span: SnapshotSpan = { before, after, fromMs, toMs, secondsOf: secondsOf ?? (() => (toMs - fromMs) / 1000) };
    const rates = toMs > fromMs ? this.#rates.between(span) : null;
    if (!rates) return null;
    const { hold: backlogHold, partial, ...backlog } = this.#backlog.between(span, rates.each);
    const [busy, backPressure] = [this.#busy.between(span, rates.total), this.#backPressure.between(span, rates.total)];
    const { hold: latencyHold, ...latency } = this.#latencyOf(span);
    const showsDelay =
      backlog.delaySeconds !== null || (latency.latencySeconds ?? latency.latencyHistogram) !== undefined;
    // A warning signal that the operator counts on, but that is not there, is a reason to lower no cap.
    const hold = [
      ...SERIES_KEYS.map((key) => absenceOf(after, key)),
      backlogHold,
      ...this.#gapsOf(span, rates),
      rates.hold,
      latencyHold,
      holdForGauge('busy', busy, showsDelay),
      holdForGauge('backPressure', backPressure, showsDelay || (busy.kind === 'counter' && busy.share !== null)),
    ].find((reason) => reason !== undefined);
    return {
      job: this.#job,
      fromMs,
      toMs,
      throughput: rates.total,
      ...backlog,
      busy: busy.share,
      backPressure: backPressure.share,
      ...latency,
      ...(partial && { partial }),
      ...(hold !== undefined && { hold }),
    };
  }

  #latencyOf({ before, after }: SnapshotSpan): Pick<JobReading, 'latencySeconds' | 'latencyHistogram' | 'hold'> {
    if (!after.latency) return {};
    const ofBuckets = this.#buckets.between(before.latency, after.latency);
    if (ofBuckets) return ofBuckets;
    // A summary's quantile is NaN while no record comes.
    const gauges = [...after.latency.values()].filter((value) => value >= 0 && value < Infinity);
    return gauges.length > 0 ? { latencySeconds: gauges.reduce((a, b) => Math.max(a, b)) } : {};
  }

  #gapsOf({ after, toMs }: SnapshotSpan, { each, total }: SeriesRates): (string | undefined)[] {
    // Where a counter has stopped too, a task has ended or moved. Otherwise it runs on unseen.
    const patienceMs = after.staleMs?.processed ? this.#maxAgeMs : Math.max(this.#maxAgeMs, ABANDONED_MS);
    const weighty = [...each].filter(([, rate]) => rate > NEGLIGIBLE_SHARE * total).map(([name]) => name);
    return this.#rosters.map(([key, roster]) => {
      const gone =
        key === 'processed' ? roster.check(each, toMs, weighty) : roster.check(after[key] ?? NO_SERIES, toMs);
      const stale = [...(after.staleMs?.[key] ?? [])].find(([, staleMs]) => staleMs <= patienceMs);
      if (stale) return `${describeSeries(key, stale[0])} has no fresh sample`;
      return gone === undefined ? undefined : `${describeSeries(key, gone)} has vanished`;
    });
  }
}
