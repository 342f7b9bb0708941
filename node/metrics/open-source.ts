import type { SourceConfig } from '../config/source.ts';
import type { Source, SourceContext } from './source.ts';

/**
 * Throws a SettingError for what can be known to be wrong without the engine, which may well start later than the
 * agent. Each type is loaded only when it is used.
 */
export async function openSource(config: SourceConfig, context: SourceContext): Promise<Source> {
  switch (config.type) {
    case 'exporter':
      return (await import('./exporter/exporter-source.ts')).openExporter(config, context);
    case 'flink':
      return (await import('../engines/flink/flink-source.ts')).openFlink(config, context);
  }
}
