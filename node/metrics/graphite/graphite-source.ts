// https://graphite.readthedocs.io/en/latest/render_api.html
import * as z from 'zod';
import type { ConfigOf } from '../../config/source.ts';
import { SettingError } from '../../model/errors.ts';
import { expectShape } from '../answer-shape.ts';
import { RESET, type SeriesKey } from '../counters.ts';
import { fillHost } from '../host-name.ts';
import { type Answer, openHttpClient } from '../http-client.ts';
import { formatLabels } from '../labels.ts';
import { Latest } from '../latest.ts';
import { SeriesMeter } from '../series-meter.ts';
import { type Source, type SourceContext, type SourceResult } from '../source.ts';
import { unhurriedSource } from '../unhurried-source.ts';
import { newestStep, type GraphiteSeries, type Rows } from './graphite-points.ts';

type GraphiteConfig = ConfigOf<'graphite'>;

const KEYS = ['processed', 'backlog', 'busy', 'backPressure', 'latency'] as const;
/** Rendering is costly, and a whole fleet asks. */
const ASKS_A_STEP = 10;

const answerSchema = z.array(
  z.object({ target: z.string(), datapoints: z.array(z.tuple([z.number().nullable(), z.number()])) }),
);

function pathOf(key: SeriesKey, target: string, config: GraphiteConfig, context: SourceContext): string {
  const filled = fillHost(target, context.host.replaceAll('.', config.hostDots));
  // Graphite's paths have no way to quote a wildcard, a comma or a bracket.
  if (filled !== target && !/^[\w.-]+$/.test(context.host)) {
    const remedy = 'Give the agent a name of letters, digits, dots, dashes and underscores';
    throw new SettingError(`${context.key}.${key}`, '$host would not be plain text in a Graphite path', remedy);
  }
  const from = `-${Math.ceil((2 * config.maxAge) / 1000)}s`;
  return `/render?${new URLSearchParams({ target: filled, from, format: 'json', noCache: 'true' }).toString()}`;
}

/** Each node of the path is a label, named after its place, and so is each tag. */
function labelsOf(target: string): [string, string][] {
  const [path = '', ...tags] = target.split(';');
  return [
    ...path.split('.').map((node, place): [string, string] => [`node${place}`, node]),
    ...tags.map((tag): [string, string] => [tag.replace(/=.*/s, ''), tag.slice(tag.indexOf('=') + 1)]),
  ];
}

function rowsOf(json: unknown): GraphiteSeries[] {
  const copies = new Map<string, number>();
  /** Aliases can give two series the same name. */
  function nameOf(target: string): string {
    const copy = copies.get(target) ?? 0;
    copies.set(target, copy + 1);
    return formatLabels([...labelsOf(target), ['copy', copy === 0 ? '' : String(copy)]]);
  }
  return expectShape(answerSchema, json, 'Graphite').map(({ target, datapoints }) => ({
    name: nameOf(target),
    values: new Map(datapoints.flatMap(([value, stamp]) => (value === null ? [] : [[stamp, value]]))),
    stepSeconds: (datapoints[1]?.[1] ?? NaN) - (datapoints[0]?.[1] ?? NaN),
  }));
}

/** Our own wall clock is finer than the Date header, so it serves unless the two disagree. */
function serverWallMs({ serverTimeMs }: Answer): number {
  const ownMs = Date.now();
  return serverTimeMs === null || Math.abs(ownMs - serverTimeMs) < 2000 ? ownMs : serverTimeMs + 500;
}

export async function openGraphite(config: GraphiteConfig, context: SourceContext): Promise<Source> {
  const queries = KEYS.flatMap((key) => {
    const target = config[key];
    return target === undefined ? [] : [{ key, path: pathOf(key, target, config, context) }];
  });
  const client = await openHttpClient(config, context);
  const latest = new Latest(config.maxAge);
  const meter = new SeriesMeter(context.job, config.maxAge, context.log);
  let seen: { stampSeconds: number; toMs: number } | undefined;
  let stepMs = 0;

  async function refresh(signal: AbortSignal): Promise<void> {
    const rows: Rows = {};
    let wallOffsetMs = 0;
    const asked = queries.map(async ({ key, path }) => {
      const answer = await client.getJson(path, signal);
      rows[key] = rowsOf(answer.json);
      wallOffsetMs = serverWallMs(answer) - context.clock();
    });
    await Promise.all(asked);
    const step = newestStep(rows, config);
    if (!step) {
      seen = undefined;
      latest.set(rows.processed?.length ? '`processed` has too few recent points' : '`processed` matches no series');
      return;
    }
    const [nowMs, { stampSeconds, stepSeconds }] = [context.clock(), step];
    // The points were written by the time that we first saw them, and before their step ended.
    const stepEndMs = (stampSeconds + stepSeconds) * 1000 - wallOffsetMs;
    if (seen?.stampSeconds !== stampSeconds) seen = { stampSeconds, toMs: Math.min(nowMs, stepEndMs) };
    const window = { fromMs: seen.toMs - step.lengthSeconds * 1000, toMs: seen.toMs };
    latest.set(meter.between(step.before, step.after, window) ?? RESET);
    stepMs = stepSeconds * 1000;
  }

  async function look(signal: AbortSignal): Promise<SourceResult> {
    await refresh(signal);
    return latest.at(context.clock(), 'Graphite has no newer point');
  }

  const pauseMs = (): number => stepMs / ASKS_A_STEP;
  return unhurriedSource({ look, pauseMs, close: () => client.close() }, config.maxAge, context.clock);
}
