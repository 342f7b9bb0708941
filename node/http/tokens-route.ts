import * as z from 'zod';
import type { Calls } from '../consensus/calls.ts';
import type { Replica } from '../consensus/replica.ts';
import { amountSchema, nameSchema } from '../model/sample.ts';
import type { Route } from '../api/route.ts';
import type { JobTokensAnswer, TokensAnswer } from '../api/tokens-answer.ts';

interface TokensParts {
  readonly calls: Pick<Calls, 'define'>;
  readonly replica: Pick<Replica<unknown, unknown>, 'leadership'>;
  /** Null unless this agent leads with a quorum. */
  readonly tokens: () => JobTokensAnswer[] | null;
}

const jobTokensSchema = z.object({
  name: nameSchema,
  minted: amountSchema,
  granted: amountSchema,
  waiting: amountSchema,
});

/** Only the leader has the tokens, so it is asked at each request. */
export function tokensRoute({ calls, replica, tokens }: TokensParts): Route {
  const ask = calls.define('tokens', z.null(), z.array(jobTokensSchema).nullable(), tokens);
  const answer = async (signal: AbortSignal): Promise<TokensAnswer> => {
    const leader = replica.leadership.leader?.name ?? null;
    if (leader === null) return { leader, jobs: null, problem: 'there is no leader' };
    const { answers, missing } = await ask(null, signal, leader);
    if (missing[0]) return { leader, jobs: null, problem: `the leader could not be asked: ${missing[0].reason}` };
    const jobs = answers.get(leader) ?? null;
    return { leader, jobs, problem: jobs ? null : 'the leader has no quorum' };
  };
  return {
    method: 'GET',
    path: '/v1/tokens',
    summary: "Each job's tokens, from the leader.",
    answer: 'TokensAnswer',
    handle: async ({ signal }) => ({ json: await answer(signal) }),
  };
}
