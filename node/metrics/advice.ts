import type { SourceConfig } from '../config/source.ts';
import type { Advice } from '../model/readings.ts';

const NAME_BACKLOG = 'name a gauge of waiting records in `backlog`, or a consumer group in `kafka`';
const FLINK_DELAY = 'use connectors that have pendingRecords, or name a consumer group in `kafka`';

/** The settings that improve each type of source's evidence, for `explain` and `doctor`. */
export const ADVICE: Readonly<Record<SourceConfig['type'], Advice>> = {
  exporter: { fresher: 'have the exporter refresh its figures more often', delay: NAME_BACKLOG },
  flink: {
    fresher: "use the source type flink-reporter, or lower Flink's metrics.fetcher.update-interval",
    delay: FLINK_DELAY,
  },
  'flink-reporter': { fresher: 'give the TaskManager more CPU time, so that it answers sooner', delay: FLINK_DELAY },
  prometheus: { fresher: "lower the server's scrape_interval, or use the source type exporter", delay: NAME_BACKLOG },
  graphite: { fresher: "shorten the first step of Carbon's retentions", delay: NAME_BACKLOG },
  kafka: { fresher: "lower the consumers' auto.commit.interval.ms", delay: 'have the consumers commit their offsets' },
  storm: {
    fresher: "lower `window` and Storm's executor.metrics.frequency.secs",
    delay: 'name a consumer group in `kafka`',
  },
  push: { fresher: 'post the counters more often', delay: 'post `backlog` too' },
};
