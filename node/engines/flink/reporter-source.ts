// Reads the Prometheus reporters of this host's TaskManagers. Each page is made when it is asked for, so it is fresh.
import type { FlinkReporterConfig } from '../../config/source-flink.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import { sourceOf, unknown, type Source, type SourceContext, type SourceResult } from '../../metrics/source.ts';
import type { JobReading } from '../../model/readings.ts';
import { distinguished, EVERY_JOB } from './job-names.ts';
import { ReportedJob, type ReportedTasks } from './reported-job.ts';
import { mangled, REPORTER_QUERY, ReporterPage } from './reporter-page.ts';

const NO_TASK_MANAGER =
  "the page has no metrics of a Flink TaskManager: check url, since a JobManager on this host may have taken the reporter's first port";

class ReportedJobs {
  readonly #context: ConstructorParameters<typeof ReportedJob>[0];
  readonly #wanted: string;
  readonly #jobs = new Map<string, ReportedJob>();

  constructor(config: FlinkReporterConfig, context: SourceContext) {
    this.#context = { ...context, maxAgeMs: config.maxAge };
    this.#wanted = context.job;
  }

  next(pages: readonly ReportedTasks[]): SourceResult {
    const present = new Map(pages.flatMap(({ tasks }) => tasks.map(({ jobId, jobName }) => [jobId, jobName])));
    const names: string[] = [];
    for (const [id, reported] of present) {
      const name = this.#wanted === EVERY_JOB ? reported : this.#wanted;
      if (mangled(name) !== mangled(reported)) continue;
      if (!this.#jobs.has(id)) this.#jobs.set(id, new ReportedJob(this.#context, name));
      names.push(name);
    }
    const readings: JobReading[] = [];
    let failure: SourceResult | undefined;
    for (const [id, job] of this.#jobs) {
      // A job that is submitted again has a new id.
      if (!present.has(id) && (job.hasLeft || names.includes(job.name))) {
        this.#jobs.delete(id);
        continue;
      }
      const own = pages.map((page) => ({ ...page, tasks: page.tasks.filter(({ jobId }) => jobId === id) }));
      const result = job.next(own.filter(({ tasks }) => tasks.length > 0));
      if (result.kind === 'unknown') failure ??= result;
      else readings.push(...result.readings.map((reading) => distinguished(reading, id, names)));
    }
    // A cap slows every job on the host, so one that cannot be read leaves the host without a good reading.
    return failure ?? { kind: 'good', readings };
  }
}

export async function openFlinkReporter(config: FlinkReporterConfig, context: SourceContext): Promise<Source> {
  const reporters = await Promise.all(
    [...new Set([config.url].flat())].map(async (url) => ({
      client: await openHttpClient({ ...config, url }, context),
      page: new ReporterPage(),
    })),
  );
  const jobs = new ReportedJobs(config, context);

  return sourceOf(
    async (signal) => {
      const scrapes = reporters.map(async ({ client, page }) => {
        const { body, atMs, slackMs } = await client.get(REPORTER_QUERY, signal);
        const tasks = page.tasksOf(body);
        return tasks ? [{ tasks, atMs, byMs: atMs + slackMs }] : [];
      });
      const pages = (await Promise.all(scrapes)).flat();
      return pages.length > 0 ? jobs.next(pages) : unknown(NO_TASK_MANAGER);
    },
    () => reporters.forEach(({ client }) => client.close()),
  );
}
