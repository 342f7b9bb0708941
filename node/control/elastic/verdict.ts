// Judging an action once its job has settled (Kalim, Xu, Bathey, Meherwal and Gupta: Henge, 2018).
import type { JobRound } from './job-watch.ts';
import type { ActionRecord, Flight, Scores } from './state.ts';

/** A gain or a fall counts from this share. */
export const MATERIAL = 0.05;

/** By job, for those whose standing is known. */
export type Rounds = ReadonlyMap<string, JobRound>;

export type ActionVerdict = Pick<ActionRecord, 'outcome' | 'detail'>;

export function scoresOf(rounds: Rounds): Scores {
  return [...rounds].flatMap(([job, { share }]) => (share === null ? [] : { job, share }));
}

/** The total utility now over that of `scores`, of the jobs that are known in both; 1 if there are none. */
export function totalAgainst(scores: Scores, rounds: Rounds): number {
  let [before, now] = [0, 0];
  for (const { job, share } of scores) {
    const round = rounds.get(job);
    if (!round || round.share === null) continue;
    before += round.priority * share;
    now += round.priority * round.share;
  }
  return before > 0 ? now / before : now > 0 ? Infinity : 1;
}

export function isSatisfied({ share, pressure }: JobRound): boolean {
  return pressure < 1 && (share ?? 1) > 1 - MATERIAL;
}

/**
 * The load may have risen meanwhile, which lowers utility whatever was done. So a job that was given more, and now
 * processes more, has gained; only a fall in the other jobs then counts against the action.
 */
export function verdictOn(
  { action, throughput }: Flight,
  before: Scores,
  round: JobRound,
  rounds: Rounds,
): ActionVerdict {
  const gaveMore = action.kind === 'scale-out' || action.kind === 'migrate';
  const isFaster = gaveMore && round.throughput > throughput * (1 + MATERIAL);
  const own = before.filter(({ job }) => job === action.job);
  const counted = isFaster ? before.map((score) => (score.job === action.job ? noLower(score, round) : score)) : before;
  const total = totalAgainst(counted, rounds);
  if (total <= 1 - MATERIAL && action.kind !== 'revert')
    return { outcome: 'harmful', detail: `the total utility fell by ${Math.round(100 * (1 - total))}%` };
  if (gaveMore && !isFaster && !isSatisfied(round) && totalAgainst(own, rounds) < 1 + MATERIAL)
    return { outcome: 'useless', detail: 'the job gained less than 5%, and still misses its objective' };
  return { outcome: 'done', detail: isSatisfied(round) ? 'the job meets its objectives' : 'the job is still behind' };
}

function noLower(score: Scores[number], round: JobRound): Scores[number] {
  return { ...score, share: Math.min(score.share, round.share ?? score.share) };
}
