// What a report or a trial says of each job. An agent of release 0.2.0 sends no unknown time.
import type { Column } from '../../runtime/table.ts';
import type { ObjectiveAnswer } from '../../api/report-answer.ts';
import { formatSpan } from '../../model/amounts.ts';

/** Rounded down, so that only a perfect record reads 100%. */
const formatShare = (share: number | null, otherwise = '-'): string =>
  share === null ? otherwise : `${(Math.floor(share * 10_000 + 1e-6) / 100).toFixed(2)}%`;

/** Rounded up, so that only none reads as none. */
const formatUnknown = (seconds: number | null = null): string =>
  seconds === null ? '-' : formatSpan(Math.ceil(seconds));

const unjudged = ({ unknownSeconds }: ObjectiveAnswer): string => (unknownSeconds ? 'unknown' : '-');

export const JOB_COLUMNS: Column<ObjectiveAnswer>[] = [
  { title: 'JOB', cell: (job) => job.name },
  { title: 'WITHIN OBJECTIVE', figure: true, cell: (job) => formatShare(job.withinShare, unjudged(job)) },
  { title: 'WHILE CAPPED', figure: true, cell: (job) => formatShare(job.cappedWithinShare, unjudged(job)) },
  { title: 'WHILE LIFTED', figure: true, cell: (job) => formatShare(job.liftedWithinShare) },
  { title: 'TIME WITH METRICS', figure: true, cell: (job) => `${Math.round(job.judgedShare * 100)}%` },
  { title: 'UNKNOWN UNDER A CAP', figure: true, cell: (job) => formatUnknown(job.unknownSeconds) },
];

export function unknownNote({ name, unknownSeconds, withinShare }: ObjectiveAnswer): string | null {
  if (!unknownSeconds) return null;
  const time = formatUnknown(unknownSeconds);
  return withinShare === null
    ? `Nothing showed whether ${name} met its objective, and it ran under a cap for ${time}. See \`wattmesh doctor\`.`
    : `For ${time} under a cap, nothing showed whether ${name} met its objective. That time counts as not met.`;
}

export function unknownNotes(jobs: readonly ObjectiveAnswer[]): string[] {
  return jobs.flatMap((job) => unknownNote(job) ?? []);
}
