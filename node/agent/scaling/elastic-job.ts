// One job that has opted in, with the means to read it and to change it.
import path from 'node:path';
import type { ElasticConfig } from '../../config/elastic.ts';
import type { Config, JobConfig } from '../../config/schema.ts';
import type { Action } from '../../control/elastic/state.ts';
import type { FlowReader } from '../../metrics/flow-meter.ts';
import type { Clock } from '../../runtime/clock.ts';
import { runCommand } from './command.ts';
import type { JobEngine } from '../../metrics/scaler.ts';

export interface ElasticJob {
  readonly name: string;
  /** Where it may run; by default anywhere. */
  readonly hosts: readonly string[] | undefined;
  readonly settings: ElasticConfig;
  /** Null if its source shows no operators. */
  readonly reader: FlowReader | null;
  readonly canScale: boolean;
  carryOut(action: Action, signal: AbortSignal): Promise<void>;
  close(): void;
}

async function openEngine({ name: job, source }: JobConfig, key: string, clock: Clock): Promise<JobEngine | null> {
  if (source.type === 'flink')
    return (await import('../../engines/flink/flink-engine.ts')).openFlinkEngine(source, { job, key, clock });
  if (source.type === 'storm')
    return (await import('../../engines/storm/storm-engine.ts')).openStormEngine(source, { job, key, clock });
  return null;
}

export async function openElasticJob(
  job: JobConfig,
  settings: ElasticConfig,
  { config, clock }: { readonly config: Config; readonly clock: Clock },
): Promise<ElasticJob> {
  const engine = await openEngine(job, `jobs[${config.jobs.indexOf(job)}].source`, clock);
  const { scaleCommand, migrateCommand, timeout: timeoutMs } = settings;
  const outputFile = path.join(config.dataDir, 'last-command.log');
  const run = (words: readonly string[], values: Record<string, string>, signal: AbortSignal): Promise<void> =>
    runCommand(
      { words, values: new Map(Object.entries({ $job: job.name, ...values })), outputFile, timeoutMs },
      signal,
    );

  async function carryOut({ changes, move }: Action, signal: AbortSignal): Promise<void> {
    if (move && migrateCommand) return run(migrateCommand, { $from: move.from, $to: move.to }, signal);
    if (!move && scaleCommand) {
      for (const { name, to } of changes) await run(scaleCommand, { $operator: name, $replicas: String(to) }, signal);
      return;
    }
    if (move || !engine) throw new Error("the leader's file has no command for this");
    return engine.scale(changes, signal);
  }

  const canScale = engine !== null || scaleCommand !== undefined;
  return {
    name: job.name,
    hosts: job.hosts,
    settings,
    reader: engine,
    canScale,
    carryOut,
    close: () => engine?.close(),
  };
}
