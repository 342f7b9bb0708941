// The file that `wattmesh plan` reads: a job's graph, and the hosts that it may use.
import * as z from 'zod';
import { breadthFirst } from '../model/graph.ts';
import { MAX_NAME_LENGTH, MAX_RATE, MAX_SLOTS_PER_HOST } from '../model/limits.ts';
import { WATTS_ORIGINS } from '../model/readings.ts';

const MAX_OPERATORS = 500;
const MAX_PLANNED_HOSTS = 200;
const MAX_ROWS = 100;

const name = z.string().min(1).max(MAX_NAME_LENGTH, `must have at most ${MAX_NAME_LENGTH} characters`);
const amount = z.number().nonnegative().max(MAX_RATE);
const rate = z.number().positive().max(MAX_RATE);
const watts = z.number().positive().max(1e6);
const orNull = <T>(value: T | undefined): T | null => value ?? null;
const list = <T extends z.ZodType>(item: T, most: number): z.ZodArray<T> =>
  z.array(item).max(most, `must have at most ${most} entries`);

/** Complains of each entry whose `key` an earlier one has. */
function distinct<Key extends string>(key: Key) {
  return (items: readonly Record<Key, unknown>[], context: z.RefinementCtx): void => {
    const seen = new Set<unknown>();
    for (const [index, item] of items.entries()) {
      if (seen.has(item[key]))
        context.addIssue({ code: 'custom', path: [index, key], message: 'is given twice; change or remove one' });
      seen.add(item[key]);
    }
  };
}

const rowSchema = z.strictObject({
  threads: z.int().min(1).max(1000).default(1).describe('Threads in one slot.'),
  rate: rate.describe('The most records a second that they take in together.'),
  cpuPercent: z.number().min(0.001).max(100).describe("What they then use of the slot's CPU."),
  memoryPercent: z.number().min(0).max(100).optional().transform(orNull).describe("The same of the slot's memory."),
});

const inputSchema = z.preprocess(
  (input) => (input instanceof Object ? input : { from: input }),
  z.strictObject({
    from: name.describe('An operator that feeds this one.'),
    share: amount.default(1).describe('Records that arrive here for each that it emits.'),
  }),
);

const operatorSchema = z.strictObject({
  name: name.describe('Unique in the job.'),
  inputs: list(inputSchema, MAX_OPERATORS).default([]).describe('Names, or `{from, share}`. A source has none.'),
  weight: amount.default(1).describe("The sources split the job's rate in proportion to this."),
  selectivity: amount.default(1).describe('Records emitted for each taken in.'),
  profile: list(rowSchema, MAX_ROWS)
    .superRefine(distinct('threads'))
    .refine((rows) => rows.some(({ threads }) => threads === 1), 'needs a row with threads: 1')
    .describe('What the operator does with one slot to itself, by the number of threads.'),
});

function checkGraph(operators: z.output<typeof operatorSchema>[], context: z.RefinementCtx): void {
  const complain = (path: PropertyKey[], message: string): void => context.addIssue({ code: 'custom', path, message });
  const names = new Set(operators.map((operator) => operator.name));
  for (const [index, { inputs }] of operators.entries()) {
    for (const [place, { from }] of inputs.entries())
      if (!names.has(from)) complain([index, 'inputs', place], 'names no operator of this file; check the spelling');
  }
  if (context.issues.length > 0) return;
  const reached = new Set(breadthFirst(operators));
  const stuck = operators.findIndex((operator) => !reached.has(operator));
  if (stuck >= 0) complain([stuck, 'inputs'], 'lead round in a cycle; leave out the edge that feeds back');
  else if (!operators.some(({ inputs, weight }) => inputs.length === 0 && weight > 0))
    complain([], 'needs a source, an operator without inputs, whose weight is more than 0');
}

const curveSchema = z.strictObject({
  origin: z.enum(WATTS_ORIGINS).default('estimated').describe('Where these watts come from.'),
  idleWatts: watts.optional().transform(orNull).describe('The power at no throughput.'),
  points: list(z.strictObject({ throughput: amount, watts }), MAX_ROWS)
    .min(1)
    .superRefine(distinct('throughput'))
    .transform((points) => points.toSorted((a, b) => a.throughput - b.throughput))
    .describe('The power at which the host sustains so many records a second.'),
});

const hostSchema = z.strictObject({
  name: name.describe("The name of the host's agent."),
  slots: z.int().min(1).max(MAX_SLOTS_PER_HOST).optional().describe('By default, `--slots-per-host`.'),
  rack: name.optional().describe('Hosts in one rack are half as far apart.'),
  staticWatts: watts
    .optional()
    .describe('What the whole host draws when idle. By default, the idle power of its curve.'),
  curve: curveSchema.optional().describe('It outranks a learned curve.'),
});

export const planFileSchema = z.strictObject({
  name: name.optional().describe("The job's name, as the agents know it. `--learned` needs it."),
  rate: rate.optional().describe('The target, in records a second entering the job.'),
  curvesCount: z
    .enum(['job', 'operators'])
    .default('job')
    .describe("What a curve's throughput counts: records entering the job or, as on Flink, entering each operator."),
  operators: list(operatorSchema, MAX_OPERATORS)
    .superRefine(distinct('name'))
    .superRefine(checkGraph, { when: ({ issues }) => issues.length === 0 })
    .describe("The job's graph."),
  hosts: list(hostSchema, MAX_PLANNED_HOSTS)
    .superRefine(distinct('name'))
    .default([])
    .describe('By default, those with a learned curve, or else as many as it takes.'),
});

export type PlanFile = z.output<typeof planFileSchema>;
export type PlanFileInput = z.input<typeof planFileSchema>;
