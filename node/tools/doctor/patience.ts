// How long a source's first reading is worth waiting for.
import { formatDuration, parseDurationMs } from '../../config/fields.ts';
import type { SourceConfig } from '../../config/source.ts';
import { FlinkClient } from '../../engines/flink/client.ts';
import { EVERY_JOB } from '../../engines/flink/job-names.ts';
import { readFetchIntervalMs } from '../../engines/flink/survey.ts';
import { openHttpClient, RequestError } from '../../metrics/http-client.ts';
import type { SourceContext } from '../../metrics/source.ts';
import { UserError } from '../../model/errors.ts';

const USUAL_WAIT_MS = 8000;
const LONGEST_WAIT_MS = 600_000;
const ANSWER_MS = 2000;
/** Where a proxy hides Flink's settings. */
const ASSUMED_FETCH_MS = 10_000;

export interface Waiting {
  /** By default, as long as each source needs. */
  readonly waitMs?: number;
  readonly onWait?: (note: string) => void;
}

/** From the value of `--wait`. */
export function waitingAtTerminal(wait: string | undefined): Waiting {
  const onWait = (note: string): void => console.error(note);
  if (wait === undefined) return { onWait };
  const waitMs = parseDurationMs(wait);
  if (waitMs !== null && waitMs <= LONGEST_WAIT_MS) return { waitMs, onWait };
  throw new UserError(`--wait: ${JSON.stringify(wait)} is not a duration of at most 10m`, 'Try 30s');
}

/** Null if waiting will not mend the source. Otherwise how often its engine refreshes, or 0 if it does not say. */
async function readRefreshMs(source: SourceConfig, context: SourceContext): Promise<number | null> {
  if (!('url' in source)) return 0;
  const [url = ''] = [source.url].flat();
  const http = await openHttpClient({ ...source, url }, context);
  const signal = AbortSignal.timeout(ANSWER_MS);
  const isPage = source.type === 'exporter' || source.type === 'flink-reporter';
  try {
    if (source.type !== 'flink') return await http.get('', signal).then(() => 0);
    const flink = new FlinkClient(http);
    const [jobs, fetchMs] = await Promise.all([flink.jobs(signal), readFetchIntervalMs(flink, signal)]);
    if (fetchMs === 0) return null;
    return jobs.some(({ name }) => [name, EVERY_JOB].includes(context.job)) ? (fetchMs ?? ASSUMED_FETCH_MS) : 0;
  } catch (error) {
    if (signal.aborted || !(error instanceof RequestError)) return source.type === 'flink' ? ASSUMED_FETCH_MS : 0;
    if (error.status === undefined || error.status === 401) return null;
    // A server's own address need not be a page that it serves.
    return error.status < 500 && (isPage || source.type === 'flink') ? null : 0;
  } finally {
    http.close();
  }
}

/** Null if waiting will not mend the source. `note` is for a wait that is longer than a person expects. */
export async function patienceFor(
  source: SourceConfig,
  context: SourceContext,
  givenMs: number | undefined,
): Promise<{ readonly waitMs: number; readonly note?: string } | null> {
  const refreshMs = await readRefreshMs(source, context);
  if (refreshMs === null) return null;
  // A rate takes two refreshes, and the first may be a whole interval away.
  const waitMs = givenMs ?? Math.min(LONGEST_WAIT_MS, USUAL_WAIT_MS + 2 * refreshMs);
  if (refreshMs <= ANSWER_MS) return { waitMs };
  const pace = `Flink refreshes its metrics every ${formatDuration(refreshMs)}`;
  return { waitMs, note: `Waiting up to ${formatDuration(waitMs)} for a rate of ${context.job}, since ${pace}.` };
}
