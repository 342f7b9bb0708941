// A real agent that is a cluster by itself, with default settings and nothing remembered from an earlier case.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { StatusAnswer } from '../../../node/api/answers.ts';
import type { ExplainAnswer } from '../../../node/api/events-answer.ts';
import { AgentProcess } from '../../../node/sim/rig/agent-process.ts';
import { freePort } from '../../../node/sim/rig/ports.ts';
import type { Case, SourceName } from './cases.ts';
import type { SqlJob } from './testbed.ts';

/** What an agent shows its user. All is null while it does not answer. */
export interface Shown {
  readonly delaySeconds: number | null;
  readonly throughput: number | null;
  readonly health: string | null;
  readonly reason: string | null;
}

export async function createAgent(job: SqlJob, sourceName: SourceName, plan: Case): Promise<AgentProcess> {
  const dir = fs.mkdtempSync(path.join(job.dir, 'agent-'));
  const secretFile = path.join(dir, 'secret');
  fs.writeFileSync(secretFile, randomBytes(32).toString('hex'), { mode: 0o600 });
  const source = {
    // Both TaskManagers have this machine's address, so only the id tells them apart.
    rest: { type: 'flink', url: job.restUrl, taskManagers: '$host' },
    reporter: { type: 'flink-reporter', url: job.reporterUrl },
  }[sourceName];
  const { sysRoot, procRoot, runDir } = job.bridge.tree;
  return new AgentProcess(dir, {
    name: job.name,
    logLevel: 'debug',
    mesh: { listen: `127.0.0.1:${await freePort()}`, secretFile },
    http: { listen: `127.0.0.1:${await freePort()}` },
    power: { driver: 'rapl', sysRoot, procRoot, runDir },
    control: { mode: plan.enforcedSeconds === null ? 'observe' : 'enforce' },
    jobs: [{ name: job.name, slo: { maxDelay: `${plan.maxDelaySeconds}s` }, source }],
  });
}

export async function shownBy(agent: AgentProcess): Promise<Shown> {
  const status = await agent.get<StatusAnswer>('/v1/status');
  const job = status?.jobs[0];
  return {
    delaySeconds: job?.delaySeconds ?? null,
    throughput: job?.throughput ?? null,
    health: job?.health ?? null,
    reason: status?.nodes[0]?.reason ?? null,
  };
}

export async function explanationBy(agent: AgentProcess): Promise<string | null> {
  return (await agent.get<ExplainAnswer>(`/v1/explain/${agent.name}`))?.sentence ?? null;
}
