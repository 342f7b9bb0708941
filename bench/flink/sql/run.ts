// Runs cases. Each job takes its own in turn, while the other does the same.
import fs from 'node:fs';
import path from 'node:path';
import { formatFigure, printable } from '../../../node/runtime/table.ts';
import type { AgentProcess } from '../../../node/sim/rig/agent-process.ts';
import { leaderOf } from '../fleet.ts';
import type { TestbedOptions } from '../site.ts';
import { createAgent, explanationBy } from './agent.ts';
import type { Case, SourceName } from './cases.ts';
import { fitLoad, refitLoad } from './fit-load.ts';
import { starve, type Phase } from './starvation.ts';
import { summarise, truthfulPercent, type Summary } from './summary.ts';
import { JOB_NAMES, withSqlJobs, type JobName, type SqlJob } from './testbed.ts';
import { watcher, type Sample } from './watch.ts';

export interface RunOptions extends TestbedOptions {
  /** For a line of JSON on each second, and the agents' logs. */
  readonly out?: string | undefined;
}

export interface Outcome extends Summary {
  readonly job: JobName;
  readonly case: string;
  /** By source. In a starved job, from the moment that the starving began. */
  readonly truthfulPercent: Partial<Record<SourceName, number>>;
  /** What `explain` said at the end. */
  readonly explanations: readonly (string | null)[];
  readonly limitsRestored: boolean;
}

type Agents = ReadonlyMap<SourceName, AgentProcess>;
type PhasedSample = Sample & { readonly phase?: Phase };

function sampleLine({ second, worstDelaySeconds, watts, capWatts, shown }: Sample): string {
  const figure = (value: number | null): string => formatFigure(value, 1).padStart(5);
  const views = Object.entries(shown).map(
    ([source, { delaySeconds, health, reason }]) =>
      `${source} shows ${figure(delaySeconds)} s, ${health ?? '-'}: ${printable(reason ?? '-')}`,
  );
  const truth = `${String(second).padStart(4)} s  delay ${figure(worstDelaySeconds)} s`;
  return [truth, `${figure(watts)} W, cap ${figure(capWatts)}`, ...views].join('  ');
}

async function play(job: SqlJob, plan: Case, agents: Agents, options: RunOptions): Promise<PhasedSample[]> {
  const { say, signal, out } = options;
  const label = `${job.name}-${plan.name}`;
  const file = out === undefined ? null : path.join(out, `${label}.jsonl`);
  if (file) fs.writeFileSync(file, '');
  const samples: PhasedSample[] = [];
  const nextSecond = watcher(job, agents, plan.maxDelaySeconds, signal);
  let phase: Phase | undefined;
  const watchUntil = async (isOver: () => boolean): Promise<void> => {
    while (!isOver()) {
      const sample = { ...(await nextSecond()), ...(phase && { phase }) };
      samples.push(sample);
      say(`${label.padEnd(19)}${sampleLine(sample)}`);
      if (file) fs.appendFileSync(file, `${JSON.stringify(sample)}\n`);
    }
  };
  if (plan.enforcedSeconds !== null) {
    await watchUntil(() => samples.length === plan.enforcedSeconds);
  } else {
    let isOver = false;
    const starving = starve(job, (next) => (phase = next), signal).finally(() => (isOver = true));
    await Promise.all([starving, watchUntil(() => isOver)]);
  }
  return samples;
}

async function runCase(job: SqlJob, plan: Case, options: RunOptions): Promise<Outcome> {
  const { signal, out } = options;
  const agents = new Map<SourceName, AgentProcess>();
  for (const source of plan.sources) agents.set(source, await createAgent(job, source, plan));
  const each = <T>(act: (agent: AgentProcess) => Promise<T>): Promise<T[]> =>
    Promise.all([...agents.values()].map(act));
  let samples: PhasedSample[];
  let explanations: (string | null)[];
  try {
    for (const agent of agents.values()) agent.start();
    await each((agent) => leaderOf([agent], signal));
    samples = await play(job, plan, agents, options);
    // An agent that has crashed must fail the run, not pass for one that declined to cap.
    await each((agent) => leaderOf([agent], signal));
    explanations = await each(explanationBy);
  } finally {
    await each((agent) => agent.stop());
    for (const [source, agent] of agents) {
      if (out !== undefined) fs.writeFileSync(path.join(out, `${job.name}-${plan.name}-${source}.log`), agent.log());
    }
  }
  const judged = samples.filter(({ phase }) => phase !== 'before');
  return {
    job: job.name,
    case: plan.name,
    ...summarise(samples),
    truthfulPercent: Object.fromEntries(plan.sources.map((source) => [source, truthfulPercent(judged, source)])),
    explanations,
    limitsRestored: job.bridge.tree.isRestored(),
  };
}

export function runCases(cases: readonly Case[], options: RunOptions): Promise<Outcome[]> {
  const casesOf = (name: JobName): Case[] => cases.filter(({ jobs }) => jobs.includes(name));
  const failed = new AbortController();
  const signal = AbortSignal.any([options.signal, failed.signal]);
  const runInTurn = async (job: SqlJob): Promise<Outcome[]> => {
    const outcomes: Outcome[] = [];
    for (const plan of casesOf(job.name)) {
      await (outcomes.length === 0 ? fitLoad : refitLoad)(job, signal);
      outcomes.push(await runCase(job, plan, { ...options, signal }));
    }
    return outcomes;
  };
  const names = JOB_NAMES.filter((name) => casesOf(name).length > 0);
  return withSqlJobs(options, names, async (jobs) => {
    // If one job's case fails, the other's agent must stop before its host is taken away.
    const outcomes = await Promise.all(
      jobs.map((job) => runInTurn(job).catch((error: unknown) => failed.abort(error))),
    );
    failed.signal.throwIfAborted();
    return outcomes.flatMap((ofJob) => ofJob ?? []);
  });
}
