// The `elastic` field of /v1/status. Programs depend on it: add fields, and change none.
import type { Config } from '../config/schema.ts';
import { FIRST_ELASTIC_STATE, type Action, type ElasticState } from '../control/elastic/state.ts';

export interface ActionAnswer {
  readonly job: string;
  readonly kind: 'scale-out' | 'migrate' | 'scale-in' | 'reduce' | 'revert';
  /** Replicas. */
  readonly changes: readonly { readonly operator: string; readonly from: number; readonly to: number }[];
  /** Hosts, for a migration. */
  readonly move: { readonly from: string; readonly to: string } | null;
  readonly reason: string;
}

/** Times are in ISO 8601, from the clock of the leader of the day. */
export interface ElasticAnswer {
  readonly phase: 'converged' | 'watching' | 'reducing' | 'reverting';
  readonly inFlight: (ActionAnswer & { readonly startedAt: string }) | null;
  /** What would be done now, but for `withheld`. */
  readonly advice: readonly (ActionAnswer & { readonly withheld: string })[];
  /** The oldest first. */
  readonly history: readonly (ActionAnswer & {
    readonly startedAt: string;
    readonly endedAt: string;
    readonly outcome: 'done' | 'useless' | 'harmful' | 'failed' | 'lost';
    readonly detail: string;
  })[];
}

const timeOf = (wallMs: number): string => new Date(wallMs).toISOString();

function actionAnswerOf({ job, kind, changes, move, reason }: Action): ActionAnswer {
  return { job, kind, changes: changes.map(({ name, from, to }) => ({ operator: name, from, to })), move, reason };
}

export function elasticAnswerOf(config: Config, state: ElasticState | undefined): ElasticAnswer | null {
  if (!state && !config.jobs.some(({ elastic }) => elastic)) return null;
  const { phase, flight, advice, history } = state ?? FIRST_ELASTIC_STATE;
  return {
    phase,
    inFlight: flight && { ...actionAnswerOf(flight.action), startedAt: timeOf(flight.startedAtMs) },
    advice: advice.map(({ action, withheld }) => ({ ...actionAnswerOf(action), withheld })),
    history: history.map(({ action, startedAtMs, endedAtMs, outcome, detail }) => ({
      ...actionAnswerOf(action),
      startedAt: timeOf(startedAtMs),
      endedAt: timeOf(endedAtMs),
      outcome,
      detail,
    })),
  };
}
