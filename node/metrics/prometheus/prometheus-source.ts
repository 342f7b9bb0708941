// https://prometheus.io/docs/prometheus/latest/querying/api/
//
// An instant query reports the time of the query, and goes on finding a sample for five minutes. So each query also
// asks for the times of the samples under it, which give exact windows and the true age.
import type { ConfigOf } from '../../config/source.ts';
import { messageOf, SettingError } from '../../model/errors.ts';
import { excerpt } from '../answer-shape.ts';
import { SERIES_KEYS, type SeriesKey, unitOf } from '../counters.ts';
import { openHttpClient, RequestError } from '../http-client.ts';
import { describeSeries } from '../labels.ts';
import { type StampedPoints, snapshotOf, staleByAge } from '../points.ts';
import { PolledCounters } from '../polled-counters.ts';
import { Roster } from '../roster.ts';
import { type Source, type SourceContext, type SourceResult, withHold } from '../source.ts';
import { StampedCounters } from '../stamped-counters.ts';
import { unhurriedSource } from '../unhurried-source.ts';
import { fillQuery, givesBuckets, rateFunctionIn, withBuckets, withStamps } from './promql.ts';
import { type Vector, vectorOf } from './vector.ts';

type PrometheusConfig = ConfigOf<'prometheus'>;

interface Query {
  readonly key: SeriesKey;
  readonly path: string;
  /** Of the series inside a computed one, which does not show that it has lost any. */
  readonly inputs: Roster;
}

interface Answered extends Vector {
  readonly key: SeriesKey;
  readonly atMs: number;
}

function pathOf(key: SeriesKey, query: string, config: PrometheusConfig, context: SourceContext): string {
  const setting = `${context.key}.${key}`;
  const isCounter = key === 'latency' ? givesBuckets(query) : key !== 'backlog' && key !== 'heartbeat';
  const rate = isCounter ? rateFunctionIn(query) : undefined;
  if (rate !== undefined) {
    throw new SettingError(setting, `${rate}() makes a rate`, 'Give the counter itself: the agent takes differences');
  }
  try {
    const filled = fillQuery(query, context.host);
    // VictoriaMetrics answers as of 30 s ago unless `nocache` is set; older releases ignore `latency_offset`.
    const parameters = {
      query: withStamps(key === 'latency' ? withBuckets(filled) : filled),
      timeout: `${config.timeout / 1000}`,
      nocache: '1',
    };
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

/** VictoriaMetrics rounds its time down to a second. Our own wall clock is finer, so it serves if the two agree. */
function finerWallMs(serverMs: number, ownMs: number): number {
  return serverMs % 1000 === 0 && ownMs > serverMs && ownMs < serverMs + 1100 ? ownMs : serverMs;
}

export async function openPrometheus(config: PrometheusConfig, context: SourceContext): Promise<Source> {
  const queryOf = (key: SeriesKey, text: string): Query => ({
    key,
    path: pathOf(key, text, config, context),
    inputs: new Roster(config.maxAge),
  });
  const processedQuery = queryOf('processed', config.processed);
  const otherQueries = SERIES_KEYS.flatMap((key) => {
    const text = config[key];
    return key === 'processed' || text === undefined ? [] : queryOf(key, text);
  });
  const client = await openHttpClient(config, context);
  const polled = new PolledCounters(context, config.maxAge);
  const stamped = new StampedCounters(context.job, config.maxAge, 1, context.log);
  let last: { processed: Answered; others: Answered[] } | undefined;
  /** A reading that was made from a flawed answer stays so when it is given again. */
  let flawed: { hold: string; toMs: number | undefined } | undefined;

  async function ask({ key, path, inputs }: Query, signal: AbortSignal): Promise<Answered> {
    const { json, atMs } = await client.getJson(path, signal).catch((error: unknown) => {
      const complaint = complaintOf(error);
      throw complaint === undefined ? error : new Error(`Prometheus refuses \`${key}\`: ${complaint}`);
    });
    const vector = vectorOf(json, key, unitOf(key, config.timeUnit));
    const gone = inputs.check(vector.inputs, atMs, vector.hidden);
    const hold = vector.hold ?? (gone === undefined ? undefined : `${describeSeries(key, gone)} has vanished`);
    return { ...vector, key, atMs, hold };
  }

  /** Between scrapes, one query an interval is enough. */
  async function othersFor(processed: Answered, signal: AbortSignal): Promise<Answered[]> {
    const earlier = last?.processed.points;
    const isSame =
      earlier?.size === processed.points.size &&
      [...processed.points].every(([name, { stampMs }]) => earlier.get(name)?.stampMs === stampMs);
    if (last && isSame && !stamped.awaitsBacklog) return last.others;
    return Promise.all(otherQueries.map((query) => ask(query, signal)));
  }

  async function look(signal: AbortSignal): Promise<SourceResult> {
    const processed = await ask(processedQuery, signal);
    last = { processed, others: await othersFor(processed, signal) };
    const all = [processed, ...last.others];
    const points: StampedPoints = Object.fromEntries(all.map((answer) => [answer.key, answer.points]));
    const { atMs } = processed;
    const wallMs = finerWallMs(processed.wallMs, Date.now() - (context.clock() - atMs));
    const result = processed.isDated
      ? stamped.observe(points, atMs, wallMs)
      : polled.observe(snapshotOf(points, staleByAge(wallMs, config.maxAge)), atMs);

    const hold = all.find((answer) => answer.hold !== undefined)?.hold;
    const toMs = result.kind === 'good' ? result.readings[0]?.toMs : undefined;
    if (hold !== undefined) flawed = { hold, toMs };
    else if (toMs !== flawed?.toMs) flawed = undefined;
    return withHold(result, flawed?.hold);
  }

  return unhurriedSource({ look, close: () => client.close() }, config.maxAge, context.clock);
}
