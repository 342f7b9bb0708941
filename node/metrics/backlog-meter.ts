// From the series of `backlog` to the job's delay, which is that of the latest one, and to what is missing from it.
import { arrivalOf, queueDelaySeconds } from '../model/delay.ts';
import type { JobReading } from '../model/readings.ts';
import { isCount, type BacklogPart, BacklogParts } from './backlog-parts.ts';
import { ABANDONED_MS, type Series, type SnapshotSpan, TRICKLE_RECORDS } from './counters.ts';
import { describeSeries } from './labels.ts';
import { Pairing } from './pairing.ts';
import { QueueWatch } from './queue-watch.ts';

/** A series that was no later than this when it was last seen left nothing behind. */
const DRAINED_SECONDS = 1;
const IF_ABANDONED = 'if it is abandoned, leave it out of the selector';

type BacklogFigures = Pick<JobReading, 'delaySeconds' | 'backlog' | 'backlogGrowth'>;

export interface Backlog extends BacklogFigures {
  readonly hold: string | undefined;
  readonly partial: boolean;
}

/** A series as it was when it last had a value. */
interface Known {
  readonly watch: QueueWatch;
  seenMs: number;
  part: BacklogPart;
  isAbandoned: boolean;
}

export class BacklogMeter {
  readonly #maxAgeMs: number;
  readonly #warn: (message: string) => void;
  readonly #pairing = new Pairing();
  readonly #known = new Map<string, Known>();

  constructor(maxAgeMs: number, warn: (message: string) => void) {
    this.#maxAgeMs = maxAgeMs;
    this.#warn = warn;
  }

  between(span: SnapshotSpan, rates: Series): Backlog {
    const { backlog = new Map<string, number>(), staleMs } = span.after;
    const names = new Set([...backlog.keys(), ...(staleMs?.backlog?.keys() ?? []), ...this.#known.keys()]);
    this.#pairing.update([...rates.keys()], [...names]);
    const parts = new BacklogParts(this.#pairing, span, rates);
    const missing = [...names].filter((name) => !isCount(backlog.get(name)));
    const gaps = missing.map((name) => this.#gapOf(name, span, parts));
    const { hold, partial, ...figures } = this.#measure(span, parts);
    const isUnseen = (name: string): boolean =>
      backlog.has(name) ||
      this.#known.has(name) ||
      (Number.isFinite(staleMs?.backlog?.get(name)) && parts.of(name).counters > 0);
    const hasNoCount = backlog.size > 0 && figures.backlog === null;
    return {
      ...figures,
      hold: hasNoCount ? '`backlog` is not a count of records' : (gaps.find((gap) => gap !== undefined) ?? hold),
      partial: figures.backlog !== null && (partial || parts.isUncovered || missing.some(isUnseen)),
    };
  }

  #measure(span: SnapshotSpan, parts: BacklogParts): Backlog {
    const { whole } = parts;
    const jobRate = Math.max(arrivalOf(whole), whole.throughput);
    let [backlog, followed, delaySeconds, partial] = [0, 0, 0, false];
    let hold: string | undefined;
    const risingSeconds: number[] = [];
    for (const [name, level] of span.after.backlog ?? []) {
      if (!isCount(level)) continue;
      const [known, flow] = [this.#see(name, level, span, parts.of(name)), parts.flowOf(name)];
      const { watch } = known;
      watch.note(level, flow, span, jobRate);
      backlog += level;

      // It has been late all that time, with no cap to blame. If nothing else flows either, it is the job that is stuck.
      const isAbandoned = watch.stillMs > ABANDONED_MS && (known.isAbandoned || whole.throughput > 0);
      if (isAbandoned && !known.isAbandoned) {
        const subject = `${describeSeries('backlog', name)} has stood at ${level} records for ${ABANDONED_MS / 60_000} minutes`;
        this.#warn(
          `${subject}, and counts as delay again only once it moves: restart its consumer, or ${IF_ABANDONED}`,
        );
      }
      known.isAbandoned = isAbandoned;
      partial ||= isAbandoned;
      if (isAbandoned) continue;
      followed += level;
      delaySeconds = Math.max(delaySeconds, watch.delaySeconds);
      if (!flow.isOwn && watch.risingSeconds > 0) risingSeconds.push(watch.risingSeconds);
      if (Math.min(watch.stillMs, watch.delaySeconds * 1000) > this.#maxAgeMs) {
        hold ??= `${describeSeries('backlog', name)} is stuck; ${IF_ABANDONED}`;
      }
    }
    if (whole.queues === 0) return { delaySeconds: null, backlog: null, backlogGrowth: null, hold, partial };

    // An even share flatters a small series that is stuck. It shows by rising while most others do not.
    if (risingSeconds.length <= whole.queues / 2) delaySeconds = Math.max(delaySeconds, ...risingSeconds);
    if ((arrivalOf(whole) * (span.toMs - span.fromMs)) / 1000 >= TRICKLE_RECORDS) {
      delaySeconds = Math.max(delaySeconds, queueDelaySeconds({ ...whole, backlog: followed }));
    }
    return { delaySeconds, backlog, backlogGrowth: whole.backlogGrowth, hold, partial };
  }

  #see(name: string, level: number, { before, fromMs, toMs }: SnapshotSpan, part: BacklogPart): Known {
    const [known, earlier] = [this.#known.get(name), before.backlog?.get(name)];
    if (known) return Object.assign(known, { seenMs: toMs, part });
    const watch = isCount(earlier) ? new QueueWatch(earlier, fromMs) : new QueueWatch(level, toMs);
    const added = { watch, seenMs: toMs, part, isAbandoned: false };
    this.#known.set(name, added);
    return added;
  }

  /** Why a series without a value holds the caps, if it does. It is forgotten once it does not. */
  #gapOf(name: string, { after, toMs }: SnapshotSpan, parts: BacklogParts): string | undefined {
    const [known, staleMs, part] = [this.#known.get(name), after.staleMs?.backlog?.get(name), parts.of(name)];
    const missingMs = staleMs ?? (known && toMs - known.seenMs);
    if (missingMs === undefined) return undefined;

    const isAtWork = part.queues === 0 && part.throughput > 0;
    const hasMoved = part.counters === 0 && (known?.part.counters ?? 1) > 0;
    const isReplaced = known !== undefined && part.queues >= known.part.queues;
    const wasDrained = known !== undefined && (known.isAbandoned || known.watch.delaySeconds <= DRAINED_SECONDS);
    const isExplained = !isAtWork && (hasMoved || isReplaced || wasDrained);
    const holds = missingMs <= (isExplained ? this.#maxAgeMs : Math.max(this.#maxAgeMs, ABANDONED_MS));
    if (holds || (isAtWork && staleMs !== undefined)) {
      const state =
        staleMs !== undefined
          ? 'has no fresh sample'
          : after.backlog?.has(name)
            ? 'is not a count of records'
            : 'has vanished';
      return `${describeSeries('backlog', name)} ${state}`;
    }
    this.#known.delete(name);
    return undefined;
  }
}
