// https://prometheus.io/docs/prometheus/latest/querying/api/
//
// An instant query reports the time of the query, and goes on finding a sample for five minutes. So each query also
// asks for `timestamp()`. For a selector that is the time of the scrape, which gives exact windows and the true age.
// For a computed series it is the time of the query again, and the values are treated as an exporter's would be.
import * as z from 'zod';
import type { ConfigOf } from '../../config/source.ts';
import { messageOf, SettingError } from '../../model/errors.ts';
import { excerpt, expectShape } from '../answer-shape.ts';
import { isGauge, SERIES_KEYS, type SeriesKey, unitOf } from '../counters.ts';
import { type HttpClient, openHttpClient, RequestError } from '../http-client.ts';
import { PolledCounters } from '../polled-counters.ts';
import { type Source, type SourceContext, type SourceResult, withHold } from '../source.ts';
import { type Point, type Points, StampedCounters, valuesOf } from '../stamped-counters.ts';
import { unhurriedSource } from '../unhurried-source.ts';
import { fillQuery, rateFunctionIn, STAMP_LABEL, withStamps } from './promql.ts';

type Config = ConfigOf<'prometheus'>;

const answerSchema = z.object({
  data: z.object({
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) })),
  }),
  warnings: z.array(z.string()).optional(),
});

interface Vector {
  readonly points: Map<string, Point>;
  readonly atMs: number;
  /** When the server ran the query, on its own clock. */
  readonly wallMs: number;
  /** Such as that a remote store gave no answer, so that series may be missing. */
  readonly warning: string | undefined;
}

function pathOf(key: SeriesKey, query: string, config: Config, context: SourceContext): string {
  const setting = `${context.key}.${key}`;
  const rate = isGauge(key) || key === 'heartbeat' ? undefined : rateFunctionIn(query);
  if (rate !== undefined) {
    throw new SettingError(setting, `${rate}() makes a rate`, 'Give the counter itself: the agent takes differences');
  }
  try {
    const parameters = { query: withStamps(fillQuery(query, context.host)), timeout: `${config.timeout / 1000}` };
    return `/api/v1/query?${new URLSearchParams(parameters).toString()}`;
  } catch (error) {
    throw new SettingError(setting, messageOf(error), 'Write PromQL such as records_total{instance=~"$host:.*"}');
  }
}

/** Prometheus answers 400 to a query that it cannot parse, and 422 to one that it cannot run. */
function complaintOf(error: unknown): string | undefined {
  if (!(error instanceof RequestError) || (error.status !== 400 && error.status !== 422)) return undefined;
  const text = /"error":"((?:[^"\\]|\\.)*)"/.exec(error.body.slice(0, 4096))?.[1];
  return text && excerpt(text.replaceAll('\\"', '"'));
}

async function ask(
  client: HttpClient,
  path: string,
  key: SeriesKey,
  unit: number,
  signal: AbortSignal,
): Promise<Vector> {
  const { json, atMs } = await client.getJson(path, signal).catch((error: unknown) => {
    const complaint = complaintOf(error);
    throw complaint === undefined ? error : new Error(`Prometheus refuses \`${key}\`: ${complaint}`);
  });
  const { data, warnings } = expectShape(answerSchema, json, 'Prometheus');
  const [values, stampsMs] = [new Map<string, number>(), new Map<string, number>()];
  for (const { metric, value } of data.result) {
    // timestamp() drops the metric's name.
    const labels = Object.entries(metric).filter(([label]) => label !== '__name__' && label !== STAMP_LABEL);
    const name = JSON.stringify(labels.sort());
    if (STAMP_LABEL in metric) stampsMs.set(name, Math.round(Number(value[1]) * 1000));
    else values.set(name, Number(value[1]) * unit);
  }
  const wallMs = Math.round((data.result[0]?.value[0] ?? NaN) * 1000);
  const points = new Map([...values].map(([name, value]) => [name, { value, stampMs: stampsMs.get(name) ?? wallMs }]));
  return { points, atMs, wallMs, warning: warnings?.[0] };
}

export async function openPrometheus(config: Config, context: SourceContext): Promise<Source> {
  const processedPath = pathOf('processed', config.processed, config, context);
  const others = SERIES_KEYS.flatMap((key) => {
    const query = config[key];
    return key === 'processed' || query === undefined ? [] : [{ key, path: pathOf(key, query, config, context) }];
  });
  const client = await openHttpClient(config, context);
  const polled = new PolledCounters(context, config.maxAge);
  const stamped = new StampedCounters(context.job, config.maxAge);
  let last: { points: Points; warning: string | undefined } | undefined;
  let scraped = false;

  async function withOthers(processed: Vector, signal: AbortSignal): Promise<NonNullable<typeof last>> {
    const points: Points = { processed: processed.points };
    let { warning } = processed;
    const asked = others.map(async ({ key, path }) => {
      const vector = await ask(client, path, key, unitOf(key, config.timeUnit), signal);
      points[key] = vector.points;
      warning ??= vector.warning;
    });
    await Promise.all(asked);
    return { points, warning };
  }

  async function look(signal: AbortSignal): Promise<SourceResult> {
    const processed = await ask(client, processedPath, 'processed', 1, signal);
    const { points, atMs, wallMs } = processed;
    scraped ||= [...points.values()].some(({ stampMs }) => stampMs !== wallMs);
    const earlier = last?.points.processed;
    const isNew = [...points].some(([name, { stampMs }]) => earlier?.get(name)?.stampMs !== stampMs);
    // Between scrapes, one query an interval is enough.
    if (!last || isNew || earlier?.size !== points.size) last = await withOthers(processed, signal);
    const result = scraped ? stamped.observe(last.points, atMs, wallMs) : polled.observe(valuesOf(last.points), atMs);
    return withHold(result, last.warning && `Prometheus warns: ${excerpt(last.warning)}`);
  }

  return unhurriedSource({ look, close: () => client.close() }, config.maxAge, context.clock);
}
