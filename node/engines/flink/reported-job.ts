// Follows one job's tasks on this host through the reporter's pages.
import { formatDuration } from '../../config/fields.ts';
import { unknown, type SourceResult } from '../../metrics/source.ts';
import { sum } from '../../model/numbers.ts';
import type { JobReading } from '../../model/readings.ts';
import type { GraphVertex } from './layout.ts';
import type { ReportedTask } from './reporter-page.ts';
import {
  lookup,
  recordsOf,
  sourcesAmong,
  sourceTally,
  taskTally,
  TIMES,
  type JobTallies,
  type MetricLookup,
} from './tallies.ts';
import { TallyMeter, type TallyContext } from './tally-meter.ts';
import { WARM_UP_MS, warmingUp } from './warm-up.ts';

/** The job's tasks on one TaskManager's page. */
export interface ReportedTasks {
  readonly tasks: readonly ReportedTask[];
  /** On our clock: the best guess of when the page was made, and when it had come. */
  readonly atMs: number;
  readonly byMs: number;
}

const ageOf = (task: ReportedTask): number => sum(TIMES.map(lookup(task.metrics)));
const sourcesOf = ({ metrics }: ReportedTask): ReturnType<typeof sourcesAmong> => sourcesAmong([...metrics.keys()]);

/** A starved TaskManager answers late, so its tasks' own age dates a page better than our clock does. */
const stampOf = ({ tasks, atMs }: ReportedTasks): number => tasks.map(ageOf).find(Number.isFinite) ?? atMs;

/** The reporter tells no edges, so any vertex but a source may get its records from any other. */
function graphOf(tasks: readonly ReportedTask[]): GraphVertex[] {
  const ids = [...new Set(tasks.map(({ vertexId }) => vertexId))];
  return ids.map((id) => {
    const subtasks = tasks.filter(({ vertexId }) => vertexId === id);
    const isSource = subtasks.some((task) => sourcesOf(task).length > 0);
    return { id, parallelism: subtasks.length, inputs: isSource ? [] : ids.filter((other) => other !== id) };
  });
}

function talliesOf(sightings: readonly ReportedTasks[], graph: readonly GraphVertex[]): JobTallies {
  const all = sightings.flatMap((sighting) => {
    const stampMs = stampOf(sighting);
    return sighting.tasks.map((task) => {
      const [get, sources, ageMs] = [lookup(task.metrics), sourcesOf(task), ageOf(task) || stampMs];
      return {
        get,
        task: { ...taskTally(task.vertexId, get, recordsOf(sources, get)), ageMs },
        sources: sources.map((source) => ({ ...sourceTally(source, get), ageMs })),
      };
    });
  });
  const stages = graph.map(({ id, parallelism }) => {
    const subtasks = all.filter(({ task }) => task.vertexId === id);
    const get: MetricLookup = (name) => sum(subtasks.map((subtask) => subtask.get(name)));
    return taskTally(id, get, get('numRecordsIn'), parallelism);
  });
  return { tasks: all.map(({ task }) => task), sources: all.flatMap(({ sources }) => sources), stages };
}

export class ReportedJob {
  readonly name: string;
  readonly #context: TallyContext & { readonly intervalMs: number };
  #layout: { readonly key: string; readonly graph: GraphVertex[]; readonly meter: TallyMeter } | undefined;
  #startedMs = -Infinity;
  #seenMs = -Infinity;

  constructor(context: TallyContext & { readonly intervalMs: number }, name: string) {
    this.#context = context;
    this.name = name;
  }

  /** Tasks that are missing for less long may be restarting. */
  get hasLeft(): boolean {
    return this.#context.clock() - this.#seenMs > this.#context.maxAgeMs;
  }

  next(sightings: readonly ReportedTasks[]): SourceResult {
    const { clock, intervalMs, maxAgeMs } = this.#context;
    const [first] = sightings;
    if (!first) return unknown(`the tasks of ${this.name} have left this host, or are restarting`);
    this.#seenMs = clock();
    const { graph, meter } = this.#layoutOf(sightings.flatMap(({ tasks }) => tasks));
    const remoteMs = stampOf(first);
    meter.noteCap();
    meter.dating.observe(remoteMs, remoteMs === first.atMs ? first.atMs : first.byMs);
    const windowMs = meter.windowUntil(remoteMs);
    if (!(windowMs >= 0 && windowMs < intervalMs / 2)) meter.next(talliesOf(sightings, graph), remoteMs);

    if (!meter.reading) return unknown(`waiting for a second look at ${this.name}`);
    if (clock() - meter.reading.toMs > maxAgeMs)
      return unknown(`the metrics of ${this.name} are older than maxAge (${formatDuration(maxAgeMs)})`);
    const isYoung =
      clock() - this.#startedMs < WARM_UP_MS ||
      sightings.some(({ tasks }) => tasks.some((task) => ageOf(task) < WARM_UP_MS));
    const reading: { -readonly [Key in keyof JobReading]: JobReading[Key] } = { ...meter.reading };
    // The sources here are only a share of the job's.
    delete reading.jobThroughput;
    return { kind: 'good', readings: [isYoung ? warmingUp(reading) : reading] };
  }

  /** A task registers its metrics one by one, and has no age while it restores. */
  #layoutOf(tasks: readonly ReportedTask[]): { graph: GraphVertex[]; meter: TallyMeter } {
    const key = tasks.map((task) => [task.id, sourcesOf(task).length, Number.isNaN(ageOf(task))].join()).join();
    if (this.#layout?.key !== key) {
      if (this.#layout) this.#startedMs = this.#context.clock();
      const graph = graphOf(tasks);
      this.#layout = { key, graph, meter: new TallyMeter(this.#context, this.name, graph) };
    }
    return this.#layout;
  }
}
