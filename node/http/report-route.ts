// Each host sums up its own accounts, and the agent that is asked joins the summaries.
import * as z from 'zod';
import { answerBytes, type Gathered } from '../consensus/calls.ts';
import type { RouteParts } from './route-parts.ts';
import { mergeAccounts, weakestOrigin } from '../control/verify/account.ts';
import { summarise, summarySchema } from '../control/verify/estimate.ts';
import { findingOf } from '../control/verify/finding.ts';
import { objectivesOf } from '../control/verify/objectives.ts';
import { paceOf, type WindowPace } from '../control/verify/windows.ts';
import { hostParameter } from '../api/member-named.ts';
import { timeParameter } from '../api/query.ts';
import type { ReportAnswer } from '../api/report-answer.ts';
import { HttpError, type Route } from '../api/route.ts';
import { clamp } from '../model/numbers.ts';
import { WATTS_ORIGINS } from '../model/readings.ts';
import { RECENT_DAYS, type Accounts } from '../history/accounts/accounts.ts';
import { packedJobsSchema, packJobs, unpackJobs } from '../history/accounts/packed-jobs.ts';
import { DAY_MS } from '../model/time.ts';

const MOST_PERIODS = 32;
/** A summary takes at most this on the wire. Half of an answer is left for the jobs. */
const SUMMARY_BYTES = 600;

const requestSchema = z.object({ sinceMs: z.int(), untilMs: z.int(), periodDays: z.int().positive() });
type AccountsRequest = z.infer<typeof requestSchema>;

const hostSchema = z.object({
  origin: z.enum(WATTS_ORIGINS).nullable(),
  summary: summarySchema,
  ...packedJobsSchema.shape,
  periods: z.array(z.object({ period: z.int(), fromMs: z.int(), toMs: z.int(), summary: summarySchema })),
});
type HostReport = z.infer<typeof hostSchema>;

async function hostReport(accounts: Accounts, { sinceMs, untilMs, periodDays }: AccountsRequest): Promise<HostReport> {
  const stretches = [...(await accounts.periods(sinceMs, untilMs, periodDays))];
  const whole = mergeAccounts(stretches.map(([, { account }]) => account));
  return {
    origin: whole.origin,
    summary: summarise(whole),
    ...packJobs(whole.jobs),
    periods: stretches.map(([period, { fromMs, toMs, account }]) => ({
      period,
      fromMs,
      toMs,
      summary: summarise(account),
    })),
  };
}

function spanOf(parts: readonly { fromMs: number; toMs: number }[]): { since: string; until: string } {
  return {
    since: new Date(Math.min(...parts.map(({ fromMs }) => fromMs))).toISOString(),
    until: new Date(Math.max(...parts.map(({ toMs }) => toMs))).toISOString(),
  };
}

function join(
  { answers, missing }: Gathered<HostReport>,
  asked: AccountsRequest,
  host: string | null,
  pace: WindowPace,
): ReportAnswer {
  const reports = [...answers.values()];
  const parts = reports.flatMap(({ periods }) => periods);
  const periods = [...new Set(parts.map(({ period }) => period))].sort((a, b) => a - b);
  const finding = (of: readonly Pick<HostReport, 'summary'>[]): ReturnType<typeof findingOf> =>
    findingOf(
      of.map(({ summary }) => summary),
      pace,
    );
  return {
    ...spanOf(parts.length > 0 ? parts : [{ fromMs: asked.sinceMs, toMs: Math.min(asked.untilMs, Date.now()) }]),
    host,
    verification: pace,
    wattsOrigin: weakestOrigin(reports.map(({ origin }) => origin)),
    ...finding(reports),
    jobs: objectivesOf(reports.map((report) => [report.summary.total[0], unpackJobs(report)])),
    hosts: [...answers]
      .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
      .map(([name, report]) => ({ name, wattsOrigin: report.origin, ...finding([report]) })),
    periods: periods.map((number) => {
      const its = parts.filter(({ period }) => period === number);
      return { ...spanOf(its), ...finding(its) };
    }),
    missing,
  };
}

export function reportRoute({
  config,
  replica,
  calls,
  accounts,
}: Pick<RouteParts, 'config' | 'replica' | 'calls' | 'accounts'>): Route {
  const call = calls.define('report', requestSchema, hostSchema, (request) => hostReport(accounts, request));
  return {
    method: 'GET',
    path: '/v1/report',
    summary: 'The energy used and saved, with a 95% interval, and the time within objective.',
    answer: 'ReportAnswer',
    query: {
      since: `The start, in ISO 8601. By default, ${RECENT_DAYS} days before the end.`,
      until: 'The end. By default, now.',
      host: 'Only this host.',
    },
    async handle({ query, signal }) {
      const host = hostParameter(query, config.name, replica.members);
      const untilMs = timeParameter(query, 'until') ?? Number.MAX_SAFE_INTEGER;
      const endMs = Math.min(untilMs, Date.now());
      const sinceMs = timeParameter(query, 'since') ?? endMs - RECENT_DAYS * DAY_MS;
      if (sinceMs >= endMs) throw new HttpError(400, 'The period must start in the past, and before it ends.');
      const room = answerBytes(host === null ? replica.members.length + 1 : 1) / 2 / SUMMARY_BYTES;
      const periodDays = Math.ceil((endMs - sinceMs) / DAY_MS / clamp(Math.floor(room) - 2, 1, MOST_PERIODS));
      const asked = { sinceMs, untilMs, periodDays };
      return { json: join(await call(asked, signal, host), asked, host, paceOf(config.verification)) };
    },
  };
}
