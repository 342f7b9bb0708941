// The CPU time that picking four metrics from one page costs: npx tsx bench/sources/exporter-page.ts
import { parseSelector } from '../../node/metrics/exporter/selector.ts';
import { SeriesPicker } from '../../node/metrics/exporter/text-format.ts';

const METRICS = 100;
const PAGES = 300;

/** Names and labels as long as those of Flink's Prometheus reporter. */
function pageOf(seriesEach: number): Buffer {
  const lines: string[] = [];
  for (let metric = 0; metric < METRICS; metric++) {
    const name = `flink_taskmanager_job_task_metric${metric}`;
    lines.push(`# HELP ${name} A metric`, `# TYPE ${name} gauge`);
    for (let task = 0; task < seriesEach; task++) {
      const ids = ['job_id', 'task_id', 'task_attempt_id'].map((label) => `${label}="${'0123abcd'.repeat(4)}"`).join();
      lines.push(`${name}{${ids},job_name="job${task % 2}",subtask_index="${task}",} ${1234567 * task}.0`);
    }
  }
  return Buffer.from(lines.join('\n'));
}

const rows = [10, 100, 500].map((seriesEach) => {
  const page = pageOf(seriesEach);
  const pickers = [1, 33, 66, 99].map(
    (metric) => new SeriesPicker(parseSelector(`flink_taskmanager_job_task_metric${metric}{job_name="job0"}`, '')),
  );
  const pick = (): number => pickers.flatMap((picker) => picker.pick(page)).length;
  const picked = pick();
  const start = process.cpuUsage();
  for (let i = 0; i < PAGES; i++) pick();
  const { user, system } = process.cpuUsage(start);
  const cpuMs = ((user + system) / 1000 / PAGES).toFixed(2);
  return { series: METRICS * seriesEach, megabytes: (page.length / 1e6).toFixed(1), picked, cpuMs };
});
console.table(rows);
