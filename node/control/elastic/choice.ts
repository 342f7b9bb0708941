// What to do next while nothing is in flight.
import type { ElasticConfig } from '../../config/elastic.ts';
import { changesBetween, migrations, scaling, shortened, type Offer } from './actions.ts';
import type { RoundWatch, JobRound } from './job-watch.ts';
import type { JobStanding } from './standing.ts';
import type { Action, ElasticState, Machine } from './state.ts';
import { isSatisfied, type Rounds } from './verdict.ts';

export interface ElasticMoment {
  readonly nowMs: number;
  readonly wallMs: number;
  readonly state: ElasticState;
  readonly standings: ReadonlyMap<string, JobStanding>;
  /** Those that work may move to: live, and not paused. */
  readonly openHosts: ReadonlySet<string>;
  /** Why this leader may change nothing, or null. */
  readonly bar: string | null;
}

export interface ElasticScene extends ElasticMoment {
  readonly rounds: Rounds;
  readonly watches: ReadonlyMap<string, RoundWatch>;
  readonly settings: ReadonlyMap<string, ElasticConfig>;
}

export type ElasticChoice =
  | { readonly kind: 'act'; readonly action: Action }
  /** This phase has nothing to do. */
  | { readonly kind: 'pass'; readonly phase: Machine['phase'] }
  | { readonly kind: 'wait'; readonly advice: Machine['advice'] };

interface Candidate {
  readonly job: string;
  readonly settings: ElasticConfig;
  readonly watch: RoundWatch;
  readonly round: JobRound;
}

/** The elastic jobs that are known: the highest priority first, then the lowest utility. */
function candidatesOf({ settings, watches, rounds }: ElasticScene): Candidate[] {
  const candidates = [...settings].flatMap(([job, own]) => {
    const [watch, round] = [watches.get(job), rounds.get(job)];
    return watch && round ? { job, settings: own, watch, round } : [];
  });
  return candidates.sort((a, b) => b.round.priority - a.round.priority || (a.round.share ?? 1) - (b.round.share ?? 1));
}

function withheld(
  { job, kind, changes, move }: Action,
  { round, settings }: Candidate,
  scene: ElasticScene,
): string | null {
  const now = scene.standings.get(job);
  const bar = scene.bar ?? now?.bar ?? round.bar;
  if (bar !== null) return bar;
  if (!now) return "the job's metrics are unknown";
  // A time further off than the setting allows was written by a leader whose clock was wrong.
  const isLeftAlone = scene.state.leftAlone.some(({ untilMs, ...rest }) => {
    const leftMs = untilMs - scene.wallMs;
    return rest.job === job && rest.kind === kind && leftMs > 0 && leftMs <= 2 * settings.leaveAlone;
  });
  if (isLeftAlone) return `the job is left alone, since the last ${kind} failed or did not help`;
  const cappedHost = now.cappedHost ?? round.cappedHost;
  const givesMore = move !== null || changes.some(({ from, to }) => to > from);
  return givesMore && cappedHost !== null ? `the cap of ${cappedHost} must be raised first` : null;
}

/** The offers for which a job has a token, by gain over cost. */
function offersOf({ job, watch, settings }: Candidate, { openHosts }: ElasticScene): Offer[] {
  if (watch.token === 'fewer') return scaling(job, watch, 'scale-in', settings);
  if (watch.token !== 'more') return [];
  const offers = [...scaling(job, watch, 'scale-out', settings), ...migrations(job, watch, settings, openHosts)];
  return offers.sort((a, b) => b.worth - a.worth);
}

function reconfigure(scene: ElasticScene): ElasticChoice {
  const candidates = candidatesOf(scene);
  const advice: Machine['advice'] = [];
  for (const token of ['more', 'fewer']) {
    for (const candidate of candidates.filter(({ watch }) => watch.token === token)) {
      const judged = offersOf(candidate, scene).map(({ action }) => ({
        action,
        why: withheld(action, candidate, scene),
      }));
      const free = judged.find(({ why }) => why === null);
      if (free) return { kind: 'act', action: free.action };
      advice.push(...judged.slice(0, 1).map(({ action, why }) => ({ action, withheld: shortened(why ?? '') })));
    }
  }
  return { kind: 'wait', advice };
}

/** The hosts are crowded, so a satisfied job gives up its idle replicas: the lowest priority first, with no token. */
function reduce(scene: ElasticScene): ElasticChoice {
  for (const candidate of candidatesOf(scene).reverse()) {
    const { job, watch, settings, round } = candidate;
    const [offer] = isSatisfied(round) ? scaling(job, watch, 'scale-in', settings) : [];
    const action: Action | undefined = offer && { ...offer.action, kind: 'reduce' };
    if (action && withheld(action, candidate, scene) === null) return { kind: 'act', action };
  }
  return { kind: 'pass', phase: 'reverting' };
}

function revert(scene: ElasticScene): ElasticChoice {
  const candidates = candidatesOf(scene);
  let isWaiting = false;
  for (const { job, shape: best } of scene.state.best?.shapes ?? []) {
    const candidate = candidates.find((each) => each.job === job);
    const shape = candidate?.watch.shape;
    // A new leader has yet to hear of the job. If it never does, the phase ends as any quiet one does.
    isWaiting ||= !shape;
    const changes = shape ? changesBetween(shape, best) : [];
    if (!candidate || changes.length === 0) continue;
    const action: Action = { job, kind: 'revert', changes, move: null, reason: 'back to the best configuration seen' };
    if (withheld(action, candidate, scene) === null) return { kind: 'act', action };
    isWaiting = true;
  }
  return isWaiting ? { kind: 'wait', advice: [] } : { kind: 'pass', phase: 'watching' };
}

export function choose(scene: ElasticScene): ElasticChoice {
  const { phase } = scene.state;
  return phase === 'reducing' ? reduce(scene) : phase === 'reverting' ? revert(scene) : reconfigure(scene);
}
