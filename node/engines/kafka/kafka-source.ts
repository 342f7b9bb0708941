import type { KafkaGroupConfig } from '../../config/source-kafka.ts';
import { Latest } from '../../metrics/latest.ts';
import type { Source, SourceContext, SourceResult } from '../../metrics/source.ts';
import { unhurriedSource } from '../../metrics/unhurried-source.ts';
import { queueDelaySeconds } from '../../model/delay.ts';
import type { JobReading } from '../../model/readings.ts';
import { GroupLag, type GroupWindow } from './group-lag.ts';
import { openOffsetReader } from './kafka-offsets.ts';

/** Kafka cannot tell which host did what, so each host reports the whole group. Its own load rises and falls with it. */
function readingOf(job: string, { fromMs, toMs, consumed, lag, lagGrowth, stalled }: GroupWindow): JobReading {
  return {
    job,
    fromMs,
    toMs,
    throughput: consumed,
    jobThroughput: consumed,
    delaySeconds: queueDelaySeconds({ backlog: lag, throughput: consumed, backlogGrowth: lagGrowth }),
    backlog: lag,
    backlogGrowth: lagGrowth,
    busy: null,
    backPressure: null,
    ...(stalled && { hold: "the consumer group's commits are overdue" }),
  };
}

export async function openKafka(config: KafkaGroupConfig, context: SourceContext): Promise<Source> {
  const reader = await openOffsetReader(config, context.key);
  const group = new GroupLag(context.intervalMs, config.maxAge);
  const latest = new Latest(config.maxAge, 'waiting for the consumer group to commit twice');

  async function look(signal: AbortSignal): Promise<SourceResult> {
    const offsets = await reader.read(signal);
    const atMs = context.clock();
    const window = group.observe(offsets, atMs);
    if (window === 'reset') latest.set("the consumer group's offsets were reset, or its partitions changed");
    else if (window) latest.set(readingOf(context.job, window));
    return latest.at(atMs, 'the consumer group commits too seldom');
  }

  return unhurriedSource({ look, close: () => reader.close() }, config.maxAge, context.clock);
}

/**
 * The group's lag in the unit and share of a host's own throughput, so that both give the same seconds of input. When
 * either stands still there is no ratio, and any lag is too much.
 */
export function withLag(own: JobReading, group: JobReading): JobReading {
  const share = own.throughput > 0 && group.throughput > 0 ? own.throughput / group.throughput : 1;
  const scaled = (records: number | null): number | null => (records === null ? null : records * share);
  // A graph whose source shows no backlog starts with all of its input, so the group says how much of it that is.
  const consumedShare = group.throughput / (group.throughput + Math.max(0, group.backlogGrowth ?? 0));
  const isBehind = own.backlog === null && consumedShare < 1;
  return {
    ...(group.hold !== undefined && { hold: group.hold }),
    ...own,
    ...(own.juice !== undefined && isBehind && { juice: own.juice * consumedShare }),
    delaySeconds: group.delaySeconds,
    backlog: scaled(group.backlog),
    backlogGrowth: scaled(group.backlogGrowth),
  };
}

/** An operator who names a group counts on its lag, so without it the reading is unknown. */
export async function withKafkaBacklog(
  source: Source,
  config: KafkaGroupConfig,
  context: SourceContext,
): Promise<Source> {
  const kafka = await openKafka(config, context);
  return {
    ...(source.routes && { routes: source.routes }),
    async read(signal) {
      const [own, lag] = await Promise.all([source.read(signal), kafka.read(signal)]);
      if (own.kind === 'unknown' || own.readings.length === 0) return own;
      if (lag.kind === 'unknown') return lag;
      return { kind: 'good', readings: own.readings.map((reading) => lag.readings.reduce(withLag, reading)) };
    },
    async close() {
      await Promise.all([source.close(), kafka.close()]);
    },
  };
}
