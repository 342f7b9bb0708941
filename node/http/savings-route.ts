import * as z from 'zod';
import type { Gathered } from '../consensus/calls.ts';
import type { RouteParts } from './route-parts.ts';
import { weakestOrigin } from '../control/verify/account.ts';
import { findingOf, JOULES_PER_KWH } from '../control/verify/finding.ts';
import { savingSummaryOf, savingSummarySchema, longestUnknown } from '../control/verify/saving-summary.ts';
import { paceOf, type WindowPace } from '../control/verify/windows.ts';
import { total } from '../model/figures.ts';
import type { SavingsAnswer } from '../api/report-answer.ts';
import type { Route } from '../api/route.ts';
import { sum } from '../model/numbers.ts';
import type { Sample } from '../model/sample.ts';

/** Every open dashboard asks, and each question goes to every host. So an answer serves for a while. */
const KEPT_MS = { least: 1000, perHost: 25 };

const hostSchema = savingSummarySchema.extend({ fromMs: z.int() });

interface SavingsParts extends Pick<RouteParts, 'config' | 'replica' | 'calls' | 'accounts' | 'clock'> {
  readonly host: { readonly sample: Sample };
}

function join({ answers, missing }: Gathered<z.infer<typeof hostSchema>>, pace: WindowPace): SavingsAnswer {
  const savings = [...answers.values()];
  const hosts = [...answers].flatMap(([name, { watts, uncapped }]) =>
    watts === null ? [] : [{ name, watts, uncappedWatts: uncapped?.watts ?? null, basis: uncapped?.basis ?? null }],
  );
  const unmatchedHosts = hosts.filter(({ basis }) => basis === null).length;
  const [basis = null] = (
    ['unverified', 'verified', ...(unmatchedHosts === 0 ? ['uncapped' as const] : [])] as const
  ).filter((each) => hosts.some((host) => host.basis === each));
  const { verdict, lacking, saving, usedKwh, comparedShare } = findingOf(
    savings.map(({ summary }) => summary),
    pace,
  );
  const unverified = savings.flatMap(({ unverifiedJoules }) => unverifiedJoules ?? []);
  return {
    watts: total(...hosts.map(({ watts }) => watts)),
    wattsOrigin: weakestOrigin(savings.map(({ watts, origin }) => (watts === null ? null : origin))),
    uncappedWatts: basis && total(...hosts.map(({ watts, uncappedWatts }) => uncappedWatts ?? watts)),
    basis,
    unmatchedHosts,
    lifted: savings.some(({ lifted }) => lifted),
    since: new Date(Math.min(Date.now(), ...savings.map(({ fromMs }) => fromMs))).toISOString(),
    usedKwh,
    verdict,
    savedKwh: saving?.savedKwh ?? null,
    savedPercent: saving?.savedPercent ?? null,
    baseline: saving?.baseline ?? null,
    comparedShare,
    lacking,
    unverifiedSavedKwh: unverified.length > 0 ? sum(unverified) / JOULES_PER_KWH : null,
    unknownJobs: longestUnknown(savings.flatMap(({ unknownJobs = [] }) => unknownJobs)),
    hosts,
    missing,
  };
}

export function savingsRoute({ config, replica, calls, accounts, host, clock }: SavingsParts): Route {
  const call = calls.define('savings', z.null(), hostSchema, async () => {
    const { fromMs, account } = await accounts.recent();
    return { fromMs, ...savingSummaryOf(account, host.sample) };
  });
  let kept: { answer: Promise<SavingsAnswer>; untilMs: number } | null = null;
  return {
    method: 'GET',
    path: '/v1/savings',
    summary: 'The watts now against uncapped, and the energy saved in the last 30 days.',
    answer: 'SavingsAnswer',
    async handle() {
      if (!kept || clock() > kept.untilMs) {
        // Others share this answer, so it must not end with this request.
        const gathered = call(null, new AbortController().signal);
        const untilMs = clock() + Math.max(KEPT_MS.least, replica.members.length * KEPT_MS.perHost);
        kept = { answer: gathered.then((all) => join(all, paceOf(config.verification))), untilMs };
      }
      return { json: await kept.answer };
    },
  };
}
