import type { SourceConfig } from '../config/source.ts';
import type { Source, SourceContext } from '../metrics/source.ts';

async function openByType(config: SourceConfig, context: SourceContext): Promise<Source> {
  switch (config.type) {
    case 'exporter':
      return (await import('../metrics/exporter/exporter-source.ts')).openExporter(config, context);
    case 'flink':
      return (await import('./flink/flink-source.ts')).openFlink(config, context);
    case 'flink-reporter':
      return (await import('./flink/reporter-source.ts')).openFlinkReporter(config, context);
    case 'prometheus':
      return (await import('../metrics/prometheus/prometheus-source.ts')).openPrometheus(config, context);
    case 'graphite':
      return (await import('../metrics/graphite/graphite-source.ts')).openGraphite(config, context);
    case 'kafka':
      return (await import('./kafka/kafka-source.ts')).openKafka(config, context);
    case 'storm':
      return (await import('./storm/storm-source.ts')).openStorm(config, context);
    case 'push':
      return (await import('../metrics/push/push-source.ts')).openPush(config, context);
  }
}

/**
 * Throws a SettingError for what can be known to be wrong without the engine, which may well start later than the
 * agent. Each type is loaded only when it is used, and none connects before its first read.
 */
export async function openSource(config: SourceConfig, context: SourceContext): Promise<Source> {
  const source = await openByType(config, context);
  if (!('kafka' in config) || config.kafka === undefined) return source;
  const { withKafkaBacklog } = await import('./kafka/kafka-source.ts');
  return withKafkaBacklog(source, config.kafka, { ...context, key: `${context.key}.kafka` });
}
