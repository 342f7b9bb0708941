// A page of Flink's Prometheus reporter, as tasks whose metrics have the names that the REST API gives them.
import { SeriesPicker } from '../../metrics/exporter/text-format.ts';
import { type Labels, parseLabels } from '../../metrics/labels.ts';
import { COUNTERS, EVENT_TIMES, TASK_METRICS } from './tallies.ts';

export interface ReportedTask {
  readonly jobId: string;
  /** As the reporter spells it. */
  readonly jobName: string;
  readonly vertexId: string;
  /** Of one attempt at one subtask. */
  readonly id: string;
  readonly metrics: Map<string, number>;
}

const OPERATOR_METRICS = [
  ...COUNTERS,
  ...EVENT_TIMES,
  'pendingRecords',
  'DynamicKafkaSource.kafkaCluster.pendingRecords',
  'currentOutputWatermark',
];
/** Every TaskManager has this one, even without a task. */
const TASK_MANAGER_MARK = 'flink_taskmanager_Status_JVM_CPU_Time';

/** What the reporter makes of a name and, by default, of a label's value. */
export const mangled = (text: string): string => text.replace(/[^\w:]/gu, '_');

const FAMILIES = [
  ...TASK_METRICS.map((metric) => ({ metric, name: `flink_taskmanager_job_task_${mangled(metric)}` })),
  ...OPERATOR_METRICS.map((metric) => ({ metric, name: `flink_taskmanager_job_task_operator_${mangled(metric)}` })),
];

/** The reporter then reads only these, out of hundreds, which costs the job less and puts them closer in time. */
export const REPORTER_QUERY = `?${[TASK_MANAGER_MARK, ...FAMILIES.map(({ name }) => name)].map((name) => `name%5B%5D=${name}`).join('&')}`;

const pickerOf = (name: string): SeriesPicker => new SeriesPicker({ name, matches: () => true });

function restNameOf(metric: string, labels: Labels): string {
  const operator = labels.get('operator_name')?.replace(/\W/g, '_');
  if (operator === undefined) return metric;
  return [operator, labels.get('kafkaCluster') ?? [], metric].flat().join('.');
}

/** Reads one TaskManager's pages. */
export class ReporterPage {
  readonly #mark = pickerOf(TASK_MANAGER_MARK);
  readonly #families = FAMILIES.map(({ metric, name }) => ({ metric, picker: pickerOf(name) }));
  /** Series seldom change, so their labels are kept from the last page. */
  #labels = new Map<string, Labels | null>();

  /** In a steady order. Null if the page is not a TaskManager's. */
  tasksOf(page: Buffer): ReportedTask[] | null {
    const tasks = new Map<string, ReportedTask>();
    const seen = new Map<string, Labels | null>();
    for (const { metric, picker } of this.#families) {
      for (const { series, value } of picker.pick(page)) {
        const labels = seen.get(series) ?? this.#labels.get(series) ?? parseLabels(series);
        seen.set(series, labels);
        if (!labels) continue;
        const label = (name: string): string => labels.get(name) ?? '';
        const [jobId, jobName, vertexId] = [label('job_id'), label('job_name'), label('task_id')];
        const id = [jobId, vertexId, label('subtask_index'), label('task_attempt_id')].join();
        const task = tasks.get(id) ?? { jobId, jobName, vertexId, id, metrics: new Map<string, number>() };
        tasks.set(id, task);
        task.metrics.set(restNameOf(metric, labels), value);
      }
    }
    this.#labels = seen;
    if (tasks.size === 0 && this.#mark.pick(page).length === 0) return null;
    return [...tasks.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  }
}
