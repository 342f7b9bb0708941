import { Command } from 'commander';
import type { JobAnswer, NodeAnswer, StatusAnswer } from '../http/answers.ts';
import { sum } from '../model/numbers.ts';
import { formatBudget } from './budget.ts';
import { ask, print, withClientOptions, type ClientOptions } from './client.ts';
import { differences, INTENT_COLUMNS } from './intent.ts';
import { formatElastic } from './elastic-status.ts';
import { formatPausedHosts } from './pause.ts';
import { formatFigure, formatTable, printable, type Column } from './table.ts';

const percent = (share: number | null): string => formatFigure(share === null ? null : share * 100, 0, '%');

function nodeColumns(leader: string | null, budgeted: boolean): Column<NodeAnswer>[] {
  const allowance: Column<NodeAnswer> = {
    title: 'ALLOWANCE',
    figure: true,
    cell: (node) => formatFigure(node.allowanceWatts, 1),
  };
  return [
    { title: 'HOST', cell: (node) => node.name },
    { title: 'ROLE', cell: (node) => (!node.alive ? 'silent' : node.name === leader ? 'leader' : (node.role ?? '-')) },
    { title: 'WATTS', figure: true, cell: (node) => formatFigure(node.watts, 1, ` ${node.wattsOrigin ?? ''}`) },
    {
      title: 'CAP',
      figure: true,
      cell: ({ mode, capWatts, proposedWatts }) =>
        mode === 'observe' && proposedWatts !== null ? `(${proposedWatts.toFixed(1)})` : formatFigure(capWatts, 1),
    },
    ...(budgeted ? [allowance] : []),
    { title: 'RECORDS/S', figure: true, cell: (node) => formatFigure(node.throughput) },
    { title: 'BACK PRESSURE', figure: true, cell: (node) => percent(node.backPressure) },
    { title: 'AGE', figure: true, cell: (node) => formatFigure(node.sampleAgeSeconds, 0, 's') },
    { title: 'WHY', cell: (node) => node.reason ?? '' },
  ];
}

const JOB_COLUMNS: Column<JobAnswer>[] = [
  { title: 'JOB', cell: (job) => job.name },
  { title: 'HEALTH', cell: (job) => job.health },
  { title: 'HOSTS', figure: true, cell: (job) => String(job.hosts.length) },
  { title: 'RECORDS/S', figure: true, cell: (job) => formatFigure(job.throughput) },
  { title: 'DELAY', figure: true, cell: (job) => formatFigure(job.delaySeconds, 2, 's') },
  ...INTENT_COLUMNS,
];

export function formatStatus(status: StatusAnswer): string {
  const { self, leader, term, paused, problem, nodes, jobs, totalUtility, budget, elastic } = status;
  const utility = `Total utility: ${formatFigure(totalUtility, 2)} of ${formatFigure(sum(jobs.map(({ intent }) => intent.priority)), 2)}.`;
  const headline = `Seen from ${self}: ${leader === null ? 'no leader' : `${leader} leads`} in term ${term}.`;
  const advises = nodes.some((node) => node.mode === 'observe' && node.proposedWatts !== null);
  return [
    printable(headline + (paused ? ' The cluster is paused.' : '')),
    formatPausedHosts(status),
    problem === null ? '' : printable(`Problem: ${problem}.`),
    budget ? formatBudget(budget) : '',
    formatTable(nodeColumns(leader, budget !== null), nodes),
    jobs.length > 0 ? formatTable(JOB_COLUMNS, jobs) : '',
    [...(jobs.length > 1 ? [utility] : []), ...differences(jobs)].join('\n'),
    elastic ? formatElastic(elastic) : '',
    advises ? 'A cap in brackets is advice: the first that the host would try in enforce mode.' : '',
  ]
    .filter((part) => part !== '')
    .join('\n\n');
}

export function statusCommand(): Command {
  return withClientOptions(new Command('status'))
    .description("show the leader, each host's power and cap, and each job's health")
    .action(async (options: ClientOptions) => {
      print(options, await ask<StatusAnswer>(options, 'GET', '/v1/status'), formatStatus);
    });
}
