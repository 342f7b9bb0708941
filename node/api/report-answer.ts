// The JSON of /v1/report, /v1/savings and /v1/trial. Programs depend on it: add fields, and change none.
// All energy is that of the CPU packages, not of whole machines. Times are ISO 8601, in UTC.
import type { WattsOrigin } from '../model/readings.ts';
import type { MissingHost } from './answers.ts';

/** An estimate and its 95% interval, which need not be symmetric. */
export interface EstimateAnswer {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

/** All of these are of the compared time alone. The cost of the lifted windows is taken off the saving. */
export interface SavingAnswer {
  /** Read from the meter, so it has no sampling error. */
  readonly usedKwh: number;
  readonly uncappedKwh: EstimateAnswer;
  readonly savedKwh: EstimateAnswer;
  /** Of `uncappedKwh`. */
  readonly savedPercent: EstimateAnswer;
  /** A record counts once on each host that processes it. Both are null without records. */
  readonly cappedJoulesPerRecord: number | null;
  readonly uncappedJoulesPerRecord: EstimateAnswer | null;
  /** `allowance` if a budget or a ceiling stayed in force in lifted windows: then "uncapped" means "at that limit". */
  readonly baseline: 'uncapped' | 'allowance';
  /** The share of the compared time at loads that no lifted window came near. It adds to `high` alone. */
  readonly unmatchedShare: number;
}

/** What the accounts say of some hosts over some time. */
export interface FindingAnswer {
  /** `saved` if the whole interval is above zero. */
  readonly verdict: 'saved' | 'no clear saving' | 'not enough data';
  /** With `not enough data`: a sentence, and about how long to wait, which is null if waiting will not help. */
  readonly lacking: { readonly reason: string; readonly waitSeconds: number | null } | null;
  /** Null with `not enough data`. */
  readonly saving: SavingAnswer | null;
  /** Over all the metered time, compared or not. Null if there was none. */
  readonly usedKwh: number | null;
  readonly records: number;
  /** The time that the accounts hold, added up over the hosts. */
  readonly hostSeconds: number;
  /** The shares of that time in which the meter was read, and that `saving` covers. */
  readonly meteredShare: number;
  readonly comparedShare: number;
  /** As counted by the host that saw the most. */
  readonly windows: { readonly capped: number; readonly lifted: number };
}

/** Shares of the time from 0 to 1, each on the job's worst host. Null where there was no such time to judge. */
export interface ObjectiveAnswer {
  readonly name: string;
  /** The share of the host's time in which the job's metrics showed whether it met its objective. */
  readonly judgedShare: number;
  /** Of that time and `unknownSeconds` together, so unknown time under a cap counts as not met. */
  readonly withinShare: number | null;
  readonly cappedWithinShare: number | null;
  readonly liftedWithinShare: number | null;
  /** Time under a cap in which nothing showed whether it met its objective. Null if all its accounts are of 0.2.0. */
  readonly unknownSeconds: number | null;
  /** The same, as a share of the time that `withinShare` is of. */
  readonly unknownShare: number | null;
}

export interface ReportAnswer extends FindingAnswer {
  /** What the accounts hold of the time that was asked for; that time itself if they hold none. */
  readonly since: string;
  readonly until: string;
  /** The host that was asked for; null for all. */
  readonly host: string | null;
  /** As this agent's file has it; null while it is off. */
  readonly verification: { readonly share: number; readonly windowSeconds: number } | null;
  /** The least trustworthy of the hosts' origins; null if no meter was read. */
  readonly wattsOrigin: WattsOrigin | null;
  readonly jobs: readonly ObjectiveAnswer[];
  readonly hosts: readonly (FindingAnswer & { readonly name: string; readonly wattsOrigin: WattsOrigin | null })[];
  /** Each is estimated from its own windows, so their savings need not add up exactly. Empty periods are left out. */
  readonly periods: readonly (FindingAnswer & { readonly since: string; readonly until: string })[];
  /** Members that did not answer. No figure includes them. */
  readonly missing: readonly MissingHost[];
}

/**
 * Where uncapped watts come from.
 * - `verified`: windows that were lifted at random.
 * - `unverified`: times when the host happened to run uncapped at a like load.
 * - `uncapped`: no cap is set now, so they are the watts now.
 */
export type Basis = 'verified' | 'unverified' | 'uncapped';

export interface SavingsAnswer {
  /** Of the live hosts whose meter is read. */
  readonly watts: number | null;
  readonly wattsOrigin: WattsOrigin | null;
  /** What the same hosts would draw uncapped at their present load. Null if no capped host can say. */
  readonly uncappedWatts: number | null;
  /** The weakest of the hosts'. Null with `uncappedWatts`. */
  readonly basis: Basis | null;
  /** Capped hosts that have not run uncapped at a like load. They count at their watts now. */
  readonly unmatchedHosts: number;
  /** Caps are lifted for a verification window just now, so the watts are the uncapped ones. */
  readonly lifted: boolean;
  /** The rest is of the last 30 days, or as much of them as the accounts hold, as in /v1/report. */
  readonly since: string;
  readonly usedKwh: number | null;
  readonly verdict: FindingAnswer['verdict'];
  /** These three are null with `not enough data`, and then `lacking` says why. They are only ever verified. */
  readonly savedKwh: EstimateAnswer | null;
  readonly savedPercent: EstimateAnswer | null;
  readonly baseline: SavingAnswer['baseline'] | null;
  /** The share of the hosts' time that they cover. */
  readonly comparedShare: number;
  readonly lacking: FindingAnswer['lacking'];
  /** An estimate from the times when hosts happened to run uncapped, over the loads that those covered. */
  readonly unverifiedSavedKwh: number | null;
  /** The eight jobs whose state was longest unknown under a cap, each on its worst host. */
  readonly unknownJobs: readonly { readonly name: string; readonly unknownSeconds: number }[];
  readonly hosts: readonly {
    readonly name: string;
    readonly watts: number;
    readonly uncappedWatts: number | null;
    readonly basis: Basis | null;
  }[];
  readonly missing: readonly MissingHost[];
}

/** The present or last trial of the agent that is asked. A restart forgets it. */
export interface TrialAnswer {
  readonly host: string;
  /** `stopped` if it ended early, and then `reason` says why. */
  readonly state: 'running' | 'finished' | 'stopped';
  readonly reason: string | null;
  readonly startedAt: string;
  readonly durationSeconds: number;
  readonly elapsedSeconds: number;
  /** The original limits came back at its end, or are in force now. */
  readonly restored: boolean;
  readonly wattsOrigin: WattsOrigin | null;
  readonly verdict: FindingAnswer['verdict'];
  /** Why there is not enough data. */
  readonly lacking: string | null;
  readonly windows: FindingAnswer['windows'];
  /** The mean of the capped windows, and what their load would have drawn uncapped. Null with `not enough data`. */
  readonly saving: {
    readonly cappedWatts: number;
    readonly savedWatts: EstimateAnswer;
    readonly savedPercent: EstimateAnswer;
  } | null;
  readonly worstDelaySeconds: number | null;
  readonly jobs: readonly ObjectiveAnswer[];
}
