import type { ConfigOf } from '../../config/source.ts';
import { messageOf, SettingError } from '../../model/errors.ts';
import { BUCKET_SUFFIX, inSeconds } from '../buckets.ts';
import { SERIES_KEYS, type SeriesKey, unitOf } from '../counters.ts';
import { openHttpClient } from '../http-client.ts';
import { type StampedPoint, type StampedPoints, snapshotOf, staleByAge } from '../points.ts';
import { PolledCounters } from '../polled-counters.ts';
import { PUSH_TIME, pushTimesOf } from '../pushgateway.ts';
import { type Source, type SourceContext, sourceOf } from '../source.ts';
import { StampedCounters } from '../stamped-counters.ts';
import { parseSelector, type Selector } from './selector.ts';
import { type ExposedSample, SeriesPicker } from './text-format.ts';

/**
 * Without this, exporters write underscores for the characters that need quotes. Selectors without quotes rely on just
 * that, so it is sent only for those with. https://prometheus.io/docs/instrumenting/content_negotiation
 */
const ACCEPT_UTF8 =
  'text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;escaping=allow-utf-8;q=0.9,*/*;q=0.1';

function selectorsOf(config: ConfigOf<'exporter'>, context: SourceContext): Map<SeriesKey, Selector> {
  const selectors = new Map<SeriesKey, Selector>();
  for (const key of SERIES_KEYS) {
    const text = config[key];
    try {
      if (text !== undefined) selectors.set(key, parseSelector(text, context.host));
    } catch (error) {
      const remedy = 'Write a selector such as records_total{job="clicks"}; functions need the prometheus source';
      throw new SettingError(`${context.key}.${key}`, messageOf(error), remedy);
    }
  }
  return selectors;
}

/** A histogram's own name is on no line of the page, so where `latency` finds nothing, its buckets are looked for. */
function pickerOf(key: SeriesKey, selector: Selector): (page: Buffer) => ExposedSample[] {
  const own = new SeriesPicker(selector);
  if (key !== 'latency') return (page) => own.pick(page);
  const buckets = new SeriesPicker({ ...selector, name: selector.name + BUCKET_SUFFIX });
  return (page) => {
    const samples = own.pick(page);
    return samples.length > 0 ? samples : buckets.pick(page);
  };
}

export async function openExporter(config: ConfigOf<'exporter'>, context: SourceContext): Promise<Source> {
  const selectors = [...selectorsOf(config, context)];
  const pickers = selectors.map(([key, selector]) => [key, pickerOf(key, selector)] as const);
  const pushes = new SeriesPicker(parseSelector(PUSH_TIME, context.host));
  const accept = selectors.some(([, { needsUtf8 }]) => needsUtf8) && { accept: ACCEPT_UTF8 };
  const client = await openHttpClient({ ...config, headers: { ...accept, ...config.headers } }, context);
  const polled = new PolledCounters(context, config.maxAge);
  const stamped = new StampedCounters(context.job, config.maxAge, 1, context.log);

  return sourceOf(
    async (signal) => {
      const { body, atMs, slackMs } = await client.get('', signal);
      const wallMs = Date.now() - (context.clock() - atMs);
      const pushedMsOf = pushTimesOf(pushes.pick(body).map(({ series, value }) => [series, value]));
      const points: StampedPoints = {};
      let hasStamps = true;
      for (const [key, pick] of pickers) {
        const unit = unitOf(key, config.timeUnit);
        const series = new Map<string, StampedPoint>();
        points[key] = series;
        for (const sample of pick(body)) {
          const stampMs = sample.stampMs ?? pushedMsOf(sample.series);
          if (key === 'processed' && stampMs === null) hasStamps = false;
          const [name, value] = inSeconds(key, sample.series, sample.value, unit);
          series.set(name, { value, stampMs: stampMs ?? wallMs });
        }
      }
      if (hasStamps) return stamped.observe(points, atMs, wallMs);
      return polled.observe(snapshotOf(points, staleByAge(wallMs, config.maxAge)), atMs, slackMs);
    },
    () => client.close(),
  );
}
