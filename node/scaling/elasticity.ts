// Joins the local managers to the leader's coordinator. Loaded only if a job has `elastic`.
import { setMaxListeners } from 'node:events';
import type { Parts } from '../agent/parts.ts';
import { managerReportSchema, type ManagerReport } from '../control/elastic/proposals.ts';
import { silenceMs } from '../control/pacing.ts';
import { memberById, type Peer } from '../model/peer.ts';
import type { Sample } from '../model/sample.ts';
import { CoordinatorLoop } from './coordinator-loop.ts';
import { openElasticJob, type ElasticJob } from './elastic-job.ts';
import { ManagerLoop } from './manager-loop.ts';

interface ElasticParts extends Parts {
  readonly sources: { readonly cpuBusy: number | null; rescaling: string | null };
}

function liveSamples({ config, replica, view }: Parts, nowMs: number): Map<string, Sample> {
  const oldestMs = nowMs - silenceMs(replica.members.length, config.control.interval);
  const live = [...view.entries()].filter(([, { lost, atMs }]) => !lost && atMs >= oldestMs);
  return new Map(live.map(([host, { sample }]) => [host, sample]));
}

/** Call it before the mesh starts. It does nothing until there is a leader, and gives the function that stops it. */
export async function openElasticity(parts: ElasticParts): Promise<() => void> {
  const { config, mesh, replica, sources, clock, log } = parts;
  const host = config.name;
  const jobs: ElasticJob[] = [];
  for (const job of config.jobs) if (job.elastic) jobs.push(await openElasticJob(job, job.elastic, parts));

  const coordinator = new CoordinatorLoop(jobs, { replica, host, enforces: config.control.mode === 'enforce', log });
  const hear = (from: Peer, report: ManagerReport): void => {
    const member = memberById(replica.members, from.id);
    if (member) coordinator.hear(member.name, report, clock());
  };
  const proposals = mesh.channel('proposals', managerReportSchema, hear);
  const send = (report: ManagerReport): void => {
    const { leader } = replica.leadership;
    log.debug({ report }, 'a period has ended');
    if (leader?.id === mesh.self.id) hear(mesh.self, report);
    else if (leader) proposals.send(leader.id, report);
  };
  const managers = new Map(jobs.map((job) => [job.name, new ManagerLoop(job, { host, log, send })]));

  const stopping = new AbortController();
  // Every request under way listens.
  setMaxListeners(0, stopping.signal);
  const timer = setInterval(() => {
    const nowMs = clock();
    const glance = { nowMs, samples: liveSamples(parts, nowMs), cpuBusy: sources.cpuBusy };
    sources.rescaling = replica.state.elastic?.flight?.action.job ?? null;
    for (const [job, manager] of managers) manager.tick(glance, job === sources.rescaling, stopping.signal);
    coordinator.tick(glance, stopping.signal);
  }, config.control.interval);

  return () => {
    clearInterval(timer);
    stopping.abort();
    for (const job of jobs) job.close();
  };
}
