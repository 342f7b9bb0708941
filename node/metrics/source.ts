import type { Route } from '../api/route.ts';
import { messageOf } from '../model/errors.ts';
import type { JobReading } from '../model/readings.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';

export type SourceResult =
  /**
   * The data is within the source's `maxAge`. There is one reading for each matching job with tasks on this host, so
   * none if the job runs elsewhere. While the engine has nothing newer, the previous reading comes again, with its
   * old `toMs`.
   */
  | { readonly kind: 'good'; readonly readings: readonly JobReading[] }
  /** Failed, stale, empty, NaN or just reset. */
  | { readonly kind: 'unknown'; readonly reason: string };

/** Where one entry of `jobs` gets its figures. */
export interface Source {
  /** Called once an interval and never twice at once. It does not reject, and settles as soon as `signal` aborts. */
  read(signal: AbortSignal): Promise<SourceResult>;
  close(): Promise<void>;
  /** For the agent's HTTP server, if the source is told its figures and does not ask. */
  readonly routes?: readonly Route[];
}

export interface SourceContext {
  /** The job's `name` setting. */
  readonly job: string;
  /** The settings' path, such as `jobs[0].source`, for errors. */
  readonly key: string;
  /** This agent's `name` setting. */
  readonly host: string;
  readonly intervalMs: number;
  readonly clock: Clock;
  readonly log: Log;
  /** The latest `PowerReading.cpuBusy`. It tells input that has stopped from counters that have frozen. */
  readonly cpuBusy?: () => number | null;
  /** Whether this host's cap is in force now. What a job does under a cap is never learned as its normal. */
  readonly capped?: () => boolean;
}

export function unknown(reason: string): SourceResult {
  return { kind: 'unknown', reason };
}

/** Makes a source of a `read` that throws its failures. */
export function sourceOf(read: Source['read'], close: () => void | Promise<void>): Source {
  return {
    read: (signal) => read(signal).catch((error: unknown) => unknown(messageOf(error))),
    close: async () => close(),
  };
}

/** Gives `hold` to each reading that has none of its own. */
export function withHold(result: SourceResult, hold: string | undefined): SourceResult {
  if (result.kind === 'unknown' || hold === undefined) return result;
  return { kind: 'good', readings: result.readings.map((reading) => ({ hold, ...reading })) };
}
