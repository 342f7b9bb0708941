import type { ConfigOf } from '../../config/source.ts';
import { messageOf, SettingError } from '../../model/errors.ts';
import { SERIES_KEYS, type SeriesKey, unitOf } from '../counters.ts';
import { openHttpClient } from '../http-client.ts';
import { PolledCounters } from '../polled-counters.ts';
import { type Source, type SourceContext, sourceOf } from '../source.ts';
import { type Points, StampedCounters, valuesOf } from '../stamped-counters.ts';
import { parseSelector } from './selector.ts';
import { SeriesPicker } from './text-format.ts';

function pickersOf(config: ConfigOf<'exporter'>, context: SourceContext): Map<SeriesKey, SeriesPicker> {
  const pickers = new Map<SeriesKey, SeriesPicker>();
  for (const key of SERIES_KEYS) {
    const text = config[key];
    try {
      if (text !== undefined) pickers.set(key, new SeriesPicker(parseSelector(text, context.host)));
    } catch (error) {
      const remedy = 'Write a selector such as records_total{job="clicks"}; functions need the prometheus source';
      throw new SettingError(`${context.key}.${key}`, messageOf(error), remedy);
    }
  }
  return pickers;
}

export async function openExporter(config: ConfigOf<'exporter'>, context: SourceContext): Promise<Source> {
  const pickers = pickersOf(config, context);
  const client = await openHttpClient(config, context);
  const polled = new PolledCounters(context, config.maxAge);
  const stamped = new StampedCounters(context.job, config.maxAge);

  return sourceOf(
    async (signal) => {
      const { body, atMs, slackMs } = await client.get('', signal);
      const wallMs = Date.now() - (context.clock() - atMs);
      const points: Points = {};
      let hasStamps = false;
      for (const [key, picker] of pickers) {
        const samples = picker.pick(body);
        if (key === 'processed') hasStamps = samples.every(({ stampMs }) => stampMs !== null);
        const unit = unitOf(key, config.timeUnit);
        points[key] = new Map(
          samples.map(({ series, value, stampMs }) => [series, { value: value * unit, stampMs: stampMs ?? wallMs }]),
        );
      }
      return hasStamps ? stamped.observe(points, atMs, wallMs) : polled.observe(valuesOf(points), atMs, slackMs);
    },
    () => client.close(),
  );
}
