import type { KafkaGroupConfig } from '../../config/source-kafka.ts';
import { excerpt } from '../../metrics/answer-shape.ts';
import { Latest } from '../../metrics/latest.ts';
import { type Source, type SourceContext, type SourceResult, withHold } from '../../metrics/source.ts';
import { unhurriedSource } from '../../metrics/unhurried-source.ts';
import { latestDelaySeconds } from '../../model/delay.ts';
import type { JobReading } from '../../model/readings.ts';
import { GroupLag, type GroupWindow } from './group-lag.ts';
import { openKafkaClient } from './kafka-client.ts';
import { OffsetReader } from './kafka-offsets.ts';
import { PooledReadings } from './pooled-readings.ts';

function holdFor(trouble: string, [first, ...others]: readonly string[]): string | undefined {
  if (first === undefined) return undefined;
  return `${trouble} for ${excerpt(first)}${others.length > 0 ? ` and ${others.length} more` : ''}`;
}

/** Kafka cannot tell which host did what, so each host reports the whole group. Its own load rises and falls with it. */
function readingOf(job: string, window: GroupWindow): JobReading {
  const hold =
    holdFor("the consumer group's commits are overdue", window.stalled) ??
    holdFor('Kafka has given too few offsets', window.unmeasured);
  return {
    job,
    fromMs: window.fromMs,
    toMs: window.toMs,
    throughput: window.consumed,
    jobThroughput: window.consumed,
    delaySeconds: window.delaySeconds,
    ...(window.partial && { partial: true }),
    backlog: window.lag,
    backlogGrowth: window.lagGrowth,
    busy: null,
    backPressure: null,
    ...(hold !== undefined && { hold }),
  };
}

export async function openKafka(config: KafkaGroupConfig, context: SourceContext): Promise<Source> {
  const client = await openKafkaClient(config, context.key);
  const reader = new OffsetReader(config, context);
  const skipsAborted = config.isolation === 'read_committed';
  const group = new GroupLag({ intervalMs: context.intervalMs, maxAgeMs: config.maxAge, skipsAborted });
  const latest = new Latest(config.maxAge, 'waiting for the consumer group to commit twice');

  async function look(signal: AbortSignal): Promise<SourceResult> {
    const { offsets, atMs } = await client.use((admin) => reader.read(admin, group), signal);
    const window = group.observe(offsets, atMs);
    if (window) latest.set(readingOf(context.job, window));
    const missed = [...offsets.keys()].filter((name) => offsets.get(name) === null);
    return withHold(latest.at(atMs, 'the consumer group commits too seldom'), holdFor('no broker answers', missed));
  }

  return unhurriedSource({ look, close: () => client.close() }, config.maxAge, context.clock);
}

/**
 * The later of the two delays, and the group's lag in the unit and share of a host's own throughput. When either stands
 * still there is no ratio, and any lag is too much.
 */
export function withLag({ partial: isOwnPartial, ...own }: JobReading, group: JobReading): JobReading {
  const share = own.throughput > 0 && group.throughput > 0 ? own.throughput / group.throughput : 1;
  const scaled = (records: number | null): number | null => (records === null ? null : records * share);
  // A graph whose source shows no backlog starts with all of its input, so the group says how much of it that is.
  const consumedShare = group.throughput / (group.throughput + Math.max(0, group.backlogGrowth ?? 0));
  const isBehind = own.backlog === null && consumedShare < 1;
  // The group is named as the input of a job that shows no delay. Where some parts show one, it may be theirs alone.
  const isPartial = group.partial ?? (isOwnPartial && own.delaySeconds !== null);
  return {
    ...(group.hold !== undefined && { hold: group.hold }),
    ...own,
    ...(own.juice !== undefined && isBehind && { juice: own.juice * consumedShare }),
    delaySeconds: latestDelaySeconds([own.delaySeconds, group.delaySeconds]),
    ...(isPartial && { partial: true }),
    backlog: scaled(group.backlog),
    backlogGrowth: scaled(group.backlogGrowth),
  };
}

/** An operator who names a group counts on its lag. Without it, a reading can show only that the job is late. */
export async function withKafkaBacklog(
  source: Source,
  config: KafkaGroupConfig,
  context: SourceContext,
): Promise<Source> {
  const kafka = await openKafka(config, context);
  let pools = new Map<string, PooledReadings>();

  function combine(own: JobReading, group: JobReading): JobReading {
    const pool = own.delaySeconds === null ? pools.get(own.job) : undefined;
    return withLag(pool?.next(own, group.toMs) ?? own, group);
  }

  return {
    ...(source.routes && { routes: source.routes }),
    async read(signal) {
      const [own, lag] = await Promise.all([source.read(signal), kafka.read(signal)]);
      if (own.kind === 'unknown' || own.readings.length === 0) return own;
      if (lag.kind === 'unknown') {
        return own.readings.some(({ delaySeconds }) => delaySeconds !== null) ? withHold(own, lag.reason) : lag;
      }
      pools = new Map(own.readings.map(({ job }) => [job, pools.get(job) ?? new PooledReadings()]));
      return { kind: 'good', readings: own.readings.map((reading) => lag.readings.reduce(combine, reading)) };
    },
    async close() {
      await Promise.all([source.close(), kafka.close()]);
    },
  };
}
