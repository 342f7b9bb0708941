// A running job's graph, with what one thread of each vertex can do, for `wattmesh plan`.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { PlanFileInput } from '../../config/plan-file.ts';
import type { HttpClient } from '../../metrics/http-client.ts';
import { UserError } from '../../model/errors.ts';
import { sum } from '../../model/numbers.ts';
import { parentsIn, FlinkClient, type JobDetails, type JobSummary } from './client.ts';
import { readLayout, type JobLayout } from './layout.ts';
import { compare, type TaskRates } from './rates.ts';
import { readTallies } from './rest-tallies.ts';
import type { JobTallies } from './tallies.ts';

/** A request for metrics starts a fetch, whose result the next one gets. */
const FETCH_MS = 1000;
const LAYOUT_ATTEMPTS = 15;
/** Flink counts busy time in whole milliseconds, so less than this is noise. */
const LEAST_BUSY = 0.01;
const ROUGH_BELOW_BUSY = 0.1;
const SKEWED_ABOVE = 1.5;
const LONGEST_NAME = 60;

const slotsSchema = z.object({ taskmanagers: z.array(z.object({ id: z.string(), slotsNumber: z.number() })) });

export interface JobProfile {
  readonly name: string;
  readonly rate: number;
  readonly operators: PlanFileInput['operators'];
  readonly taskManagers: readonly { readonly id: string; readonly address: string; readonly slots: number }[];
  readonly notes: readonly string[];
}

export interface ProfileOptions {
  /** A name or an id. It may be left out if only one job runs. */
  readonly job: string | undefined;
  readonly measureMs: number;
  readonly signal: AbortSignal;
}

const significant = (value: number): number => Number(value.toPrecision(5));

function choose(jobs: readonly JobSummary[], wanted: string | undefined): JobSummary {
  const running = jobs.filter(({ state }) => state === 'RUNNING');
  const [job, another] = running.filter(({ id, name }) => wanted === undefined || wanted === id || wanted === name);
  if (job && !another) return job;
  if (running.length === 0) throw new UserError('Flink runs no job', 'Start it, or plan from a file');
  const cause = job ? 'More than one running job could be meant' : `Flink runs no job called ${wanted}`;
  const listed = running.slice(0, 10).map(({ name, id }) => `${name} (${id})`);
  throw new UserError(cause, `Give --job the name or id of one of ${listed.join(', ')}`);
}

/** Vertices can share a name, and SQL makes long ones. */
function namesOf({ vertices }: JobDetails): Map<string, string> {
  const short = vertices.map(({ name }) => name.replace(/\s+/g, ' ').slice(0, LONGEST_NAME).trim());
  const isShared = (name = ''): boolean => name === '' || short.indexOf(name) !== short.lastIndexOf(name);
  return new Map(vertices.map(({ id }, i) => [id, `${short[i] ?? ''}${isShared(short[i]) ? ` #${i + 1}` : ''}`]));
}

/** The records a second of one thread that is always busy, and what there is to doubt about it. */
function peakOf(tasks: readonly TaskRates[]): { peakRate: number; doubt?: string } {
  const rate = sum(tasks.map((task) => task.rate));
  if (rate === 0) return { peakRate: 1, doubt: 'got no records, so it is given one thread; try a longer --measure' };
  const busy = sum(tasks.map((task) => task.busy)) / tasks.length;
  const rateEach = rate / tasks.length;
  if (Number.isNaN(busy)) return { peakRate: rateEach, doubt: 'reports no busy time, so it is taken to be fully busy' };
  const peakRate = rateEach / Math.max(busy, LEAST_BUSY);
  if (busy < ROUGH_BELOW_BUSY) return { peakRate, doubt: 'was busy under a tenth of the time, so its peak is rough' };
  const isSkewed = tasks.some((task) => task.busy > SKEWED_ABOVE * busy);
  return isSkewed
    ? { peakRate, doubt: 'is skewed: its busiest subtask will be full before the plan says' }
    : { peakRate };
}

function graphOf(
  details: JobDetails,
  tasksOf: ReadonlyMap<string, TaskRates[]>,
): Omit<JobProfile, 'name' | 'taskManagers'> {
  const names = namesOf(details);
  const rateOf = (id: string): number => sum((tasksOf.get(id) ?? []).map(({ rate }) => rate));
  const jobRate = sum([...names.keys()].filter((id) => parentsIn(details.plan, id).length === 0).map(rateOf));
  if (jobRate === 0) throw new UserError('No records entered the job', 'Measure it under load, or for longer');

  const notes: string[] = [];
  const operators = [...names].map(([id, name]) => {
    const { peakRate, doubt } = peakOf(tasksOf.get(id) ?? []);
    if (doubt !== undefined) notes.push(`${name} ${doubt}.`);
    // Flink tells busy time and not CPU time, so a busy thread is counted as a whole slot.
    const profile = [{ threads: 1, rate: significant(peakRate), cpuPercent: 100 }];
    const parents = parentsIn(details.plan, id);
    if (parents.length === 0) return { name, weight: significant(rateOf(id) / jobRate), profile };
    // Flink does not count records by edge, so a parent's selectivity is folded into the share.
    const upstreamRate = sum(parents.map(rateOf));
    const share = upstreamRate > 0 ? significant(rateOf(id) / upstreamRate) : 0;
    return { name, inputs: parents.map((parent) => ({ from: names.get(parent), share })), profile };
  });
  return { rate: significant(jobRate), operators, notes };
}

async function completeLayout(
  client: FlinkClient,
  jobId: string,
  ids: string[],
  signal: AbortSignal,
): Promise<JobLayout> {
  for (let attempt = 0; attempt < LAYOUT_ATTEMPTS; attempt++) {
    const layout = await readLayout(client, jobId, new Set(ids), signal);
    if (layout.complete && layout.vertices.length > 0) return layout;
    await sleep(FETCH_MS, undefined, { signal });
  }
  throw new UserError("Flink has no metrics of the job's sources", 'Try again when all its tasks run');
}

export async function profileJob(http: HttpClient, { job, measureMs, signal }: ProfileOptions): Promise<JobProfile> {
  const client = new FlinkClient(http);
  const { id, name, changedAtMs } = choose(await client.jobs(signal), job);
  const managers = await client.taskManagers(signal);
  const slots = slotsSchema.safeParse((await http.getJson('/taskmanagers', signal)).json).data?.taskmanagers ?? [];
  const ids = managers.map((each) => each.id);
  const layout = await completeLayout(client, id, ids, signal);
  const details = await client.job(id, signal);

  const fresh = async (): Promise<JobTallies> => {
    await client.jobMetrics(id, ['uptime'], signal);
    await sleep(FETCH_MS, undefined, { signal });
    return readTallies(client, id, layout, new Map(), signal);
  };
  const before = await fresh();
  await sleep(measureMs - FETCH_MS, undefined, { signal });
  const comparison = compare(before, await fresh(), measureMs);
  const isUnchanged = (await client.jobs(signal)).some((each) => each.id === id && each.changedAtMs === changedAtMs);
  if (comparison.kind === 'reset' || !isUnchanged)
    throw new UserError(
      `${name} restarted, or lacked metrics, while it was measured`,
      'Try again when it runs steadily',
    );
  if (comparison.kind === 'early') {
    const remedy = "Make --measure longer than Flink's metrics.fetcher.update-interval, and check the TaskManagers";
    throw new UserError(`Flink's metrics of ${name} did not move`, remedy);
  }

  const tasks = [...comparison.rates.tasks];
  const tasksOf = new Map(layout.vertices.map((vertex) => [vertex.id, tasks.splice(0, vertex.local.length)]));
  const taskManagers = managers.map((each) => ({
    ...each,
    slots: slots.find((other) => other.id === each.id)?.slotsNumber ?? 1,
  }));
  return { name, taskManagers, ...graphOf(details, tasksOf) };
}
