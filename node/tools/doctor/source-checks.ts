// Whether each source answers, and whether its figures are good enough to cap on.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../config/fields.ts';
import { type Config, type JobConfig, jobsOfThisHost, protectedOfThisHost } from '../../config/schema.ts';
import { reporterSettings } from '../../engines/flink/reporter-settings.ts';
import { openSource } from '../../engines/open-source.ts';
import type { Source, SourceContext, SourceResult } from '../../metrics/source.ts';
import { monotonicMs } from '../../runtime/clock.ts';
import type { Log } from '../../runtime/log.ts';
import { type Check, diagnosisOf, fine, flaw } from './check.ts';
import { patienceFor, type Waiting } from './patience.ts';
import { judgeReading } from './reading-checks.ts';

const READ_MS = 2000;
const READ_GAP_MS = 500;
/** A source may hold its first readings while it learns its engine's pace. */
const SETTLING_MS = 3000;

export function contextOf(config: Config, job: JobConfig, log: Log): SourceContext {
  const key = `jobs[${config.jobs.indexOf(job)}].source`;
  return { job: job.name, key, host: config.name, intervalMs: READ_GAP_MS, clock: monotonicMs, log };
}

/** A rate takes two looks, and some engines take many seconds to have a second one. */
async function firstReading(source: Source, waitMs: number): Promise<{ result: SourceResult; ageMs: number }> {
  let endMs = monotonicMs() + waitMs;
  let ageMs: number | undefined;
  for (;;) {
    const signal = AbortSignal.timeout(READ_MS);
    // Every request under way listens.
    setMaxListeners(0, signal);
    const result = await source.read(signal);
    const nowMs = monotonicMs();
    if (result.kind === 'good') {
      ageMs ??= Math.max(0, ...result.readings.map(({ toMs }) => nowMs - toMs));
      endMs = Math.min(endMs, nowMs + SETTLING_MS);
      if (result.readings.every(({ hold, warmingUp }) => hold === undefined || warmingUp)) endMs = nowMs;
    }
    if (nowMs >= endMs) return { result, ageMs: ageMs ?? 0 };
    await sleep(READ_GAP_MS);
  }
}

function remedyFor({ source }: JobConfig, key: string, waitedMs: number | undefined): string {
  const [url] = source.type === 'flink-reporter' ? [source.url].flat() : [];
  const settings = url === undefined ? [] : reporterSettings(url).map((line) => `\`${line}\``);
  const reporter = settings.length > 0 ? `, and that Flink has ${settings.join(' and ')}` : '';
  const patience = waitedMs === undefined ? '' : `, or give a slow engine more than --wait ${formatDuration(waitedMs)}`;
  return `Check ${key} and that the job runs${reporter}${patience}`;
}

async function checkSource(config: Config, job: JobConfig, waiting: Waiting, log: Log): Promise<Check[]> {
  const context = contextOf(config, job, log);
  let source: Source | undefined;
  try {
    source = await openSource(job.source, context);
    if (job.source.type === 'push') return [fine('source', `${job.name}: its counters go to the running agent`)];
    const patience = await patienceFor(job.source, context, waiting.waitMs);
    if (patience?.note !== undefined) waiting.onWait?.(patience.note);
    const { result, ageMs } = await firstReading(source, patience?.waitMs ?? 0);
    if (result.kind === 'unknown') {
      const remedy = remedyFor(job, context.key, patience?.waitMs);
      return [flaw('source', 'error', { cause: `${job.name}: ${result.reason}`, remedy })];
    }
    const intervalMs = config.control.interval;
    if (result.readings.length > 0)
      return result.readings.flatMap((reading) => judgeReading(reading, { job, ageMs, intervalMs }));
    const remedy = `If it does have, check the job's name, and how ${context.key} names this host`;
    return [flaw('source', 'warning', { cause: `${job.name} has no tasks on this host`, remedy })];
  } catch (error) {
    return [flaw('source', 'error', diagnosisOf(error))];
  } finally {
    await source?.close();
  }
}

export async function checkSources(config: Config, waiting: Waiting, log: Log): Promise<Check[]> {
  const jobs = jobsOfThisHost(config);
  const instead = protectedOfThisHost(config).length > 0 ? 'caps by pressure alone' : 'only measures';
  if (jobs.length === 0) return [fine('source', `No job is set for this host, so the agent ${instead}`)];
  return (await Promise.all(jobs.map((job) => checkSource(config, job, waiting, log)))).flat();
}
