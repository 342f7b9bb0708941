// From the answer to a query `withStamps` to dated points.
import * as z from 'zod';
import { sum } from '../../model/numbers.ts';
import { excerpt, expectShape } from '../answer-shape.ts';
import { inSeconds } from '../buckets.ts';
import type { SeriesKey } from '../counters.ts';
import { formatLabels } from '../labels.ts';
import type { StampedPoint } from '../points.ts';
import { PUSH_TIME, pushTimesOf } from '../pushgateway.ts';
import { STAMP_LABEL } from './promql.ts';

const answerSchema = z.object({
  data: z.object({
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) })),
  }),
  /** Prometheus and Thanos say here that a store gave no answer, and VictoriaMetrics in `isPartial`. */
  warnings: z.array(z.string()).nullish(),
  isPartial: z.boolean().optional(),
});

interface VectorElement {
  readonly name: string;
  readonly labels: ReadonlyMap<string, string>;
  readonly mark: string | undefined;
  readonly value: number;
}

export interface Vector {
  readonly points: ReadonlyMap<string, StampedPoint>;
  /** Every point has the time of its samples, and not that of the query. */
  readonly isDated: boolean;
  /** The series that the query's selectors match, and those of them that the result does not show by themselves. */
  readonly inputs: ReadonlyMap<string, unknown>;
  readonly hidden: readonly string[];
  /** When the server ran the query, on its own clock. */
  readonly wallMs: number;
  readonly hold: string | undefined;
}

function rowOf(metric: Record<string, string>, value: string): VectorElement {
  // timestamp() drops the metric's name.
  const labels = Object.entries(metric).filter(([label]) => label !== '__name__' && label !== STAMP_LABEL);
  labels.sort(([a], [b]) => (a < b ? -1 : 1));
  return { name: formatLabels(labels), labels: new Map(labels), mark: metric[STAMP_LABEL], value: Number(value) };
}

/** The inputs that contradict none of a result's labels. A query that rewrites labels may come from any. */
function inputsOf({ labels }: VectorElement, inputs: readonly VectorElement[]): readonly VectorElement[] {
  const agreeing = inputs.filter((input) =>
    [...labels].every(([label, value]) => (input.labels.get(label) ?? value) === value),
  );
  return agreeing.length > 0 ? agreeing : inputs;
}

export function vectorOf(json: unknown, key: SeriesKey, unit: number): Vector {
  const { data, warnings, isPartial } = expectShape(answerSchema, json, 'Prometheus');
  const rows = data.result.map(({ metric, value }) => rowOf(metric, value[1]));
  const wallMs = Math.round((data.result[0]?.value[0] ?? NaN) * 1000);
  const pushedMsOf = pushTimesOf(rows.filter(({ mark }) => mark === PUSH_TIME).map(({ name, value }) => [name, value]));
  const stamps = rows.filter(({ mark }) => mark !== undefined && mark !== PUSH_TIME);
  const inputs = new Map(stamps.map((stamp) => [stamp.name, stamp]));
  const isOneSelector = stamps.every(({ mark }) => mark === stamps[0]?.mark);

  const [points, hidden] = [new Map<string, StampedPoint>(), new Set<string>()];
  for (const row of rows.filter(({ mark }) => mark === undefined)) {
    const own = isOneSelector ? inputs.get(row.name) : undefined;
    const from = own ? [own] : inputsOf(row, stamps);
    const timesMs = from.map(({ name, value }) => Math.round(pushedMsOf(name) ?? value * 1000)).sort((a, b) => a - b);
    const [oldestMs = wallMs, newestMs = wallMs] = [timesMs[0], timesMs.at(-1)];
    const stampMs = oldestMs + sum(timesMs.map((ms) => ms - oldestMs)) / Math.max(1, timesMs.length);
    // A sum of counters that gains or loses a term is another counter.
    const terms = own || key !== 'processed' ? '' : `wattmesh_terms="${from.length}"`;
    const [series, value] = inSeconds(key, row.name, row.value, unit);
    points.set([series, terms].filter(Boolean).join(','), { value, stampMs, oldestMs, newestMs });
    if (!own) for (const { name } of from) hidden.add(name);
  }

  const [warning] = warnings ?? [];
  const flaw = isPartial ? 'is partial' : warning && `has a warning: ${excerpt(warning)}`;
  const hold = flaw ? `the answer for \`${key}\` ${flaw}` : undefined;
  return { points, isDated: stamps.length > 0 || points.size === 0, inputs, hidden: [...hidden], wallMs, hold };
}
