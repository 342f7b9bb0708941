import fs from 'node:fs';
import { stringify } from 'yaml';
import { planFileSchema, type PlanFile } from '../../config/plan-file.ts';
import { MAX_YAML_BYTES, parseChecked } from '../../config/yaml-file.ts';
import type { Weights } from '../../control/placement/resource-aware.ts';
import type { CacheAnswer } from '../../api/answers.ts';
import { UserError } from '../../model/errors.ts';
import { checkOutputFile, writeOutputFile } from '../../runtime/output-file.ts';
import { print } from '../../runtime/print.ts';
import { readTextFile } from '../../runtime/text-file.ts';
import type { AllocationMethod, PlacementMethod } from '../../api/plan-answer.ts';
import { measureFlinkJob, type FlinkFlags } from './from-flink.ts';
import { hostsOf, hostsOfTaskManagers, hostsWithOtherJobs } from './hosts.ts';
import { makePlan } from './make-plan.ts';
import { formatPlan } from './text.ts';

/** On top of the time measured, for all the requests to Flink. */
const FLINK_PATIENCE_MS = 120_000;

export interface PlanFlags extends FlinkFlags {
  readonly agent?: string;
  readonly json?: boolean;
  readonly rate?: number;
  readonly utilisation: number;
  readonly allocation?: AllocationMethod;
  readonly placement?: PlacementMethod;
  readonly weights: Weights;
  readonly slotsPerHost: number;
  readonly learned?: boolean;
  readonly save?: string;
  readonly force?: boolean;
}

interface PlanSource {
  readonly file: PlanFile;
  readonly notes: readonly string[];
}

async function fromFlink(flags: PlanFlags, entries: CacheAnswer['entries']): Promise<PlanSource> {
  if (flags.save !== undefined) {
    checkOutputFile(flags.save, [flags.config]);
    if (!flags.force && fs.existsSync(flags.save))
      throw new UserError(`${flags.save} exists`, 'Name another file, or pass --force');
  }
  const signal = AbortSignal.timeout(flags.measure + FLINK_PATIENCE_MS);
  const { name, rate, operators, taskManagers, notes } = await measureFlinkJob(flags, signal);
  const hosts = hostsOfTaskManagers(taskManagers, entries);
  const text = stringify({ name, rate, curvesCount: 'operators', operators, hosts });
  if (flags.save !== undefined) writeOutputFile(flags.save, text);
  return { file: parseChecked(planFileSchema, text, flags.save ?? 'the measured job'), notes };
}

function fromFile(path: string, { job }: PlanFlags): PlanSource {
  const file = parseChecked(planFileSchema, readTextFile(path, 'plan file', MAX_YAML_BYTES), path);
  return { file: { ...file, name: job ?? file.name }, notes: [] };
}

type AskCache = () => Promise<Partial<CacheAnswer>>;

async function learnedEntries(flags: PlanFlags, askCache: AskCache): Promise<CacheAnswer['entries']> {
  if (!flags.learned && flags.agent === undefined) return [];
  const { entries } = await askCache();
  if (entries) return entries;
  throw new UserError('What answers is not a wattmesh agent', 'Give --agent the address of its http.listen');
}

function nothingLearned(entries: CacheAnswer['entries'], job: string | undefined): UserError {
  if (job === undefined)
    return new UserError("Learned curves go by the job's name", 'Set name in the file, or pass --job');
  const alone = [...new Set(entries.flatMap(({ jobs }) => (jobs.length === 1 ? jobs : [])))];
  return new UserError(
    `The agents have learned no curve of ${job} on these hosts`,
    alone.length === 0
      ? 'Let them cap it while it runs alone on a host, or write curves into the file'
      : `Check the names of the job and the hosts; there are curves of ${alone.join(', ')}`,
  );
}

export async function runPlan(path: string | undefined, flags: PlanFlags, askCache: AskCache): Promise<void> {
  if ((path === undefined) === (flags.flink === undefined))
    throw new UserError('A plan needs one graph', 'Name a file or pass --flink, but not both');
  if (path !== undefined && flags.save !== undefined)
    throw new UserError('--save writes what --flink measures', 'Leave it out when planning from a file');
  const entries = await learnedEntries(flags, askCache);
  const { file, notes } = path === undefined ? await fromFlink(flags, entries) : fromFile(path, flags);
  const rate = flags.rate ?? file.rate;
  if (rate === undefined) throw new UserError('The plan has no target rate', 'Set rate in the file, or pass --rate');

  const hosts = hostsOf(file, entries, flags.slotsPerHost);
  const hasCurves = hosts.some(({ power }) => power !== null);
  if (!hasCurves && (flags.learned || flags.agent !== undefined)) throw nothingLearned(entries, file.name);
  const plan = makePlan({
    ...flags,
    job: file.name ?? null,
    operators: file.operators,
    curvesCount: file.curvesCount,
    rate,
    allocation: flags.allocation ?? (file.operators.some(({ profile }) => profile.length > 1) ? 'model' : 'linear'),
    placement: flags.placement ?? (hasCurves ? 'least-power' : 'resource-aware'),
    hosts,
    keepOn: hostsWithOtherJobs(entries, file.name),
  });
  print(flags, { ...plan, notes: [...notes, ...plan.notes] }, formatPlan);
}
