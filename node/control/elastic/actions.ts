// From proposals to actions. All that one action changes in a job costs one restart, so it takes a manager's proposals
// of one kind together.
import type { ElasticConfig } from '../../config/elastic.ts';
import { MAX_REASON_LENGTH } from '../../model/limits.ts';
import type { RoundWatch } from './job-watch.ts';
import { OVERLOADED_CPU_BUSY, type ScalingProposal } from './proposals.ts';
import type { Action, ReplicaChange, Shape } from './state.ts';

export type ReplicaBounds = Pick<ElasticConfig, 'minReplicas' | 'maxReplicas' | 'migrateCommand'>;

export interface Offer {
  readonly action: Action;
  /** Gain over cost. */
  readonly worth: number;
}

export const shortened = (reason: string): string => reason.slice(0, MAX_REASON_LENGTH);

const worthOf = ({ gain, cost }: ScalingProposal): number => gain / cost;

/** A manager's file may differ from the leader's, and it is the leader's that binds. */
function isAllowed(kind: 'scale-out' | 'scale-in', { from, to }: ReplicaChange, bounds: ReplicaBounds): boolean {
  return kind === 'scale-out' ? to > from && to <= bounds.maxReplicas : to < from && to >= bounds.minReplicas;
}

export function scaling(
  job: string,
  watch: RoundWatch,
  kind: 'scale-out' | 'scale-in',
  bounds: ReplicaBounds,
): Offer[] {
  const proposals = (watch.reports.find(({ shape }) => shape !== null)?.proposals ?? [])
    .flatMap((proposal) => (proposal.kind === kind && isAllowed(kind, proposal.change, bounds) ? proposal : []))
    .sort((a, b) => worthOf(b) - worthOf(a));
  const [first] = proposals;
  if (!first) return [];
  const changes = proposals.map(({ change }) => change);
  return [{ action: { job, kind, changes, move: null, reason: first.reason }, worth: worthOf(first) }];
}

/** A host may only ask to be relieved itself, and not at the cost of one that is overloaded too. */
export function migrations(job: string, watch: RoundWatch, bounds: ReplicaBounds, open: ReadonlySet<string>): Offer[] {
  const reports = bounds.migrateCommand ? watch.reports : [];
  const overloaded = new Set(reports.filter(isOverloaded).map(({ host }) => host));
  return reports.flatMap(({ host, proposals }) =>
    proposals.flatMap((proposal): Offer[] => {
      if (proposal.kind !== 'migrate') return [];
      const { move, reason } = proposal;
      if (move.from !== host || move.to === host || !open.has(move.to) || overloaded.has(move.to)) return [];
      return [{ action: { job, kind: 'migrate', changes: [], move, reason }, worth: worthOf(proposal) }];
    }),
  );
}

export function isOverloaded({ cpuBusy }: { readonly cpuBusy: number | null }): boolean {
  return (cpuBusy ?? 0) >= OVERLOADED_CPU_BUSY;
}

/** What would take a job from `shape` back to `wanted`. */
export function changesBetween(shape: Shape, wanted: Shape): ReplicaChange[] {
  return shape.flatMap(({ id, name, replicas: from }) => {
    const to = wanted.find((operator) => operator.id === id)?.replicas ?? from;
    return to === from ? [] : { id, name, from, to };
  });
}

/** An engine that is short of slots may go only part of the way. */
export function hasShown({ changes }: Action, shape: Shape | null): boolean {
  return changes.some(({ id, from }) => (shape?.find((operator) => operator.id === id)?.replicas ?? from) !== from);
}
